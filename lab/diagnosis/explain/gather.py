"""Fetches the facts. No other module here makes a request or reads a file."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, TypeVar, cast

from lab import wait
from lab.dagfiles import parsing
from lab.diagnosis.catalogue.packages import requirements_of
from lab.diagnosis.explain import callbacks, log_lines, pulls, sensors
from lab.diagnosis.explain.facts import Facts, FileState
from lab.diagnosis.explain.failures import CALLBACK_FAILED
from lab.diagnosis.explain.records import Schedule, Target, Task, XCom
from lab.diagnosis.explain.waits import Waits
from lab.diagnosis.import_errors import import_error
from lab.errors import NotFound, Stuck
from lab.masking import mask_all
from lab.rest import child_runs, logs, xcoms
from lab.rest.api import Api, path
from lab.rest.logs import Entry
from lab.workspace.redact import redactor

Record = TypeVar("Record")

MAX_RELATED = 20  # other runs, for one explanation
MAX_LOGS = 20  # for each kind of task whose log is needed
MAX_TARGETS = 16
# How long after the end of a task, or of a run, its callback is waited for.
TASK_CALLBACK_TIMEOUT, DAG_CALLBACK_TIMEOUT = timedelta(seconds=10), timedelta(seconds=30)


def for_wait(api: Api, dag_id: str, run_id: str | None) -> Facts:
    """Only what tells whether the run can end. A wait asks every second."""
    facts = _snapshot(api, dag_id, run_id)
    return facts if facts.ended else _with_related(api, _with_waits(api, facts))


def for_run(api: Api, dag_id: str, run_id: str | None) -> Facts:
    facts = _snapshot(api, dag_id, run_id)
    if not facts.ended:
        return _with_related(api, _with_logs(api, _with_waits(api, facts)))
    facts = _with_dag_callback(api, _with_logs(api, facts))
    facts = replace(facts, latest_xcoms=dict(_latest_xcoms(api, facts)))
    has_outlets = any(task.has_outlets for task in facts.definitions.values())
    if has_outlets:
        facts = replace(facts, schedule=_get(api, Schedule, "schedule", dag_id=dag_id))
    if has_outlets or any(xcom.key == "trigger_run_id" for xcom in facts.xcoms):
        children = child_runs.children_of(api, dag_id, facts.run.run_id)
        facts = replace(facts, children=tuple(children[:MAX_RELATED]))
    return _with_code_lines(api, _with_related(api, facts))


def for_dag(api: Api, dag_id: str) -> Facts:
    schedule = _get(api, Schedule, "schedule", dag_id=dag_id)
    return replace(for_wait(api, dag_id, None), schedule=schedule)


def _get(api: Api, kind: type[Record], name: str, **query: Any) -> Record:
    reply = api.request("GET", f"/lab/snapshot/{name}", query=query)
    found: Record = _reader(cast(type, kind))(mask_all(reply, redactor(api.workspace)))
    return found


@functools.cache
def _reader(kind: type) -> Callable[[object], Any]:
    from pydantic import TypeAdapter  # not at the top: `import lab` must stay quick

    return TypeAdapter(kind).validate_python


def _snapshot(api: Api, dag_id: str, run_id: str | None) -> Facts:
    workspace = api.workspace
    facts = _get(api, Facts, "run", dag_id=dag_id, run_id=run_id)
    file = workspace.dag_file(facts.dag.file)
    return replace(
        facts,
        folder=workspace.shown(workspace.dags),
        added_file="" if file.is_relative_to(workspace.dags) else workspace.shown(file),
        runtime=workspace.state.runtime,
        requirements=requirements_of(workspace),
    )


def _with_related(api: Api, facts: Facts) -> Facts:
    """Add the runs that it started or looked for, then each that `Waits` asks for."""
    wanted = [(child.dag_id, child.run_id) for child in facts.children] + _sought_runs(facts)
    asked = {facts.key}
    stopped = facts.stopped if not facts.ended else None
    while len(asked) <= MAX_RELATED:
        waits = Waits(facts, timeouts=False)
        for start in [facts.key, *wanted]:
            waits.of_run(*start)
        if not (key := next((k for k in [*wanted, *waits.missing] if k not in asked), None)):
            break
        asked.add(key)
        with contextlib.suppress(NotFound):  # deleted meanwhile
            other = _snapshot(api, *key)
            if not other.ended:
                other = _with_waits(api, other, stopped)
                stopped = other.stopped
            elif other.run.state == "failed" and facts.ended:
                other = _with_code_lines(api, _with_logs(api, other))
                children = itertools.islice(child_runs.triggered_by(api, *key), MAX_RELATED)
                other = replace(other, children=tuple(children))
                wanted += [(child.dag_id, child.run_id) for child in other.children]
            facts = replace(facts, related=(*facts.related, other))
    return facts


def _sought_runs(facts: Facts) -> list[tuple[str, str]]:
    targets = (target for found in facts.targets.values() for target in found)
    return [(target.dag_id, target.run_id) for target in targets if target.run_id]


def _with_waits(api: Api, facts: Facts, stopped: tuple[str, ...] | None = None) -> Facts:
    waiting = facts.tasks_in(*sensors.WAITING)
    parents = sorted({task.task_id for task in waiting if task.rendered.get("wait_for_completion")})
    children = (child for one in parents for child in child_runs.triggered_by(api, *facts.key, one))
    looking = [task for task in waiting if task.is_sensor][:MAX_LOGS]
    # The gate may have refused them.
    retrying = facts.tasks_in("up_for_retry") if api.workspace.project.is_repository else []
    facts = replace(
        facts,
        stopped=tuple(api.stopped_components()) if stopped is None else stopped,
        file_state=_file_state(api, facts) if facts.dag.stale else None,
        children=tuple(itertools.islice(children, MAX_RELATED)),
        logs={task.name: _log(api, facts, task) for task in (*looking, *retrying[:MAX_LOGS])},
    )
    return _with_targets(api, facts, looking)


def _with_targets(api: Api, facts: Facts, tasks: list[Task]) -> Facts:
    sought = [
        (task.name, str(task.rendered["external_dag_id"]), date)
        for task in tasks
        if task.is_sensor and task.rendered.get("external_dag_id")
        for date in sensors.dates_sought(facts, task)
    ]
    targets = dict(facts.targets)
    for name, dag_id, date in sought[:MAX_TARGETS]:
        target = _get(api, Target, "date", dag_id=dag_id, date=date.isoformat())
        # The DAG may be in a file that was saved a moment ago.
        if target.exists or not _is_unread(api, dag_id):
            targets[name] = (*targets.get(name, ()), target)
    return replace(facts, targets=targets)


def _file_state(api: Api, facts: Facts) -> FileState:
    file = api.workspace.dag_file(facts.dag.file)
    parse = parsing.latest(api, file) if file.is_file() else None
    # Airflow stores a parse's DAGs, and so clears `stale`, a moment before the lab sees it.
    has_changed = parse is not None and (not parse.is_current() or facts.dag_id in parse.dag_ids)
    if has_changed or _is_unread(api, facts.dag_id):
        return FileState(file.is_file(), pending=True)
    if not (parse and parse.error):
        return FileState(file.is_file())
    error = import_error(api.workspace, facts.dag.file, parse.error)
    evidence = redactor(api.workspace)(error.all_evidence)
    return FileState(exists=True, import_error=(error.what, evidence, error.next_step))


def _is_unread(api: Api, dag_id: str) -> bool:
    """Whether a file that Airflow has yet to read names this DAG."""
    try:
        return any(dag_id.encode() in file.read_bytes() for file in parsing.unread(api))
    except OSError:  # files are being moved just now
        return True


def _with_logs(api: Api, facts: Facts) -> Facts:
    ran = [task for task in facts.ordered if task.try_number]
    green = [task for task in ran if task.state in ("success", "skipped")]
    choosers = {choice.task_id for choice in facts.choices}
    unsuccessful = [task for task in ran if task.state in ("failed", "up_for_retry")][:MAX_LOGS]
    skipped = [task for task in green if task.state == "skipped"][:MAX_LOGS]
    calling = [task for task in green if facts.definition(task.task_id).callbacks][: 2 * MAX_LOGS]
    chosen = [
        *unsuccessful,
        *skipped,
        *[task for task in green if task.task_id in choosers][:MAX_LOGS],
        *[task for task in green if "bash_command" in task.rendered][:MAX_LOGS],
        *calling,
        # One instance of each task that succeeded, for an error that it caught.
        *[task for task in green if task.map_index <= 0 and facts.ended][: 2 * MAX_LOGS],
    ]
    for task in calling if facts.ended else []:
        # A task is reported failed after its callbacks, but green or skipped before them.
        done = functools.partial(_has_finished, api, task)
        _wait_shortly(facts, done, task.end_date, TASK_CALLBACK_TIMEOUT)
    by_name = {task.name: task for task in chosen}
    found = {name: _log(api, facts, task) for name, task in by_name.items()}
    return _with_targets(api, replace(facts, logs=facts.logs | found), unsuccessful + skipped)


def _entries(api: Api, task: Task, attempt: int) -> tuple[Entry, ...]:
    where = task.dag_id, task.run_id, task.task_id, attempt, task.map_index
    return logs.of_task(api.workspace, *where).read().entries


def _has_finished(api: Api, task: Task) -> bool:
    markers = [entry.event for entry in _entries(api, task, task.try_number) if entry.is_marker]
    return markers[-1:] != ["::group::Post Execute"]


def _log(api: Api, facts: Facts, task: Task) -> tuple[Entry, ...]:
    kept = log_lines.of_try(_entries(api, task, task.try_number), task.state)
    if task.try_number > 1 and "on_retry_callback" in facts.definition(task.task_id).callbacks:
        began = facts.run.queued_at or facts.now  # anything older was cleared since
        kept += [
            entry
            for entry in _entries(api, task, task.try_number - 1)
            if entry.event == CALLBACK_FAILED
            and entry.fields.get("kind") == "on_retry_callback"
            and datetime.fromisoformat(entry.time) >= began
        ]
    redact = redactor(api.workspace)
    return tuple(log_lines.trimmed(entry, redact) for entry in kept)


def _with_dag_callback(api: Api, facts: Facts) -> Facts:
    ended = facts.run.end_date
    if not ended or callbacks.kind_for(facts) not in facts.dag.callbacks or facts.marked():
        return facts  # marking calls no callback

    def done() -> bool:
        return not parsing.callback_pending(api, *facts.key)

    if not done():
        facts = replace(facts, stopped=tuple(api.stopped_components()))
        if "dag-processor" in facts.stopped or not _wait_shortly(
            facts, done, ended, DAG_CALLBACK_TIMEOUT
        ):
            return replace(facts, callback_pending=True)
    log = logs.of_processor(api.workspace, facts.dag.file, ended)
    errors = log_lines.dag_callback_errors(log, facts.key)
    return replace(
        facts, dag_callback=tuple(log_lines.trimmed(entry, log.redact) for entry in errors)
    )


def _wait_shortly(
    facts: Facts, done: Callable[[], bool], since: datetime | None, limit: timedelta
) -> bool:
    """Wait for what follows a moment closely. It costs one look once that is long past."""
    left = limit - (facts.now - (since or facts.now))
    with contextlib.suppress(Stuck):
        return wait.until(
            lambda: done() or None,
            timeout=left.total_seconds(),
            give_up=lambda: Stuck("It did not happen in time.", next_step="Go on without it."),
        )
    return False


def _with_code_lines(api: Api, facts: Facts) -> Facts:
    """Airflow keeps only DAG files, so a line of another module is read as it is now."""
    entries = itertools.chain(facts.dag_callback, *facts.logs.values())
    places = {entry.error.place for entry in entries if entry.error}
    found = {}
    for place in filter(None, places):
        if place.file != facts.file:
            with contextlib.suppress(OSError, IndexError):
                text = api.workspace.path_of(place.file).read_text("utf-8-sig", errors="replace")
                found[f"{place.file}:{place.line}"] = text.split("\n")[place.line - 1]
    return replace(facts, code_lines=found)


def _latest_xcoms(api: Api, facts: Facts) -> Iterator[tuple[str, tuple[XCom, ...]]]:
    others = {pull.dag_id for _, pull in pulls.of_run(facts) if pull.dag_id} - {facts.dag_id}
    for dag_id in sorted(others)[:MAX_RELATED]:
        runs = path("dags", dag_id, "dagRuns")
        with contextlib.suppress(NotFound):
            api.get(runs + path(facts.run.run_id))
            continue
        found = []
        with contextlib.suppress(NotFound):
            for run in api.get(runs, order_by="-id", limit=1)["dag_runs"]:
                found = xcoms.listing(api, dag_id, run["dag_run_id"])
        yield dag_id, tuple(map(_reader(XCom), found))
