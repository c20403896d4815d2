import runpy

from lab.exercises import Checker, NotYet

DAYS = ["2022-10-17", "2022-10-18"]


def check(it: Checker) -> None:
    try:
        fill = it.backfill(DAYS[0], DAYS[-1])
    finally:
        it.dag.pause()  # or it would run again every midnight
    it.equal(
        [f"{run.logical_date:%Y-%m-%d}" for run in fill.runs],
        DAYS,
        what="the list of backfilled dates",
        look="Keep the daily schedule, in UTC.",
    )
    results = [it.finish(run)["count_orders"].xcom() for run in fill.runs]
    if results[0] == results[1]:
        raise NotYet(
            expected=f"the runs for {' and '.join(DAYS)} each count their own day",
            seen="both returned the same value",
            look="A backfill runs past dates today, so neither the clock nor a typed-in date can "
            "tell its runs apart. Their logical dates can.",
        )
    fetch_orders = runpy.run_path(str(it.af.workspace.dags / "shop.py"))["fetch_orders"]
    for day, result in zip(DAYS, results, strict=True):
        it.equal(
            result,
            {"day": day, "orders": len(fetch_orders(day))},
            what=f"what count_orders returns for {day}",
            look="fetch_orders needs the run's own day as YYYY-MM-DD text, with no time of day. "
            "That is what `ds` holds.",
        )
