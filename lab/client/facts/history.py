"""The facts for a timeline: what the tasks of every DAG did while some runs were under way."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from lab.api.client import Api
from lab.api.models import FINISHED, Json, PoolSize, Run, Task
from lab.client.deployment import Deployment, Remote
from lab.diagnosis.history import Change, History
from lab.errors import Forbidden

MAX_OTHER_TASKS, MAX_EVENTS = 2_000, 5_000
STATES = (*FINISHED, "running", "deferred", "awaiting_input", "up_for_retry", "up_for_reschedule")
SLACK = timedelta(minutes=1)  # the audit log may note a task's end after its run's


def read(deployment: Deployment, runs: Sequence[Run], own: Sequence[Task]) -> History:
    """`own` are the tasks of those runs, which are all of one DAG."""
    api, dag_id = deployment.api, runs[0].dag_id
    since = min(run.began for run in runs)
    until = max(run.end_date or api.now() for run in runs) + SLACK
    # Any DAG can fill a pool. These were due by the end, and have changed since the start.
    overlap: Json = {"updated_at_gte": since, "run_after_lte": until}
    others: list[Task] = []
    pools: dict[str, tuple[PoolSize, ...]] = {}
    with contextlib.suppress(Forbidden):
        others = api.tasks.find(most=MAX_OTHER_TASKS, **overlap)
        pools = {
            pool.name: (PoolSize(slots=pool.slots, ended=None),) for pool in api.settings.pools()
        }
    workers = None
    if not isinstance(deployment, Remote):
        capacity = deployment.plugin.capacity(since)
        workers = capacity.workers
        for name, sizes in capacity.former_pool_sizes.items():
            pools[name] = sizes + pools.get(name, ())
    keys = {_key(task) for task in own}
    tasks = [*own, *(task for task in others if _key(task) not in keys)]
    logged = _logged_changes(api, tasks, dag_id, since, until)
    changes = {task.id: _changes(api, task, logged, is_own=_key(task) in keys) for task in tasks}
    return History(
        now=api.now(),
        workers=workers,
        pools=pools,
        runs=tuple(api.runs.find(dag_id, MAX_OTHER_TASKS, **overlap)),
        tasks=tuple(tasks),
        changes=changes,
        has_pauses=logged is not None,
        is_complete=bool(pools) and len(others) < MAX_OTHER_TASKS,
    )


def _key(task: Task) -> tuple[str, str, str]:
    return task.dag_id, task.run_id, task.name


def _logged_changes(
    api: Api, tasks: list[Task], dag_id: str, since: datetime, until: datetime
) -> dict[str, list[Change]] | None:
    """By task instance. The audit log has each poke and deferral, from Airflow 3.2."""
    if not api.events.has_task_states:
        return None
    window: Json = {"included_events": STATES, "after": since, "before": until}
    try:
        events = api.events.find(MAX_EVENTS, **window)
        if len(events) == MAX_EVENTS:  # a busy server: other DAGs' tasks get their last try only
            events = api.events.find(dag_id=dag_id, **window)
    except Forbidden:
        return None
    by_task = defaultdict(list)
    for event in events:
        by_task[event.dag_id, event.run_id, event.task_id, event.map_index].append(event)
    return {
        task.id: [
            (event.event, event.time)
            for event in by_task[task.dag_id, task.run_id, task.task_id, task.map_index]
            if event.is_of(task)
        ]
        for task in tasks
    }


def _changes(
    api: Api, task: Task, logged: dict[str, list[Change]] | None, *, is_own: bool
) -> tuple[Change, ...]:
    if logged is None and is_own and task.try_number > 1:
        return tuple(api.tasks.state_changes(task))
    changes = logged[task.id] if logged else []
    is_logged = (is_own and logged is not None) or any(state == "running" for state, _ in changes)
    # A task that needs no worker starts and ends at once, and is never queued.
    if is_logged or not (task.start_date and task.queued_at and task.try_number):
        return tuple(changes)
    return (("running", task.start_date), *changes)
