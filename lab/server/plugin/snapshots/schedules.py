"""What decides whether a DAG gets runs."""

from datetime import datetime

from airflow.models.asset import AssetDagRunQueue, AssetEvent, AssetModel
from airflow.models.dag import DagModel
from airflow.models.dagrun import DagRun
from airflow.models.dagwarning import DagWarning
from airflow.models.log import Log
from airflow.models.taskinstance import TaskInstance
from fastapi import APIRouter
from sqlalchemy import func, select
from sqlalchemy.orm import selectinload

from lab.server.plugin.snapshots.dags import UNFINISHED, Database, Json, stored_version

router = APIRouter()


@router.get("/date")
def date_snapshot(session: Database, dag_id: str, date: datetime) -> Json:
    """Whether a DAG has a run for a logical date, or will get one."""
    # First, since the scheduler moves `next_dagrun` past a date as it creates that date's run.
    model = session.get(DagModel, dag_id)
    if model is None or model.is_stale:
        known = session.scalars(select(DagModel.dag_id).where(~DagModel.is_stale)).all()
        return {"dag_id": dag_id, "date": date, "exists": False, "names": known}
    dag = stored_version(session, dag_id)[1]
    dated = select(DagRun.logical_date, DagRun.run_id).filter_by(dag_id=dag_id).limit(1)
    when = DagRun.logical_date
    around = (
        dated.where(when <= date).order_by(when.desc()),
        dated.where(when > date).order_by(when),
    )
    runs = {row.logical_date: row.run_id for query in around for row in session.execute(query)}
    is_held = model.next_dagrun_create_after is None  # see lab.server.database.schedule_hold
    upcoming = not is_held and model.next_dagrun is not None and model.next_dagrun <= date
    triggering = (
        select(TaskInstance.id)
        .join(TaskInstance.dag_run)
        .where(DagRun.state.in_(UNFINISHED), TaskInstance.operator.contains("TriggerDagRun"))
        .where(TaskInstance.end_date.is_(None))
    )
    near = filter(None, [*runs, model.next_dagrun])
    return {
        "dag_id": dag_id,
        "date": date,
        "names": [*dag.task_ids, *filter(None, dag.task_group.get_task_group_dict())],
        "paused": model.is_paused,
        "run_id": runs.get(date),
        "scheduled": upcoming and any(True for _ in dag.iter_dagrun_infos_between(date, date)),
        "may_be_triggered": session.scalar(triggering.limit(1)) is not None,
        "nearest": min(near, key=lambda other: abs(other - date), default=None),
    }


@router.get("/schedule")
def schedule_snapshot(session: Database, dag_id: str) -> Json:
    """What decides whether a DAG gets runs: its past ones, every asset, and Airflow's warnings."""
    runs = select(DagRun.run_type, func.count()).filter_by(dag_id=dag_id).group_by(DagRun.run_type)
    queue = select(AssetDagRunQueue.asset_id).filter_by(target_dag_id=dag_id)
    queued = set(session.scalars(queue))
    updated = set(session.scalars(select(AssetEvent.asset_id).distinct()))
    dags = {dag.dag_id: dag for dag in session.scalars(select(DagModel).where(~DagModel.is_stale))}
    paused = {dag_id for dag_id, dag in dags.items() if dag.is_paused}
    links = ("producing_tasks", "scheduled_dags", "aliases", "watchers")
    assets = select(AssetModel).options(*(selectinload(getattr(AssetModel, n)) for n in links))
    pauses = select(Log.owner).where(Log.dag_id == dag_id, Log.event.in_(["paused", "patch_dag"]))
    warnings = select(DagWarning.warning_type, DagWarning.message).filter_by(dag_id=dag_id)
    return {
        "runs": dict(session.execute(runs).all()),
        "paused_by_failures": session.scalar(pauses.order_by(Log.id.desc()).limit(1))
        == "scheduler",
        "warnings": dict(session.execute(warnings).all()),
        "assets": [
            {
                "name": asset.name,
                "uri": asset.uri,
                "producers": [
                    {"dag_id": p.dag_id, "task_id": p.task_id, "paused": p.dag_id in paused}
                    for p in asset.producing_tasks
                    if p.dag_id in dags
                ],
                "consumers": sorted(c.dag_id for c in asset.scheduled_dags if c.dag_id in dags),
                "paused_consumers": sorted(paused & {c.dag_id for c in asset.scheduled_dags}),
                "has_other_source": bool(asset.aliases or asset.watchers),
                "ever_updated": asset.id in updated,
                "queued": asset.id in queued,
            }
            for asset in session.scalars(assets.order_by(AssetModel.name))
        ],
    }
