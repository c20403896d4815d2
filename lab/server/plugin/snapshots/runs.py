"""A run, with what competes with it for Airflow's limits."""

import ast
import contextlib
from datetime import UTC, datetime
from typing import Any

from airflow.configuration import conf
from airflow.models.backfill import Backfill
from airflow.models.dag import DagModel
from airflow.models.dagcode import DagCode
from airflow.models.dagrun import DagRun
from airflow.models.hitl import HITLDetail
from airflow.models.log import Log
from airflow.models.pool import Pool
from airflow.models.renderedtifields import RenderedTaskInstanceFields
from airflow.models.taskinstance import TaskInstance
from airflow.models.trigger import Trigger
from airflow.models.xcom import XComModel
from airflow.ti_deps.dep_context import DepContext
from airflow.ti_deps.deps.prev_dagrun_dep import PrevDagrunDep
from airflow.ti_deps.deps.trigger_rule_dep import TriggerRuleDep
from fastapi import APIRouter, HTTPException
from sqlalchemy import case, select
from sqlalchemy.orm import Session

from lab.server.plugin import noisy_tasks
from lab.server.plugin.snapshots.dags import (
    UNFINISHED,
    Database,
    Json,
    describe_dag,
    describe_task,
    stored_version,
)

HOLDING = ("queued", "running", "deferred", "awaiting_input")
MAX_PAST_CHECKS = 25  # each costs several queries

router = APIRouter()


@router.get("/run")
def run_snapshot(session: Database, dag_id: str, run_id: str | None = None) -> Json:
    """A run with its DAG version. Without `run_id`, the newest version alone."""
    model = session.get(DagModel, dag_id)
    run = session.scalar(select(DagRun).filter_by(dag_id=dag_id, run_id=run_id))
    if model is None or (run_id and run is None):
        raise HTTPException(404, f"There is no {f'run {run_id} of' if model else 'DAG'} {dag_id}")
    ended = run is not None and run.state not in UNFINISHED
    # The scheduler moves a run that is under way to the newest version.
    versions = run.dag_versions if run and ended else []
    used = max(versions, key=lambda one: one.version_number, default=None)
    version, dag = stored_version(session, dag_id, used.id if used else None)
    found = {
        "now": datetime.now(UTC),
        "dag": describe_dag(model, dag),
        "definitions": {task.task_id: describe_task(task) for task in dag.tasks},
        "text": session.scalar(select(DagCode.source_code).filter_by(dag_version_id=version)) or "",
    }
    if run is not None:
        found |= _run(session, run, dag)
    return found if ended else found | {"load": _load(session, dag_id)}


def _run(session: Session, run: DagRun, dag: Any) -> Json:
    own = {"dag_id": run.dag_id, "run_id": run.run_id}
    instances = session.scalars(select(TaskInstance).filter_by(**own)).all()
    held = _held_by_past(session, run, dag, list(instances))
    keys = select(XComModel.task_id, XComModel.key, XComModel.timestamp).filter_by(**own)
    choices = select(XComModel).filter_by(key="skipmixin_key", **own)
    events = select(Log.event, Log.dttm.label("time"), Log.task_id, Log.map_index, Log.try_number)
    has_detail = Log.event.startswith("patch") | (Log.event == noisy_tasks.STOPPED_EVENT)
    asked = case((has_detail, Log.extra)).label("extra")
    events = events.add_columns(asked).filter_by(**own).order_by(Log.id)
    backfill = session.get(Backfill, run.backfill_id) if run.backfill_id else None
    previous = None
    if held and dag.catchup:
        previous = DagRun.get_previous_scheduled_dagrun(run.id, session=session)
    elif held:
        previous = DagRun.get_previous_dagrun(run, session=session)
    return {
        "run": _columns(run, "run_id state run_type logical_date run_after start_date end_date")
        | _columns(run, "queued_at data_interval_start data_interval_end")
        | {
            "conf_keys": sorted(run.conf or {}),
            "missed_deadlines": _missed_deadlines(run),
            "previous_run_id": previous and previous.run_id,
            "backfill": backfill
            and _columns(backfill, "id is_paused completed_at max_active_runs"),
        },
        "tasks": [
            _instance(one, dag)
            | _waiting(session, one)
            | {
                "rendered": RenderedTaskInstanceFields.get_templated_fields(one, session=session) or {},
                "held_by_past": one.task_id in held and one.state is None,
            }
            for one in instances
        ],
        "xcoms": _rows(session, keys.where(~XComModel.key.startswith("_link_", autoescape=True))),
        "choices": [
            {"task_id": xcom.task_id, **XComModel.deserialize_value(xcom)}
            for xcom in session.scalars(choices)
        ],
        # Those since it was last cleared.
        "events": _rows(session, events.where(Log.dttm >= (run.queued_at or run.run_after))),
    }


