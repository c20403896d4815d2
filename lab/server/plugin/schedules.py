"""Calls about a DAG's schedule and its backfills."""

from datetime import UTC, datetime
from typing import Annotated, Any

import pendulum
from airflow.models.backfill import Backfill
from airflow.models.dag import DagModel
from airflow.models.dagrun import DagRun
from fastapi import APIRouter, Body
from sqlalchemy import exists, update

from lab.server.compat import models
from lab.server.database import schedule_hold, tables
from lab.server.plugin import run_counts
from lab.server.plugin.dag_versions import stored_version
from lab.server.plugin.runs import UNFINISHED
from lab.server.plugin.session import Database, Json

router = APIRouter()


@router.get("/on-schedule")
def on_schedule(session: Database, dag_id: str, date: datetime) -> bool:
    """Whether the timetable has this logical date. Airflow lists only dates that are past."""
    dag = stored_version(session, dag_id).dag
    return any(True for _ in dag.iter_dagrun_infos_between(date, date))


@router.get("/next-runs")
def next_runs(
    session: Database, dag_id: str, most: int, start: datetime | None = None
) -> list[Json]:
    """The runs that the timetable gives from a date, or from the scheduler's next run.

    Each has the fields with which Airflow's API describes a DAG's next run.
    """
    dag, model = stored_version(session, dag_id).dag, session.get(DagModel, dag_id)
    limits = models.time_restriction(dag)

    def first_from(moment: datetime) -> Any:
        earliest = max(filter(None, [pendulum.instance(moment), limits.earliest]))
        return models.next_run(
            dag.timetable, None, limits._replace(earliest=earliest, catchup=True)
        )

    run = None
    if start:
        run = first_from(start)
    elif model:
        # Some timetables count from a run's logical date, and others from when it is due.
        tables.create()
        due = schedule_hold.next_run_if_released(session.connection(), model)
        moments = filter(None, [model.next_dagrun, model.next_dagrun_data_interval_end, due])
        candidates = filter(None, map(first_from, moments))
        run = next((each for each in candidates if each.logical_date == model.next_dagrun), None)
    runs: list[Any] = []
    while run and len(runs) < most:
        runs.append(run)
        # Without catchup, a timetable passes over the dates that lie between its last run and now.
        rest = limits._replace(catchup=True) if start else limits
        run = models.next_run(dag.timetable, run, rest) if dag.timetable.periodic else None
    return [
        {
            "next_dagrun_run_after": run.run_after,
            "next_dagrun_logical_date": run.logical_date,
            "next_dagrun_data_interval_start": run.data_interval and run.data_interval.start,
            "next_dagrun_data_interval_end": run.data_interval and run.data_interval.end,
            "partition_key": getattr(run, "partition_key", None),  # from 3.2
        }
        for run in runs
    ]


@router.get("/backfill-count")
def backfill_count(
    session: Database, dag_id: str, start: datetime, end: datetime
) -> run_counts.Count:
    return run_counts.of_backfill(stored_version(session, dag_id).dag, start, end)


@router.get("/catchup-count")
def catchup_count(session: Database, dag_id: str) -> run_counts.Count:
    """The runs that unpausing would catch up on."""
    tables.create()
    model, database = session.get(DagModel, dag_id), session.connection()
    if not (model and models.may_be_periodic(model)):
        return 0, True
    if not (model.is_paused or schedule_hold.is_held(database, dag_id)):
        return 0, True
    session.expunge(model)  # so that this change is never stored
    model.next_dagrun_create_after = schedule_hold.next_run_if_released(database, model)
    return run_counts.of_catchup(session, stored_version(session, dag_id).dag, model)


@router.post("/unpause-and-hold")
def unpause_and_hold(session: Database, dag_id: Annotated[str, Body(embed=True)]) -> None:
    """Unpause a DAG without starting its schedule."""
    tables.create()
    schedule_hold.unpause_and_hold(session.connection(), dag_id)


@router.post("/close-backfills")
def close_backfills(session: Database) -> None:
    """Mark finished backfills complete, as the scheduler does every 30 s.

    Until then Airflow refuses another backfill of the DAG. Cancelling would free the DAG too,
    but leaves the backfill paused for good, so that a run of it that is cleared never starts.
    """
    has_dates = Backfill.backfill_dag_run_associations.any()
    has_work = exists().where(DagRun.backfill_id == Backfill.id, DagRun.state.in_(UNFINISHED))
    finished = update(Backfill).where(Backfill.completed_at.is_(None), has_dates, ~has_work)
    session.connection().execute(finished.values(completed_at=datetime.now(UTC)))
