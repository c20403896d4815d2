"""Fetches the facts for `preview`, `values`, `alerts` and `arguments`."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lab.api import dates, log_entries
from lab.api.describing import describe
from lab.api.models import DagVersion, XCom
from lab.api.recorded import (
    RETURN_VALUE,
    Argument,
    Given,
    MappedOver,
    Named,
    Origin,
    Try,
    Value,
)
from lab.api.transport import path
from lab.client import facts
from lab.client.deployment import Deployment, Remote, require_local
from lab.client.facts import recorded
from lab.diagnosis.readback import alerts, schedule, values
from lab.diagnosis.readback.arguments import Arguments
from lab.display.text import count
from lab.errors import BadInput, Forbidden, NotFound, not_found
from lab.masking import mask_all

if TYPE_CHECKING:
    from lab.client.tasks import Task

MAX_RUNS = 100  # in a preview
MAX_FETCHED = 20  # tasks, where each takes requests of its own
MAX_XCOMS = 5  # of each of those


def preview(
    deployment: Deployment, dag_id: str, start: dates.When | None, runs: int
) -> schedule.Preview:
    if type(runs) is not int or not 1 <= runs <= MAX_RUNS:
        raise BadInput(
            f"runs={runs!r} is not a whole number from 1 to {MAX_RUNS}.",
            next_step="Try `preview(runs=10)`.",
        )
    if start is not None:
        instead = "Leave `start` out for its next run, or use `af.backfill(..., dry_run=True)`."
        require_local(deployment, "preview a schedule from another date", instead)
    known = facts.for_preview(deployment, dag_id, start, runs)
    url = deployment.api.ui(path("dags", dag_id))
    return schedule.preview(known, url, is_from_now=start is None)


def alerts_of(deployment: Deployment, dag_id: str, run_id: str) -> alerts.Alerts:
    return alerts.account(facts.for_alerts(deployment, dag_id, run_id))


def values_of(
    deployment: Deployment,
    title: str,
    version: DagVersion,
    tasks: Sequence["Task"],
    name: str | None,
) -> values.Values:
    """Of one task or mapped instance, or else of all."""
    instances = defaultdict(list)
    for task in tasks:
        instances[task.task_id].append(task)
    chosen = [task for task in tasks if name in (None, task.name, task.task_id)]
    if name is not None and not chosen:
        raise not_found("task", name, [task.name for task in tasks], "in this run")
    records = recorded.tries(deployment, chosen)
    lacking = [task for task in chosen if task.name not in records and _ran(task)]
    records |= _from_the_api(deployment, lacking[:MAX_FETCHED])
    rows: list[values.Row] = []
    for task in chosen:
        record, same = records.get(task.name), instances[task.task_id]
        sources = getattr(version.tasks.get(task.task_id), "mapped_over", None)
        if sources is not None and task is same[0]:
            rows += _mapping(deployment, same, record, [instances[each] for each in sources])
        if record:
            output = _output(task, record) if len(rows) < values.MAX_SHOWN else ()
            if task.state not in ("failed", "up_for_retry"):
                record = replace(record, variables=())
            label = f"{task.name}, stubbed" if task.stub else task.name
            own = list(values.of_try(label, record, output))
            rows += own or [values.Row(label, values.ASKED, "nothing", None, "")]
    hide = deployment.redactor()
    shown = tuple(_redacted(row, hide) for row in rows)
    return values.Values(title, shown, _caveat(deployment, len(lacking)))


def arguments_of(deployment: Deployment, task: "Task") -> Arguments:
    title = f"Arguments of {task.name} ({task.operator}{', stubbed' if task.stub else ''})"
    hide = deployment.redactor()
    record = recorded.tries(deployment, [task]).get(task.name)
    if record and record.arguments:
        shown = (
            replace(each, value=replace(each.value, text=hide(each.value.text)))
            for each in record.arguments
        )
        return Arguments(title, tuple(shown))
    if not _ran(task):
        raise BadInput(
            f"No worker has run {task.name}, so its arguments have not been used: "
            f"it is {task.status}.",
            next_step=task._advice_before_a_try,
        )
    rendered = (
        Argument(name, describe(mask_all(value, hide), name), Origin.RENDERED)
        for name, value in task.rendered.items()
    )
    why = "the lab has no record of this task"
    if isinstance(deployment, Remote):
        why = "this Airflow gives no others, and no documentation"
    elif record:
        why = "the task failed before its operator was made"
    return Arguments(title, tuple(rendered), f"Only the templated arguments are shown: {why}.")


def _ran(task: "Task") -> bool:
    return bool(task.try_number and task.start_date and task.operator != "EmptyOperator")


def _mapping(
    deployment: Deployment,
    instances: list["Task"],
    record: Try | None,
    sources: list[list["Task"]],
) -> Iterator[values.Row]:
    """Where no instance has told the lists' sizes, their sources do."""
    first = instances[0]
    if first.map_index < 0 and first.state != "skipped":
        return  # it has yet to expand
    sizes: dict[str, int | None] = {}
    for source in filter(None, sources):
        if source[0].map_index >= 0:
            sizes[source[0].task_id] = sum(each.state == "success" for each in source)
        elif not record and (its := recorded.tries(deployment, source).get(source[0].name)):
            is_empty = its.result and its.result.size.startswith("0 ")
            sizes[source[0].task_id] = 0 if is_empty else None
    lists = [MappedOver("", source, size) for source, size in sizes.items()]
    if record and record.mapped_over:
        lists = [
            replace(each, size=sizes.get(each.source)) if each.size is None else each
            for each in record.mapped_over
        ]
    number = len({task.map_index for task in instances} - {-1})
    if number or 0 in sizes.values():
        yield values.of_mapping(first.task_id, number, lists)


