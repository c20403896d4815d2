"""Stages a history with a gap, and judges by the runs and the backfills how it was filled."""

from lab import LabFault, NotFound, Run
from lab.exercises import Checker, NotStarted, NotYet

DAYS = [f"2022-12-0{day}" for day in range(1, 6)]
STAGED = {"2022-12-01": "success", "2022-12-02": "failed", "2022-12-03": "success"}
OUTAGE = "ex_warehouse_down_on"
RESTAGE = "`fill_the_gap.restage()` brings back the gap, so that you can try again."


def prepare(it: Checker) -> None:
    it.af.set_variable(OUTAGE, "2022-12-02")
    fill = it.af.backfill(it.dag_id, min(STAGED), max(STAGED)).wait(timeout=600)
    if {day_of(run): run.state for run in fill.runs} != STAGED:
        raise LabFault(
            "The outage could not be staged.",
            evidence=str(fill),
            next_step='See `lab status`, then run `lab.exercise("fill_the_gap").restage()`.',
        )
    it.af.api.backfills.close_finished()  # else the UI would refuse the next one for a while
    it.dag.pause()
    it.af.api.delete(f"/variables/{OUTAGE}")


def is_prepared(it: Checker) -> bool:
    try:
        runs = it.af.api.all(f"/dags/{it.dag_id}/dagRuns", "dag_runs")
    except NotFound:
        return False
    return bool(runs) and all(
        each["key"] != OUTAGE for each in it.af.api.all("/variables", "variables")
    )


def check(it: Checker) -> None:
    dag = it.dag
    runs = list(dag.runs())
    untouched = [(day, state, 1) for day, state in STAGED.items()]
    if [(day_of(run), run.state, run["count_stock"].tries) for run in runs] == untouched:
        raise NotStarted(
            "No run has been added or run again.",
            look=f"Open `{it.dag_id}` in Airflow's UI, and see which days are failed or missing.",
        )

    it.stage("The runs come from a backfill")
    if by_hand := [run for run in runs if run.run_type == "manual"]:
        raise NotYet(
            f"The missing runs should come from a backfill. `{by_hand[0].run_id}` was triggered.",
            look="One trigger for each day does not scale to a gap of months. "
            "Delete that run in the UI, and create a backfill.",
        )
    if outside := [day_of(run) for run in runs if day_of(run) not in DAYS]:
        raise NotYet(
            f"Only {DAYS[0]} to {DAYS[-1]} should have a run. {outside[0]} has one too.",
            look=f"Read a backfill's dates before you create it. {RESTAGE}",
        )
    if dag.paused and any(run.state in ("queued", "running") for run in runs):
        raise NotYet(
            "The runs should finish, but they cannot: the DAG is paused.",
            look="A backfill only queues runs. Unpause the DAG, and check again.",
        )
    by_day = {day_of(run): it.finish(run, expect=None) for run in runs}
    it.last_url = ""

    it.stage("The warehouse got no more work than needed")
    for day, run in by_day.items():
        if STAGED.get(day) == "success" and run["count_stock"].tries > 1:
            raise NotYet(
                f"{day} had succeeded, so it should not run again. It did.",
                look=f"Which reprocess behavior leaves successful runs alone? {RESTAGE}",
            )
    _, *backfills = it.af.api.backfills.find(it.dag_id)  # the first one staged the history
    if (most := max((each.max_active_runs for each in backfills), default=1)) > 1:
        raise NotYet(
            f"A backfill should allow one run at a time. Yours allowed {most}.",
            look=f"Set `--max-active-runs`, or Max Active Runs in the UI. {RESTAGE}",
        )

    it.stage("Every day has a successful run")
    for day in DAYS:
        check_day(day, by_day.get(day))


def check_day(day: str, run: Run | None) -> None:
    if run is None:
        raise NotYet(
            f"{day} should have a run. It has none.",
            look="A backfill's range must include the scheduled time, which is 06:00 UTC. "
            "Create another backfill for what is missing.",
        )
    task = run["count_stock"]
    if run.state != "success":
        raise NotYet(
            f"The run for {day} should succeed. It is still failed.",
            look="By default, a backfill skips every date that has a run. "
            "Choose another reprocess behavior, or clear that run.",
        )
    if not task.tries or "Returned value was" not in task.log():
        raise NotYet(
            f"`count_stock` should run for {day}. The run was only marked as successful.",
            look="Marking changes the state and runs no code. Clear that run.",
        )


def day_of(run: Run) -> str:
    return f"{run.logical_date:%Y-%m-%d}" if run.logical_date else ""
