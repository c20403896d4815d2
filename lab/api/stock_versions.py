"""A version of a DAG, pieced together from what an Airflow without the lab's plugin gives.

Its public API describes only the newest version. Of an older one it has the code, and the UI's own
call has the graph.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from lab.api import time_zones
from lab.api.models import TEARDOWN_RULE, DagVersion, Definition, Json, Time, VersionNumber, parse
from lab.api.transport import Transport, path
from lab.errors import Forbidden, NotFound

REDACTED = "REDACTED - "  # how the sentence starts that Airflow sends in place of the code
NO_SCHEDULE = (None, "None")
NOT_PERIODIC = (*NO_SCHEDULE, "@once", "@continuous", "Asset")


@dataclass(frozen=True, kw_only=True)
class Details:
    latest_dag_version: VersionNumber | None
    timetable_summary: str | None
    timetable_description: str | None
    timetable_periodic: bool | None = None  # from 3.3
    timetable_partitioned: bool = False  # from 3.2, which brought partitions
    timezone: str | None  # Airflow's default zone, whatever the DAG's is
    catchup: bool
    asset_expression: Json | None
    start_date: Time | None
    end_date: Time | None
    next_dagrun_run_after: Time | None
    dag_run_timeout: timedelta | None
    params: Json | None
    max_active_tasks: int
    max_active_runs: int | None


@dataclass(frozen=True, kw_only=True)
class Duration:
    days: int
    seconds: int
    microseconds: int


@dataclass(frozen=True, kw_only=True)
class TaskDetails:
    task_id: str
    operator_name: str | None
    downstream_task_ids: tuple[str, ...] | None
    trigger_rule: str | None
    pool: str | None
    depends_on_past: bool
    retries: float | None
    retry_delay: Duration | None
    execution_timeout: Duration | None
    start_date: Time | None
    end_date: Time | None
    template_fields: tuple[str, ...] | None
    is_mapped: bool | None


def read(transport: Transport, dag_id: str, number: int | None) -> DagVersion:
    details = transport.get(Details, path("dags", dag_id, "details"))
    newest = details.latest_dag_version.number if details.latest_dag_version else None
    is_newest = number in (None, newest)
    summary, periodic = details.timetable_summary, details.timetable_periodic
    code = ""
    with contextlib.suppress(Forbidden, NotFound):
        code = source(transport, dag_id, None)
    tasks = _tasks(transport, dag_id)
    # A start date in `default_args` reaches only the tasks, and gives the DAG its zone too.
    starts = [task.start_date for task in tasks.values() if task.start_date]
    start_date = details.start_date or min(starts, default=None)
    return DagVersion(
        number=number or newest,
        tasks=tasks if is_newest else _graph(transport, dag_id, number),
        zone=time_zones.infer(
            code, details.timezone, start_date, summary, details.next_dagrun_run_after
        ),
        schedule="" if summary in NO_SCHEDULE else str(summary),
        description=details.timetable_description or "",
        periodic=summary not in NOT_PERIODIC if periodic is None else periodic,
        partitioned=details.timetable_partitioned,
        catchup=details.catchup,
        asset_condition=details.asset_expression,
        start_date=start_date if is_newest else None,
        end_date=details.end_date if is_newest else None,
        run_timeout=details.dag_run_timeout if is_newest else None,
        params=tuple(details.params or ()) if is_newest else (),
        max_active_tasks=details.max_active_tasks,
        max_active_runs=details.max_active_runs,
        fail_fast=None,
        callbacks=None,
        groups=None,
    )


def source(transport: Transport, dag_id: str, number: int | None) -> str:
    reply = transport.call("GET", path("dagSources", dag_id), version_number=number)
    if (code := str(reply["content"] or "")).startswith(REDACTED):
        raise Forbidden(
            f"Airflow hides the code of {dag_id} from this login.",
            evidence="Its file also defines a DAG that the login's role may not read.",
            next_step="Ask whoever runs that Airflow for a role that can read both DAGs.",
        )
    return code


def _tasks(transport: Transport, dag_id: str) -> dict[str, Definition]:
    listed = transport.call("GET", path("dags", dag_id, "tasks"))["tasks"]
    tasks = [parse(TaskDetails, task) for task in listed]
    upstream = defaultdict(list)
    for task in tasks:
        for after in task.downstream_task_ids or ():
            upstream[after].append(task.task_id)
    return {
        task.task_id: Definition(
            operator=task.operator_name or "",
            upstream=tuple(sorted(upstream[task.task_id])),
            trigger_rule=task.trigger_rule,
            pool=task.pool,
            depends_on_past=task.depends_on_past,
            retry_delay=_span(task.retry_delay) if task.retries else None,
            execution_timeout=_span(task.execution_timeout),
            start_date=task.start_date,
            end_date=task.end_date,
            template_fields=task.template_fields or (),
            mapped_over=() if task.is_mapped else None,
            decides_run=None if task.trigger_rule == TEARDOWN_RULE else True,
        )
        for task in tasks
    }


def _span(duration: Duration | None) -> timedelta | None:
    return timedelta(**vars(duration)) if duration else None


def _graph(transport: Transport, dag_id: str, number: int | None) -> dict[str, Definition]:
    """The tasks and dependencies of an older version. Empty if this call is not to be had."""
    query = {"dag_id": dag_id, "version_number": number}
    try:
        graph = transport.request("GET", "/ui/structure/structure_data", query=query)
    except (Forbidden, NotFound):
        return {}
    operators = dict(_operators(graph["nodes"]))
    sources = defaultdict(list)
    for edge in graph["edges"]:
        sources[edge["target_id"]].append(edge["source_id"])

    def upstream(node: str) -> set[str]:
        """The UI draws a dependency on a group through nodes that are no tasks."""
        return {
            task_id
            for before in sources[node]
            for task_id in ({before} if before in operators else upstream(before))
        }

    return {
        task_id: Definition(operator=operator, upstream=tuple(sorted(upstream(task_id))))
        for task_id, operator in operators.items()
    }


def _operators(nodes: list[Json]) -> Iterator[tuple[str, str]]:
    for node in nodes:
        if node["children"] is not None:
            yield from _operators(node["children"])
        elif node["type"] == "task":
            yield node["id"], node["operator"] or ""
