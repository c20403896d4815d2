"""Calls the script as the website would, and looks at the DAG runs that it leaves in Airflow."""

import random

from lab import Run
from lab.exercises import Checker, NotYet, ScriptResult, run_script


def check(it: Checker) -> None:
    earlier = {run.run_id for run in it.dag.unpause().runs()}
    try:
        try_orders(it, random.randrange(100_000, 900_000))
    finally:
        for run in it.dag.runs():
            if run.run_id not in earlier:
                it.delete(run)


def try_orders(it: Checker, order: int) -> None:
    it.stage("An order gets a DAG run, and the script waits for it")
    result, run = new_order(it, order, "cake", 2)
    require_exit_code(it, result, run)

    it.stage("A repeated call runs nothing again")
    result, created = call(it, order, "cake", 2)
    if created:
        raise NotYet(
            "A second call for the same order should create no DAG run. It created another one.",
            look="Send a `dag_run_id` that is the same at every call for that order.",
        )
    if [each.began for each in it.dag.runs() if each.run_id == run.run_id] != [run.began]:
        raise NotYet(
            "A second call for the same order should leave its DAG run alone. "
            "The run was cleared or deleted.",
            look="The customer would get a second invoice. If the run exists, only poll it.",
        )
    if result.exit_code != 0:
        raise NotYet(
            "The order's run succeeded, so a second call should exit with 0. "
            f"It exited with {result.exit_code}.",
            look=f"Status 409 means that the run exists, so go on and poll it.{printed(result)}",
        )

    it.stage("Another order for the same goods gets its own run")
    require_exit_code(it, *new_order(it, order + 1, "cake", 2))

    it.stage("A failed run is reported, also on a repeated call")
    result, run = new_order(it, order + 2, "pizza", 1)
    require_exit_code(it, result, run)
    if call(it, order + 2, "pizza", 1)[0].exit_code == 0:
        raise NotYet(
            "The run for a pizza failed, so a second call should exit with 1. It exited with 0.",
            look="Status 409 says that the run exists, but not how it ended. Poll it then too.",
        )


def call(it: Checker, order: int, item: str, units: int) -> tuple[ScriptResult, list[Run]]:
    """What the script did, and the runs that it created, as they were when it exited."""
    earlier = {run.run_id for run in it.dag.runs()}
    result = run_script(it, str(order), item, str(units))
    return result, [run for run in it.dag.runs() if run.run_id not in earlier]


def new_order(it: Checker, order: int, item: str, units: int) -> tuple[ScriptResult, Run]:
    result, created = call(it, order, item, units)
    if len(created) != 1:
        raise NotYet(
            f"A new order should get one DAG run. It got {len(created) or 'none'}.",
            look="POST one run, with a `dag_run_id` that is made from the order number."
            + printed(result),
        )
    [run] = created
    stored = it.af.api.all(f"/dags/{it.dag_id}/dagRuns", "dag_runs", order_by="-id")[0]
    if stored["triggered_by"] != "rest_api":
        raise NotYet(
            f"The run should be triggered by `rest_api`. Airflow says `{stored['triggered_by']}`.",
            look="The website runs on another machine, so it has only the REST API.",
        )
    it.equal(
        {key: run.conf.get(key) for key in ("item", "units")},
        {"item": item, "units": units},
        what="the run's conf",
        look="Send the script's own arguments, as the starter does.",
    )
    return result, run


def require_exit_code(it: Checker, result: ScriptResult, run: Run) -> None:
    if run.state not in ("success", "failed"):
        it.finish(run, expect=None)
        raise NotYet(
            f"The script should wait for its run. It exited while the run was {run.state}.",
            look=f"GET the run until its `state` is `success` or `failed`.{printed(result)}",
        )
    expected = 0 if run.state == "success" else 1
    if result.exit_code != expected:
        raise NotYet(
            f"The run for {run.conf['item']} ended in the state `{run.state}`, so the script "
            f"should exit with {expected}. It exited with {result.exit_code}.",
            look="Choose the argument of `sys.exit()` from the run's `state`, not from a status "
            f"code.{printed(result)}",
        )


def printed(result: ScriptResult) -> str:
    return f"\nThe script's output ended with:\n{result.output}" if result.output else ""
