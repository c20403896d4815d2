SUPPLIERS = {"bakery": ["bagel", "cake"], "roastery": ["coffee", "beans"]}

# Generate your DAGs here. Import `fetch_orders` from the module `shop` to get the orders.