def _output(task: "Task", record: Try) -> list[str]:
    """Read only where the result may be a line of it."""
    if not record.result or record.result.type != "str" or record.argument("python_callable"):
        return []
    if isinstance(task._deployment, Remote):
        return []
    entries = task._deployment.task_log(task, task.try_number).read().entries
    return log_entries.printed(entries)


def _from_the_api(deployment: Deployment, tasks: Sequence["Task"]) -> dict[str, Try]:
    """The rendered fields and the XComs, which every Airflow keeps."""
    api, records, stored = deployment.api, {}, []
    with contextlib.suppress(Forbidden):
        stored = api.xcoms.find(tasks[0].dag_id, tasks[0].run_id) if tasks else []
    for task in tasks:
        pushed = {}
        own = sorted((x for x in stored if x.is_of(task)), key=lambda x: x.key != RETURN_VALUE)
        for xcom in own[:MAX_XCOMS]:
            with contextlib.suppress(NotFound):  # its task was cleared meanwhile
                pushed[xcom.key] = describe(api.xcoms.value(xcom), _name_of(xcom))
        records[task.name] = Try(
            id=task.id,
            task_id=task.task_id,
            map_index=task.map_index,
            try_number=task.try_number,
            given=tuple(
                Given(name, describe(value, name), Origin.RENDERED)
                for name, value in task.rendered.items()
                if value not in (None, [], {}, "()")
            ),
            result=pushed.pop(RETURN_VALUE, None),
            pushed=tuple(Named(key, value) for key, value in sorted(pushed.items())),
        )
    return records


def _name_of(xcom: XCom) -> str:
    return xcom.task_id if xcom.key == RETURN_VALUE else xcom.key


def _redacted(row: values.Row, hide: Callable[[str], str]) -> values.Row:
    value = row.value and Value(hide(row.value.text), row.value.type, row.value.size)
    return values.Row(row.task, row.action, row.name, value, hide(row.origin))


def _caveat(deployment: Deployment, lacking: int) -> str:
    if not lacking:
        return ""
    why = f"The lab has no record of {count(lacking, 'task')}"
    if isinstance(deployment, Remote):
        why = "This Airflow does not record what a task asks for, or its unrendered templates"
    caveat = f"{why}, so only the rendered fields and up to {MAX_XCOMS} XComs are shown"
    if lacking > MAX_FETCHED:
        caveat += f', of the first {MAX_FETCHED} tasks. `run.values("TASK")` shows any other'
    return f"{caveat}."
