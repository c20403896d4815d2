"""Sets and removes stubs, and tells which tasks of a run had one."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

from lab.api import models, xcom_values
from lab.client import adjustments, dag_lookup, stub_errors
from lab.client.adjustments import Adjustment
from lab.client.deployment import Deployment, Remote
from lab.client.xcoms import stable_repr
from lab.display.text import clip, count
from lab.errors import BadInput, NotFound, Refused, not_found
from lab.runtime.local import Local
from lab.workspace import adjustments as stored
from lab.workspace.adjustments import Adjustments, Stub

MAX_BYTES = 1_000_000  # every task reads all the stubs as it starts
MAX_SHOWN = 120
YET_TO_RUN = (None, "scheduled", "queued", "up_for_retry", "up_for_reschedule")


def make(
    returns: object,
    raises: stub_errors.Raisable | None,
    times: int | None,
    pushes: Mapping[str, object] | None,
) -> Stub:
    _check_combination(returns, raises, times)
    pushes = {} if pushes is None else pushes
    if not isinstance(pushes, Mapping) or not all(key and isinstance(key, str) for key in pushes):
        raise BadInput(
            "`pushes` takes a dict of XCom keys and their values.",
            next_step='Write it as `pushes={"row_count": 3}`.',
        )
    error = None if raises is None else stub_errors.describe(raises)
    value = _encoded("returns", returns)
    words = f"returns {clip(stable_repr(xcom_values.decode(value)), MAX_SHOWN)}"
    if error:
        failing = f"raises {clip(' '.join(stub_errors.words(error).split()), MAX_SHOWN)}"
        words = f"{failing} ({count(times, 'time')}), and then {words}" if times else failing
    if pushes:
        words = f"pushes {clip(', '.join(pushes), MAX_SHOWN)}, and {words}"
    pushed = {key: _encoded("pushes", item) for key, item in pushes.items()}
    stub = Stub(words=words.rstrip("."), returns=value, pushes=pushed, raises=error, times=times)
    if (size := len(json.dumps(asdict(stub)))) > MAX_BYTES:
        raise BadInput(
            f"That stub has {size:,} bytes as JSON, and the limit is {MAX_BYTES:,}.",
            next_step="Return a few rows, or write the data to a file and return its path.",
        )
    return stub


def add(local: Local, dag_id: str, name: str, stub: Stub) -> Adjustment:
    _check_name(dag_id, name, dag_lookup.current(local, dag_id).version)

    def edit(now: Adjustments) -> Adjustments:
        return replace(now, stubs=now.stubs | {dag_id: now.stubs.get(dag_id, {}) | {name: stub}})

    adjustments.change(local, edit)
    return Adjustment(
        adjustments.stub_words(dag_id, name, stub.words),
        f'af.unstub("{dag_id}", "{name}")',
        lambda: _drop(local, dag_id, name),
    )


def remove(local: Local, dag_id: str | None, name: str | None) -> None:
    """It may be called twice. But a name that is neither stubbed nor known is a mistake."""
    if dag_id is None and name is not None:
        raise BadInput(
            "`unstub` was given a task, and no DAG.",
            next_step=f'Write `af.unstub("DAG_ID", "{name}")`.',
        )
    if dag_id is not None:
        of_dag = adjustments.current(local).stubs.get(str(dag_id), {})
        if not of_dag or (name is not None and str(name) not in of_dag):
            version = dag_lookup.current(local, dag_id).version
            if name is not None:
                _check_name(dag_id, name, version)
    _drop(local, dag_id, name)


def require_applicable(local: Local, dag: dag_lookup.Stored) -> None:
    """After a task is renamed, its stub would not stop its real code from running."""
    dag_id = dag.dag.dag_id
    for name in adjustments.current(local).stubs.get(dag_id, ()):
        if stored.task_id_of(name) not in dag.version.tasks:
            raise Refused(
                f"{name} of {dag_id} is stubbed, but the DAG no longer has that task.",
                evidence=f"It now has: {clip(', '.join(dag.version.tasks), 300) or 'no task'}",
                next_step=f'Remove the stub with `af.unstub("{dag_id}", "{name}")`. If the task '
                "was renamed, stub it under its new name.",
            )


def of_dag(deployment: Deployment, dag_id: str) -> dict[str, str]:
    """By the task's name, what each stub that is set does."""
    stubs = adjustments.current(deployment).stubs.get(dag_id, {})
    return {name: stub.words for name, stub in sorted(stubs.items())}


