"""Every change of state that tasks went through in a span of time, for a timeline.

A task instance keeps only its last start and end. Airflow's audit log has each poke and deferral.
"""

import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator
from datetime import UTC, datetime

from airflow.configuration import conf
from airflow.models.dagrun import DagRun
from airflow.models.log import Log
from airflow.models.taskinstance import TaskInstance
from airflow.utils.state import TaskInstanceState
from fastapi import APIRouter, FastAPI
from sqlalchemy import or_, select

from lab.server.plugin.snapshots import pool_sizes
from lab.server.plugin.snapshots.dags import Database, Json, stored_version


@contextlib.asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[None]:
    pool_sizes.start_recording()
    yield


router = APIRouter(lifespan=_lifespan)


@router.get("/history")
def history(session: Database, since: datetime, until: datetime | None = None) -> Json:
    """The runs of every DAG that were under way then, since any of them can fill a pool."""
    now = datetime.now(UTC)
    under_way = (
        or_(DagRun.end_date.is_(None), DagRun.end_date >= since),
        or_(DagRun.queued_at.is_(None), DagRun.queued_at <= (until or now)),
    )
    same_run = (Log.dag_id == DagRun.dag_id) & (Log.run_id == DagRun.run_id)
    logged = select(Log).join(DagRun, same_run).where(*under_way).order_by(Log.id)
    changes = defaultdict(list)
    for log in session.scalars(logged.where(Log.event.in_(list(TaskInstanceState)))):
        changes[log.dag_id, log.run_id, log.task_id, log.map_index].append((log.event, log.dttm))
    tasks = defaultdict(list)
    for one in session.scalars(select(TaskInstance).join(TaskInstance.dag_run).where(*under_way)):
        tasks[one.dag_id, one.run_id].append(one)

    def describe(run: DagRun) -> Json:
        own = tasks[run.dag_id, run.run_id]
        version = own[0].dag_version_id if own else None
        dag = stored_version(session, run.dag_id, version)[1]
        return {
            "dag_id": run.dag_id,
            "run_id": run.run_id,
            "logical_date": run.logical_date,
            "queued_at": run.queued_at,
            "started_at": run.start_date,
            "ended_at": run.end_date,
            "backfill_id": run.backfill_id,
            "max_active_runs": (run.backfill or dag).max_active_runs,
            "max_active_tasks": dag.max_active_tasks,
            "tasks": [
                {
                    "task_id": one.task_id,
                    "map_index": one.map_index,
                    "state": one.state,
                    "pool": one.pool,
                    "pool_slots": one.pool_slots,
                    "queued_at": one.queued_dttm,
                    "ended_at": one.end_date,
                    "changes": changes[one.dag_id, one.run_id, one.task_id, one.map_index],
                    "is_sensor": hasattr(task := dag.task_dict.get(one.task_id), "reschedule"),
                    "depends_on_past": bool(task and task.depends_on_past),
                    "max_active_tis_per_dag": task and task.max_active_tis_per_dag,
                    "max_active_tis_per_dagrun": task and task.max_active_tis_per_dagrun,
                }
                for one in own
            ],
        }

    return {
        "now": now,
        "workers": conf.getint("core", "parallelism"),
        "pools": pool_sizes.since(session, since),
        "runs": [describe(run) for run in session.scalars(select(DagRun).where(*under_way))],
    }
