import runpy

from lab.exercises import Checker

# Each day with the one before it. The second pair crosses the end of a month.
DAYS = {"2022-10-04": "2022-10-03", "2022-11-01": "2022-10-31"}


def check(it: Checker) -> None:
    fetch_orders = runpy.run_path(str(it.af.workspace.dags / "shop.py"))["fetch_orders"]

    def revenue(day: str) -> int:
        return sum(order["amount"] for order in fetch_orders(day))

    for day, before in DAYS.items():
        seen = it.run(logical_date=day)["growth"].xcom()
        look = f"Compare the run's day with the day before it, which is the text {before!r}."
        if seen == 0:
            look = "The day is compared with itself. `lab.scan` shows the line."
        it.equal(seen, revenue(day) - revenue(before), what=f"the growth on {day}", look=look)
