"""Waits for runs to end, and stops early when they cannot."""

import time
from collections.abc import Callable

from lab import wait
from lab.diagnosis import explain
from lab.display.status import Progress
from lab.display.text import count
from lab.errors import Stuck
from lab.rest import logs
from lab.rest.api import Api, Json
from lab.workspace import storage

DEFAULT_TIMEOUT = 120
# What a task's process logs before Airflow puts the task off for a minute, three times over.
TASK_NOT_FOUND = "Task not found in Dag during start up"


def under_way(api: Api, dag_id: str) -> list[Json]:
    """The ids and logical dates of a DAG's queued and running runs, oldest first."""
    return list(api.request("GET", "/lab/unfinished", query={"dag_id": dag_id}))


def wait_for(
    api: Api,
    what: str,
    unfinished: Callable[[], list[Json]],
    timeout: float | None,
    detail: Callable[[], str] | None = None,
    task: str | None = None,
) -> None:
    """Wait until `unfinished` lists no run, and stop early if waiting cannot help.

    With `task`, only what holds up that task stops it.
    """
    timeout = wait.seconds(timeout, DEFAULT_TIMEOUT)
    left: list[Json] = []
    left_at_last_check = 0
    next_check = time.monotonic() + 1

    def done() -> bool | None:
        nonlocal left_at_last_check, next_check
        left[:] = unfinished()
        if not left:
            return True
        if time.monotonic() >= next_check:
            progress.show(detail() if detail else f"{count(len(left), 'run')} to go")
            storage.require_room(api.workspace)
            # Looking for an obstacle is costly, and while runs keep ending there is none.
            if len(left) >= left_at_last_check and (
                obstacle := explain.obstacle(api, left[0]["dag_id"], left[0]["dag_run_id"], task)
                or _undefined_task(api, left[0], task)
            ):
                if not unfinished():  # the obstacle may be the very state that was waited for
                    return True
                raise obstacle
            left_at_last_check = len(left)
            next_check = time.monotonic() + 1
        return None

    def timed_out() -> Stuck:
        words = f"Gave up waiting for {what} after {timeout:g} s. Airflow carries on with it."
        return explain.gave_up(api, left[0]["dag_id"], left[0]["dag_run_id"], words)

    with Progress(f"Waiting for {what}") as progress:
        wait.until(done, timeout=timeout, give_up=timed_out)


def _undefined_task(api: Api, run: Json, wanted: str | None) -> Stuck | None:
    """The error for a task that did not find itself when it imported the DAG's file."""
    dag_id, run_id = run["dag_id"], run["dag_run_id"]
    query = {"dag_id": dag_id, "run_id": run_id}
    for task in api.request("GET", "/lab/rescheduled", query=query) if run_id else []:
        task_id = task["task_id"]
        if wanted and wanted.partition("[")[0] != task_id:
            continue
        log = logs.of_task(
            api.workspace, dag_id, run_id, task_id, task["try_number"], task["map_index"]
        )
        if any(entry.event == TASK_NOT_FOUND for entry in logs.last_process(log.read().entries)):
            return Stuck(
                f"The task {task_id} cannot start: the file of {dag_id} no longer defines it.",
                evidence="Each task imports the file again. Either the file has changed since the "
                "run began,\nor its task ids come from something that varies, such as the clock.",
                next_step='End this run with `run.mark("failed")`. Once the file gives the same '
                "task ids at every import, trigger a new run.",
            )
    return None
