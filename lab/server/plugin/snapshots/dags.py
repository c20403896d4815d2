"""A version of a DAG, as the scheduler reads it."""

import functools
from collections.abc import Iterator
from typing import Annotated, Any
from uuid import UUID

from airflow.models.dag import DagModel
from airflow.models.serialized_dag import SerializedDagModel
from airflow.serialization.encoders import encode_timezone
from airflow.utils.session import create_session
from fastapi import Depends, HTTPException
from sqlalchemy import select
from sqlalchemy.orm import Session

from lab.server.parsing import bundles

Json = dict[str, Any]

UNFINISHED = ("queued", "running")
CALLBACKS = [
    f"on_{when}_callback" for when in ("execute", "success", "failure", "retry", "skipped")
]


def _session() -> Iterator[Session]:
    # Not scoped to the thread: FastAPI may enter, use and leave it in three different ones.
    with create_session(scoped=False) as session:
        yield session


Database = Annotated[Session, Depends(_session)]


def stored_version(session: Session, dag_id: str, version: UUID | None = None) -> tuple[UUID, Any]:
    """The id of a DAG's version, by default its newest, and the DAG as the scheduler reads it."""
    stored = SerializedDagModel
    query = select(stored.dag_version_id, stored.dag_hash).filter_by(dag_id=dag_id)
    if version:
        query = query.filter_by(dag_version_id=version)
    row = session.execute(query.order_by(stored.created_at.desc()).limit(1)).first()
    if row is None:
        raise HTTPException(404, f"There is no DAG {dag_id}")
    return row.dag_version_id, _deserialized(*row)


@functools.lru_cache(maxsize=32)
def _deserialized(version: UUID, _hash: str) -> Any:
    """The hash is part of the key, because Airflow rewrites a version that has no runs yet."""
    with create_session(scoped=False) as session:
        query = select(SerializedDagModel).filter_by(dag_version_id=version)
        return session.scalars(query).one().dag


def describe_dag(model: DagModel, dag: Any) -> Json:
    starts = [task.start_date for task in dag.tasks if task.start_date]
    ends = [task.end_date for task in dag.tasks]
    return {
        "dag_id": model.dag_id,
        "file": bundles.name_of(model.bundle_name, model.relative_fileloc),
        "paused": model.is_paused,
        "stale": model.is_stale,
        "schedule": dag.timetable.summary if dag.timetable.can_be_scheduled else "",
        "zone": dag.timetable.serialize().get("timezone") or encode_timezone(dag.timezone),
        "periodic": dag.timetable.periodic,
        "catchup": dag.catchup,
        "start_date": dag.start_date or min(starts, default=None),
        "end_date": dag.end_date or (max(ends) if ends and all(ends) else None),
        "next_date": model.next_dagrun,
        "next_run_after": model.next_dagrun_create_after,
        "asset_condition": model.asset_expression,
        "max_active_runs": model.max_active_runs,
        "max_active_tasks": model.max_active_tasks,
        "run_timeout": dag.dagrun_timeout,
        "fail_fast": dag.fail_fast,
        "callbacks": [name for name in CALLBACKS if getattr(dag, f"has_{name}", False)],
        "params": list(dag.params),
    }


def describe_task(task: Any) -> Json:
    group = task.get_closest_mapped_task_group()
    mapper = task if task.is_mapped else group
    given = task.partial_kwargs if task.is_mapped else vars(task)
    templates = {field: str(given.get(field)) for field in task.template_fields}
    return {
        "upstream": sorted(task.upstream_task_ids),
        "trigger_rule": task.trigger_rule,
        "pool": task.pool,
        "decides_run": not task.is_teardown or task.on_failure_fail_dagrun,
        "mapped_over": mapper and sorted({t.task_id for t in mapper.iter_mapped_dependencies()}),
        "in_mapped_group": group is not None and not task.is_mapped,
        "max_active_tis_per_dag": task.max_active_tis_per_dag,
        "max_active_tis_per_dagrun": task.max_active_tis_per_dagrun,
        "execution_timeout": task.execution_timeout,
        "start_date": task.start_date,
        "end_date": task.end_date,
        "callbacks": [name for name in CALLBACKS if getattr(task, f"has_{name}")],
        "templates": {field: text if "{" in text else "" for field, text in templates.items()},
        "has_outlets": bool(task.outlets),
    }
