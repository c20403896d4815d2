import runpy

from lab.exercises import Checker, NotYet

# The first day has two equal orders, so dropping duplicates does not pass for idempotence.
RERUN, OTHER = "2022-10-13", "2022-10-14"


def check(it: Checker) -> None:
    fetch_orders = runpy.run_path(str(it.af.workspace.dags / "shop.py"))["fetch_orders"]
    right = {
        day: sorted((order["item"], order["amount"]) for order in fetch_orders(day))
        for day in (RERUN, OTHER)
    }
    it.af.sql("DROP TABLE IF EXISTS ex_rerun_sales")

    it.stage("A backfill loads each day")
    load(it, RERUN, OTHER)
    for day, orders in right.items():
        found = rows(it, day)
        look = "Insert every order of the run's day, also two that are equal."
        if not found:
            look = "Each run must insert its own day's rows, and delete no other day's."
        it.equal(found, orders, what=f"the list of rows for {day}", look=look)

    it.stage("A rerun replaces its own day, and no other")
    it.af.sql("UPDATE ex_rerun_sales SET amount = -amount WHERE day = ?", [RERUN])
    load(it, RERUN, RERUN)
    found = rows(it, RERUN)
    if len(found) > len(right[RERUN]):
        raise NotYet(
            expected=f"{len(right[RERUN])} rows for {RERUN} after a rerun",
            seen=f"{len(found)} rows",
            look="The earlier rows are still there. Delete the day's rows before you insert.",
        )
    it.equal(
        found,
        right[RERUN],
        what=f"the list of rows for {RERUN} after a rerun",
        look="The check spoiled that day's amounts before the rerun. Replace the day's rows, "
        "and do not skip a day because it has some.",
    )
    it.equal(
        rows(it, OTHER),
        right[OTHER],
        what=f"the list of rows for {OTHER}, after a rerun of {RERUN},",
        look="Each run must insert its own day's rows, and delete no other day's.",
    )


def load(it: Checker, first: str, last: str) -> None:
    try:
        fill = it.backfill(first, last, reprocess="completed")
    finally:
        it.dag.pause()  # in case it has lost its end_date
    for run in fill.runs:
        it.finish(run)


def rows(it: Checker, day: str) -> list[tuple[str, int]]:
    query = "SELECT item, amount FROM ex_rerun_sales WHERE day = ? ORDER BY item, amount"
    return list(it.af.sql(query, [day]))
