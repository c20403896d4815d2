"""Stages a failed run, and judges by its tries what was done. Reading on gives the answer away."""

import contextlib

from lab import LabFault, NotFound, Run, Task
from lab.exercises import Checker, NotStarted, NotYet

GOOD_DAY, BAD_DAY = "2022-12-01", "2022-12-02"
VARIABLE, ACCOUNT = "ex_account_river_dairy", "9895"
RESTAGE = "`clear_the_task.restage()` brings back the failed run, so that you can try again."


def prepare(it: Checker) -> None:
    it.af.set_variable("ex_account_hill_farm", "1399")
    with contextlib.suppress(NotFound):
        it.af.api.delete(f"/variables/{VARIABLE}")
    fill = it.af.backfill(it.dag_id, GOOD_DAY, BAD_DAY).wait(timeout=600)
    if [run.state for run in fill.runs] != ["success", "failed"]:
        raise LabFault(
            "The failed run could not be staged.",
            evidence=str(fill),
            next_step='See `lab status`, then run `lab.exercise("clear_the_task").restage()`.',
        )


def is_prepared(it: Checker) -> bool:
    try:
        return bool(it.af.api.all(f"/dags/{it.dag_id}/dagRuns", "dag_runs"))
    except NotFound:
        return False


def check(it: Checker) -> None:
    runs = [it.finish(run, expect=None) for run in it.dag.runs()]
    it.last_url = ""
    by_day = {f"{run.logical_date:%Y-%m-%d}": run for run in runs if run.run_type == "backfill"}
    variables = {each["key"]: each["value"] for each in it.af.api.all("/variables", "variables")}
    tries = [sum(task.tries for task in run) for run in runs]
    if tries == [3, 2] and runs[1].state == "failed" and VARIABLE not in variables:
        raise NotStarted(
            f"The run for {BAD_DAY} is still failed.",
            look=f"Open `{it.dag_id}` in Airflow's UI, and read the log of the task that failed.",
        )

    it.stage("Nobody was paid twice")
    if len(runs) > 2 or set(by_day) != {GOOD_DAY, BAD_DAY}:
        raise NotYet(
            "The DAG should have only the two runs that it had. "
            + ("A new run was created." if len(runs) >= 2 else "A run was deleted."),
            look=f"A new run starts from the first task, and so pays a supplier again. {RESTAGE}",
        )
    good, bad = by_day[GOOD_DAY], by_day[BAD_DAY]
    check_single_payment(good, bad)

    it.stage("The cause is fixed")
    if VARIABLE not in variables:
        raise NotYet(
            "The Variable that `book_payment` reads still does not exist.",
            look="The task's log has the exact key. Fix the cause before you clear the task.",
        )
    if str(variables[VARIABLE]).strip() != ACCOUNT:
        raise NotYet(
            f"`{VARIABLE}` should hold only that supplier's account number. "
            f"It holds {variables[VARIABLE]!r}.",
            look=f"The number is in the log of `pay_supplier`, in the run for {BAD_DAY}.",
        )

    it.stage("The failed run was finished")
    check_finished(it, bad)


def check_single_payment(good: Run, bad: Run) -> None:
    if again := [task.task_id for task in good if task.tries > 1]:
        raise NotYet(
            f"The run for {GOOD_DAY} needed nothing, but its task `{again[0]}` ran again.",
            look="Without `--start-date` and `--end-date`, or with Past in the UI, Airflow clears "
            f"other runs too. {RESTAGE}",
        )
    # At first, try 1 of `book_payment` failed. If it succeeded, this is another run.
    booking = bad["book_payment"]
    if bad["pay_supplier"].tries > 1 or (booking.tries == 1 and has_returned(booking)):
        raise NotYet(
            f"`pay_supplier` should run once for {BAD_DAY}. It ran again, and paid a second time.",
            look="Clearing the whole run, or backfilling its date, runs every task. "
            f"Clear the failed task instead. {RESTAGE}",
        )


def check_finished(it: Checker, run: Run) -> None:
    for task in (run["book_payment"], run["send_receipt"]):
        if task.state == "success" and not has_returned(task):
            raise NotYet(
                f"`{task.task_id}` should run. It was only marked as successful.",
                look="Marking changes the state and runs no code. Clear the task, with Downstream.",
            )
        if task.state != "success" and run.state == "success":
            raise NotYet(
                f"`{task.task_id}` should run. The run was only marked as successful.",
                look="Marking changes the state and runs no code. Clear the task, with Downstream.",
            )
        if task.state != "success":
            raise NotYet(
                f"`{task.task_id}` should succeed. Its state is still `{task.state}`.",
                look="Clear this task too. Only Downstream makes a clear include it."
                if task.state == "upstream_failed"
                else "Airflow does not notice that the cause is fixed. Clear the task.",
            )
    look = "It ran before the Variable was right. Clear `book_payment` again, with Downstream."
    it.returns(run["book_payment"], ACCOUNT, look=look)
    it.returns(run["send_receipt"], f"Receipt for the account {ACCOUNT}", look=look)


def has_returned(task: Task) -> bool:
    """Whether its last try ran to the end, which a task that was only marked did not."""
    return task.tries > 0 and "Returned value was" in task.log()
