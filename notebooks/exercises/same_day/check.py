import re
from datetime import UTC, datetime, timedelta

from lab.exercises import Checker

ORDERS = {"2022-10-17": 3, "2022-10-18": 4}


def check(it: Checker) -> None:
    runs = it.backfill(min(ORDERS), max(ORDERS)).runs
    it.equal(
        [f"{run.logical_date:%Y-%m-%d}" for run in runs],
        list(ORDERS),
        what="the list of backfilled dates",
        look="Keep the daily schedule, in UTC.",
    )
    for run, (day, orders) in zip(runs, ORDERS.items(), strict=True):
        task = it.finish(run)["count_orders"]
        look = cause(it.returned(task, dict).get("day"), day)
        it.returns(task, {"day": day, "orders": orders}, given=f"for {day}", look=look)


def cause(counted: object, day: str) -> str:
    if counted == day:
        return "The day is right. Keep the task's `return` line as it was in the starter."
    text = str(counted)
    now = datetime.now(UTC)
    if "{{" in text:
        return "Airflow renders templates in a task's arguments, but not in its function's body."
    if re.search(r"\bds\b|logical_date", text):
        return (
            "That string was never rendered. A template needs two braces on each side. Do not "
            "use an f-string, which turns two braces into one."
        )
    if any(f"{now + timedelta(days=days):%Y-%m-%d}" in text for days in (-2, -1, 0, 1)):
        return (
            "That day comes from the clock. All runs of a backfill execute today, so each run "
            "must take its day from its logical date."
        )
    if day in text:
        return (
            "`fetch_orders` needs the day as a `YYYY-MM-DD` string, with no time of day. "
            "`ds` has that format."
        )
    return "Each run must count the orders of its own logical date, which is in `ds`."
