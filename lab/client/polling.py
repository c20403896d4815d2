"""Waits for runs to end, and stops early when they cannot."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from lab import wait
from lab.api.models import RunKey
from lab.api.runs import MAX_POLLED
from lab.client import explaining, facts
from lab.client.deployment import Deployment, Remote
from lab.diagnosis.explain import rules
from lab.diagnosis.explain.facts import Facts
from lab.display.status import Progress
from lab.display.text import count
from lab.errors import LabError, Stuck
from lab.workspace import storage

DEFAULT_TIMEOUT = 120
# Seconds between two looks for an obstacle. On another's server they double, up to the second.
LOCAL_CHECKS, REMOTE_CHECKS = (1, 1), (5, 60)
CHECK_SHARE = 0.25  # of a wait's time, at most: a large run takes long to read
# What a task's process logs before Airflow puts the task off for a minute, three times over.
TASK_NOT_FOUND = "Task not found in Dag during start up"


def wait_for(
    deployment: Deployment,
    what: str,
    unfinished: Callable[[], Sequence[RunKey]],
    timeout: float | None,
    task: str | None = None,
) -> None:
    """Wait until `unfinished` lists no run, and stop early if waiting cannot help.

    With `task`, only what holds up that task stops it.
    """
    timeout = wait.seconds(timeout, DEFAULT_TIMEOUT)
    interval, longest = REMOTE_CHECKS if isinstance(deployment, Remote) else LOCAL_CHECKS
    left: list[RunKey] = []
    left_at_last_check = 0
    next_check = time.monotonic() + interval

    def check() -> LabError | None:
        if not isinstance(deployment, Remote):
            storage.require_room(deployment.workspace)
        if len(left) > 1:
            is_one_page = isinstance(deployment, Remote) and len(left) == MAX_POLLED
            progress.show(f"{'at least ' if is_one_page else ''}{count(len(left), 'run')} to go")
        # Looking for an obstacle is costly, and while runs keep ending there is none.
        if len(left) < left_at_last_check:
            return None
        state = facts.for_wait(deployment, left[0].dag_id, left[0].run_id or None)
        if len(left) == 1:
            progress.show(tally(task.state or "not started" for task in state.tasks))
        if not _obstacle(state, task):
            return None
        # The facts come from several requests, between which the runs may have moved on or ended.
        return _obstacle(facts.for_wait(deployment, left[0].dag_id, left[0].run_id or None), task)

    def done() -> bool | None:
        nonlocal interval, left_at_last_check, next_check
        left[:] = unfinished()
        if not left:
            return True
        if (began := time.monotonic()) >= next_check:
            if obstacle := check():
                if not unfinished():  # the obstacle may be the very state that was waited for
                    return True
                raise obstacle
            left_at_last_check, interval = len(left), min(2 * interval, longest)
            now = time.monotonic()
            next_check = now + max(interval, (now - began) / CHECK_SHARE)
        return None

    def timed_out() -> Stuck:
        words = f"Gave up waiting for {what} after {timeout:g} s. It continues in Airflow."
        return explaining.gave_up(deployment, left[0].dag_id, left[0].run_id or None, words)

    with Progress(f"Waiting for {what}") as progress:
        wait.until(done, timeout=timeout, give_up=timed_out, **deployment.api.transport.pauses)


def tally(states: Iterable[str]) -> str:
    return ", ".join(f"{n} {state}" for state, n in sorted(Counter(states).items()))


def _obstacle(state: Facts, task: str | None) -> LabError | None:
    """The reason why waiting for this run, or for one task of it, cannot help."""
    diagnosis = rules.obstacle(state, task)
    return diagnosis.as_error() if diagnosis else _undefined_task(state, task)


def _undefined_task(state: Facts, wanted: str | None) -> Stuck | None:
    """The error for a task that did not find itself when it imported the DAG's file."""
    for task in state.tasks_in("up_for_reschedule"):
        is_wanted = wanted in (None, task.name, task.task_id)
        if is_wanted and state.logged(task, TASK_NOT_FOUND):
            return Stuck(
                f"The task {task.task_id} cannot start: the file of {task.dag_id} no longer "
                "defines it.",
                evidence="Each task parses the file again. Either the file has changed since the "
                "run began,\nor its task ids come from something that varies, such as the clock.",
                next_step='End this run with `run.mark("failed")`. Once the file gives the same '
                "task ids at every parse, trigger a new run.",
            )
    return None