def _missed_deadlines(run: DagRun) -> list[Json]:
    now = datetime.now(UTC)
    return [
        {
            "state": deadline.callback.state,
            "is_async": deadline.callback.type == "triggerer",
            "error": _error(deadline.callback.output)
            if deadline.callback.state == "failed"
            else "",
        }
        for deadline in run.deadlines
        if deadline.deadline_time <= now
    ]


def _error(output: str | None) -> str:
    """The triggerer stores a sentence, and then the traceback as the text of a Python list."""
    with contextlib.suppress(SyntaxError, ValueError):
        return str(ast.literal_eval((output or "").partition(": ")[2])[-1]).strip()
    return output or ""


def _held_by_past(session: Session, run: DagRun, dag: Any, found: list[TaskInstance]) -> set[str]:
    """The tasks that only `depends_on_past` holds back, by Airflow's own checks."""
    waiting = {
        one.task_id: one
        for one in found
        if one.state is None
        and run.state == "running"
        and dag.has_task(one.task_id)
        and dag.get_task(one.task_id).depends_on_past
    }
    unfinished = {one.task_id for one in found if one.state is None}
    next_up = [one for one in waiting if not dag.get_task(one).upstream_task_ids & unfinished]
    held = set()
    for task_id in sorted(next_up)[:MAX_PAST_CHECKS]:
        instance = waiting[task_id]
        instance.task = dag.get_task(task_id)
        is_ready = TriggerRuleDep().is_met(instance, DepContext(), session=session)
        if is_ready and not PrevDagrunDep().is_met(instance, DepContext(), session=session):
            held.add(task_id)
    return held


def _instance(one: TaskInstance, dag: Any) -> Json:
    operator = one.operator or ""
    is_sensor = "Sensor" in operator or hasattr(dag.task_dict.get(one.task_id), "reschedule")
    return {"operator": operator, "is_sensor": is_sensor} | _columns(
        one, "dag_id run_id task_id map_index state try_number pool pool_slots start_date end_date"
    )


def _waiting(session: Session, one: TaskInstance) -> Json:
    """What a task that has given up its worker waits for."""
    found: Json = {"gives_up_at": one.trigger_timeout}
    if one.state == "awaiting_input":
        asked = select(HITLDetail.subject).filter_by(ti_id=one.id, responded_at=None)
        found["question"] = session.scalar(asked)
    elif one.state == "deferred" and (trigger := session.get(Trigger, one.trigger_id)):
        found["trigger"] = {"name": trigger.classpath.rpartition(".")[2]}
        if trigger.classpath.startswith("airflow.providers.standard."):
            # Only these few leave the server: others may hold secrets.
            arguments, names = trigger.kwargs, ("moment", "logical_dates", "filepath")
            found["trigger"] |= {name: arguments.get(name) for name in names}
    return found


def _load(session: Session, dag_id: str) -> Json:
    """What competes for Airflow's limits."""
    holders = session.scalars(select(TaskInstance).where(TaskInstance.state.in_(HOLDING))).all()
    versions = {(one.dag_id, one.dag_version_id) for one in holders}
    dags = {version: stored_version(session, its_dag, version)[1] for its_dag, version in versions}
    running = select(DagRun.run_id, DagRun.logical_date, DagRun.backfill_id).order_by(DagRun.id)
    return {
        "holders": [_instance(one, dags[one.dag_version_id]) for one in holders],
        "pools": {
            pool.pool: _columns(pool, "slots include_deferred")
            for pool in session.scalars(select(Pool))
        },
        "workers": conf.getint("core", "parallelism"),
        "running": _rows(session, running.filter_by(dag_id=dag_id, state="running")),
    }


def _columns(row: object, names: str) -> Json:
    return {name: getattr(row, name) for name in names.split()}


def _rows(session: Session, query: Any) -> list[Json]:
    return [row._asdict() for row in session.execute(query)]
