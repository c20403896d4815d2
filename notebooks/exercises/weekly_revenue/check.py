from datetime import datetime, timedelta

from lab import Run
from lab.exercises import Checker, NotYet, check_one_transaction

TWO_WEEKS = ("2022-10-10T00:00:00+00:00", "2022-10-23T23:59:59+00:00")
REVENUE = {"2022-10-03": 674, "2022-10-10": 859, "2022-10-17": 754}  # by the week's Monday


def check(it: Checker) -> None:
    it.stage("A run is due every Monday at 00:00 UTC")
    check_schedule(it)

    it.stage("Each run adds up the week that has just ended")
    it.sql("DROP TABLE IF EXISTS ex_weeks")
    runs = load(it, *TWO_WEEKS)
    right = [row_for(run) for run in runs]
    due = " and ".join(f"{run.run_after:%Y-%m-%d}" for run in runs)
    it.equal(
        [monday for monday, _ in rows(it)],
        [monday for monday, _ in right],
        what=f"the `monday` column, after the runs due on {due},",
        look="Each run writes one row, for the week that began seven days before it was due. "
        "With a plain cron string, `ds` and `data_interval_start` are both the Monday on which it "
        "is due."
        if rows(it)
        else "The table has no row for 2022. Take the week from the run and not from the clock, "
        "and write its Monday as a `YYYY-MM-DD` string.",
    )
    it.equal(
        rows(it),
        right,
        what="the table",
        look="Add up `amount` over all seven days of the run's own week, Monday to Sunday.",
    )

    it.stage("A rerun replaces its own row")
    it.sql("UPDATE ex_weeks SET revenue = 0 WHERE monday = ?", [right[0][0]])
    [rerun] = load(it, runs[0].logical_date, runs[0].logical_date)
    it.equal(
        rows(it),
        right,
        what="the table after a rerun of the first week",
        look="The check set that week's revenue to 0 before the rerun. Delete that week's row, "
        "and no other row, before you insert.",
    )

    it.stage("A run that fails halfway loses nothing")
    check_one_transaction(it, rerun, "ex_weeks", key="monday", value=right[0][0], column="revenue")


def check_schedule(it: Checker) -> None:
    if not it.dag.periodic or it.dag.catchup:
        raise NotYet(
            "The DAG should have a repeating schedule, without catchup. "
            f"Its schedule is {it.dag.schedule}, and catchup is {it.dag.catchup}.",
            look="A backfill gets its dates from the schedule. Give `@dag` a `schedule` and a "
            "`start_date`, and leave out `catchup`.",
        )
    planned = it.af.backfill(it.dag_id, *TWO_WEEKS, dry_run=True).dates
    it.equal(
        [f"{when:%a %H:%M}" for when in planned],
        ["Mon 00:00", "Mon 00:00"],
        what="the list of run times in two weeks, in UTC,",
        look="The last cron field is the day of the week, and Monday is 1. `@weekly` means Sunday.",
    )


def load(it: Checker, first: str | datetime, last: str | datetime) -> list[Run]:
    fill = it.backfill(first, last, reprocess="completed")
    return [it.finish(run) for run in fill.runs]


def row_for(run: Run) -> tuple[str, int]:
    """The expected row. It uses `run_after`, which is the same under both cron timetables."""
    monday = f"{run.run_after - timedelta(weeks=1):%Y-%m-%d}"
    if monday not in REVENUE:
        raise NotYet(
            "A run should be due on its logical date, or one week after it. "
            f"The run for {run.date} was due on {run.run_after:%Y-%m-%d}.",
            look="Use a plain cron string, or `CronDataIntervalTimetable`.",
        )
    return monday, REVENUE[monday]


def rows(it: Checker) -> list[tuple[str, int]]:
    """Leaves out the latest week, whose scheduled run starts when the DAG is unpaused."""
    query = "SELECT monday, revenue FROM ex_weeks WHERE monday < '2023' ORDER BY monday, revenue"
    return it.sql(query)
