"""Waits for a check's runs, and tells a task that never ends from a machine that is slow."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from lab.api.models import Definition, RunKey, Task
from lab.client import polling, runs
from lab.errors import LabFault, Stuck
from lab.exercises.verdict import TimedOut
from lab.runtime.local import Local

POLL_INTERVAL = 2
# A machine that needs 5 s to start a task gives that task 50 s, up to MAX_TASK_TIMEOUT.
STARTUP_FACTOR = 10
MAX_TASK_TIMEOUT = 120
MAX_WAIT = 300
# In these states a task is waiting on the learner's code, not on Airflow.
ACTIVE = ("running", "up_for_retry", "up_for_reschedule", "deferred")
TRIGGER = "TriggerDagRunOperator"
CHECK_AGAIN = "Let other runs finish, close other programs, see `lab status`, and check again."


@dataclass(frozen=True)
class ActiveTask:
    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    state: str
    operator: str
    starting: bool  # Airflow calls it running, but has not reached the task's own code
    retry_delay: float


class TaskTimer:
    """Adds up each task's own time, which leaves out its start and its wait for a child run."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._startup: defaultdict[object, float] = defaultdict(float)
        self._own: defaultdict[object, float] = defaultdict(float)

    def overdue(
        self, tasks: Sequence[ActiveTask], busy_dags: set[str], seconds: float
    ) -> ActiveTask | None:
        """Count the `seconds` since the last call, and give a task whose time is up."""
        # A long gap means that the whole machine stood still, as a laptop does when it sleeps.
        seconds = min(seconds, 2 * POLL_INTERVAL)
        for task in tasks:
            key = (task.dag_id, task.run_id, task.task_id, task.map_index)
            if task.starting:
                self._startup[key] += seconds
            elif task.operator != TRIGGER or busy_dags <= {task.dag_id}:
                self._own[key] += seconds
            scaled = min(STARTUP_FACTOR * self._startup[key], MAX_TASK_TIMEOUT)
            delay = task.retry_delay if task.state == "up_for_retry" else 0
            if max(self._own[key], delay) > max(self._timeout, scaled):
                return task
        return None


def wait(
    local: Local, dag_ids: set[str], is_awaited: Callable[[RunKey], bool], task_timeout: float
) -> None:
    """Wait until the chosen runs of an exercise's DAGs have ended."""
    timer = TaskTimer(task_timeout)
    began = polled = time.monotonic()

    def unfinished() -> list[RunKey]:
        nonlocal polled
        under_way = [run for dag_id in sorted(dag_ids) for run in local.api.runs.unfinished(dag_id)]
        awaited = [run for run in under_way if is_awaited(run)]
        now = time.monotonic()
        if awaited and now - polled >= POLL_INTERVAL:
            busy_dags = {run.dag_id for run in under_way}
            if task := timer.overdue(active_tasks(local, busy_dags), busy_dags, now - polled):
                raise _timed_out(local, task)
            if now - began > MAX_WAIT:
                raise LabFault(
                    f"Airflow did not finish the check's runs in {MAX_WAIT} s.",
                    next_step=CHECK_AGAIN,
                )
            polled = now
        return awaited

    try:
        polling.wait_for(local, "the check's runs", unfinished, 2 * MAX_WAIT)
    except Stuck as stuck:
        if _lacks_workers(local, dag_ids):
            raise _as_fault(stuck) from None
        raise


@contextmanager
def for_airflow() -> Iterator[None]:
    """Around a wait in which none of the learner's tasks has a part."""
    try:
        yield
    except Stuck as stuck:
        raise _as_fault(stuck) from None


def active_tasks(local: Local, dag_ids: set[str]) -> list[ActiveTask]:
    active = []
    for dag_id in sorted(dag_ids):
        if not (instances := _instances(local, dag_id, ACTIVE)):
            continue
        defined = local.api.dags.version(dag_id).tasks
        for task in instances:
            definition = defined.get(task.task_id) or Definition()
            # A task's process stores its rendered templates just before it calls the operator.
            unrendered = bool(definition.template_fields) and not task.rendered
            active.append(
                ActiveTask(
                    dag_id=dag_id,
                    run_id=task.run_id,
                    task_id=task.task_id,
                    map_index=task.map_index,
                    state=task.state or "",
                    operator=task.operator,
                    starting=task.state == "running" and unrendered,
                    retry_delay=retry_delay(definition),
                )
            )
    return active


def retry_delay(definition: Definition) -> int:
    """The seconds before a task's retry, or 0 if it gets none."""
    return int(definition.retry_delay.total_seconds()) if definition.retry_delay else 0


def _instances(local: Local, dag_id: str, states: Sequence[str]) -> list[Task]:
    return local.api.tasks.find(dag_id, state=states)


def _lacks_workers(local: Local, dag_ids: set[str]) -> bool:
    """Whether the exercise's tasks are ready to start, while other DAGs hold the workers."""
    if any(task.operator != TRIGGER for task in active_tasks(local, dag_ids)):
        return False
    ready = [task for id_ in dag_ids for task in _instances(local, id_, ("scheduled", "queued"))]
    return any(task.pool == "default_pool" for task in ready)


def _timed_out(local: Local, task: ActiveTask) -> TimedOut:
    reason = (
        f"`{task.task_id}` should end within a few seconds. "
        f"It was still {task.state}, so the check stopped the run."
    )
    if task.operator == TRIGGER and task.state != "up_for_retry":
        look = "A waiting trigger checks its child every 60 s, unless you set `poke_interval=1`."
        return TimedOut(reason, look=look)
    return TimedOut(reason, run=runs.load(local, task.dag_id, task.run_id))


def _as_fault(stuck: Stuck) -> LabFault:
    return LabFault(
        "Airflow did not get to the check's work.",
        evidence=f"{stuck.what}\n{stuck.evidence}".strip(),
        next_step=CHECK_AGAIN,
    )
