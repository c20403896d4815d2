from urllib.parse import urlsplit

from lab.exercises import Checker, NotYet

# The account, the day, and for each item the units wanted and the supplier's price.
ORDERS = [
    ("airport", "2022-10-03", {"beans": (10, 12), "tea": (25, 4)}),
    ("station", "2022-10-18", {"bagel": (40, 2), "cake": (7, 3), "coffee": (100, 2)}),
]


def check(it: Checker) -> None:
    it.af.set_connection("ex_shop_db", it.af.database_uri())
    for account, day, order in ORDERS:
        uri = it.af.supplier_uri(account)
        it.af.set_connection("ex_supplier", uri)
        it.sql("DROP TABLE IF EXISTS ex_wanted")
        it.sql("CREATE TABLE ex_wanted (item TEXT, units INTEGER)")
        values = [value for item, (units, _) in order.items() for value in (item, units)]
        it.sql(f"INSERT INTO ex_wanted VALUES {', '.join(['(?, ?)'] * len(order))}", values)

        run = it.run(logical_date=day)
        for xcom in run.xcoms():
            if urlsplit(uri).password in repr(xcom.value):
                raise NotYet(
                    f"The XCom of `{xcom.task}` contains the supplier's token, and is not masked.",
                    look="Pass only the connection's id, and let the hook fetch the token.",
                )
        lines = ", ".join(f"{units} {item} at ${price}" for item, (units, price) in order.items())
        it.returns(
            run["cost"],
            sum(units * price for units, price in order.values()),
            given=f"for {day}",
            look=f"The order was {lines}. Use `ex_supplier` to get the prices for the run's `ds`.",
        )
