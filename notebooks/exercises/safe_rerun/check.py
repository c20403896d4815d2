from lab import Run
from lab.exercises import Checker, NotYet, check_one_transaction

# The first day has two equal orders, so an answer that only drops duplicates fails.
RERUN, OTHER = "2022-10-13", "2022-10-14"
ORDERS = {
    RERUN: {"bagel": [5, 10, 15], "beans": [18, 18, 72], "tea": [6]},
    OTHER: {"bagel": [5], "beans": [54, 72], "cake": [21], "coffee": [16], "tea": [3]},
}
OWN_DAY = "Each run must insert its own day's rows, and must not delete the rows of other days."


def check(it: Checker) -> None:
    right = {
        day: [(item, amount) for item, amounts in orders.items() for amount in amounts]
        for day, orders in ORDERS.items()
    }
    it.sql("DROP TABLE IF EXISTS ex_rerun_sales")

    it.stage("A backfill loads each day")
    load(it, RERUN, OTHER)
    for day, orders in right.items():
        found = rows(it, day)
        look = "Insert every order of the run's day, even if two orders are equal."
        if not found:
            look = OWN_DAY
        it.equal(found, orders, what=f"the list of rows for {day}", look=look)

    it.stage("A rerun replaces its own day, and no other")
    it.sql("UPDATE ex_rerun_sales SET amount = -amount WHERE day = ?", [RERUN])
    [rerun] = load(it, RERUN, RERUN)
    found = rows(it, RERUN)
    if len(found) > len(right[RERUN]):
        raise NotYet(
            f"After a rerun, {RERUN} should have {len(right[RERUN])} rows. It has {len(found)}.",
            look="The earlier rows are still there. Delete the day's rows before you insert.",
        )
    it.equal(
        found,
        right[RERUN],
        what=f"the list of rows for {RERUN} after a rerun",
        look="The check made that day's amounts wrong before the rerun. Replace the day's rows, "
        "and do not skip a day that already has rows.",
    )
    it.equal(
        rows(it, OTHER),
        right[OTHER],
        what=f"the list of rows for {OTHER}, after a rerun of {RERUN},",
        look=OWN_DAY,
    )

    it.stage("A run that fails halfway loses nothing")
    check_one_transaction(it, rerun, "ex_rerun_sales", key="day", value=RERUN, column="amount")


def load(it: Checker, first: str, last: str) -> list[Run]:
    runs = it.backfill(first, last, reprocess="completed").runs
    it.equal(
        [f"{run.logical_date:%Y-%m-%d}" for run in runs],
        sorted({first, last}),
        what="the list of backfilled dates",
        look="Keep the daily schedule, in UTC.",
    )
    return [it.finish(run) for run in runs]


def rows(it: Checker, day: str) -> list[tuple[str, int]]:
    query = "SELECT item, amount FROM ex_rerun_sales WHERE day = ? ORDER BY item, amount"
    return it.sql(query, [day])