def of_run(deployment: Deployment, run: models.Run, tasks: Iterable[models.Task]) -> dict[str, str]:
    """By task instance id, what the stub does that ran its last try, or that will run its next."""
    if isinstance(deployment, Remote):
        return {}
    now = adjustments.current(deployment)
    marks = stored.marks(deployment.workspace.logs, run.dag_id, run.run_id)
    by_id = {mark.id: mark for mark in marks}
    # A task instance that waits for a retry already has the id of its next try.
    by_try = {(mark.task_id, mark.map_index, mark.try_number): mark for mark in marks}
    words = {}
    for task in tasks:
        source: stored.Mark | Stub | None = by_id.get(task.id)
        if not source and task.state == "up_for_retry":
            source = by_try.get((task.task_id, task.map_index, task.try_number))
        if not source and task.state in YET_TO_RUN and run.state not in models.FINISHED:
            source = now.stub_of(run.dag_id, task.task_id, task.map_index)
        if source:
            words[task.id] = source.words
    return words


def may_have_run(deployment: Deployment, run: models.Run) -> bool:
    """Whether a stub may have run in it. This needs no request."""
    if isinstance(deployment, Remote):
        return False
    return stored.marks_folder(deployment.workspace.logs, run.dag_id, run.run_id).exists()


def _drop(local: Local, dag_id: str | None, name: str | None) -> None:
    def is_dropped(its_dag: str, its_name: str) -> bool:
        names = (None, its_name, stored.task_id_of(its_name))
        return dag_id in (None, its_dag) and name in names

    def edit(now: Adjustments) -> Adjustments:
        kept = {
            dag: {task: stub for task, stub in of_dag.items() if not is_dropped(dag, task)}
            for dag, of_dag in now.stubs.items()
        }
        return replace(now, stubs={dag: of_dag for dag, of_dag in kept.items() if of_dag})

    adjustments.change(local, edit)


def _check_combination(returns: object, raises: object, times: object) -> None:
    if isinstance(returns, BaseException):
        raise BadInput(
            "`returns` was given an exception.",
            next_step="To raise the exception, pass it as `raises=`.",
        )
    if times is None and raises is not None and returns is not None:
        raise BadInput(
            "A try cannot both return and raise.",
            next_step="Give one of the two. Or add `times=2`, to raise twice and then return.",
        )
    if times is not None and (raises is None or type(times) is not int or times < 1):
        raise BadInput(
            "`times` is the number of tries that raise. It needs `raises`, and is 1 or more.",
            next_step="Write it as `raises=TimeoutError, times=2`.",
        )


def _check_name(dag_id: str, name: object, version: models.DagVersion) -> None:
    instance = re.fullmatch(r"(.+)\[(?:0|[1-9][0-9]*)\]", str(name))
    task_id = instance[1] if instance else name
    if not isinstance(task_id, str) or task_id not in version.tasks:
        error: NotFound = not_found("task", task_id, version.tasks, f"in {dag_id}")
        if task_id in (version.groups or ()):
            error.next_step = f"{task_id} is a task group. Stub each of its tasks."
        raise error
    if instance and version.tasks[task_id].mapped_over is None:
        raise BadInput(
            f"{task_id} is not mapped, so there is no {name}.", next_step=f"Stub {task_id!r}."
        )


def _encoded(argument: str, value: object) -> Any:
    try:
        return xcom_values.encode(value)
    except (ValueError, RecursionError) as error:
        raise BadInput(
            f"A stub cannot pass the value of `{argument}` to Airflow.",
            evidence=f"{error}.",
            next_step="Give None, a string, a number, a date, a time span or a UUID, or a list, "
            "tuple, set or dict of those.",
        ) from None
