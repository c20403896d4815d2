import runpy

from lab.exercises import Checker


def check(it: Checker) -> None:
    fetch_orders = runpy.run_path(str(it.af.workspace.dags / "shop.py"))["fetch_orders"]
    for day in ("2022-10-02", "2023-03-15"):
        run = it.run({"day": day})
        orders = fetch_orders(day)
        returned = run["add_up"].xcom()
        if returned == 0:
            look = "A default such as .get(key, 0) hides the error. Read the log of fetch."
        elif returned == len(orders):
            look = "That is the number of orders. Add up the money in them."
        else:
            look = 'Add up the amount of every order that was fetched for params["day"].'
        total = sum(order["amount"] for order in orders)
        it.equal(returned, total, what=f"what add_up returns for {day}", look=look)
