"""The few calls that the lab needs and Airflow's REST API lacks. All need a login."""

import contextlib
import time
from datetime import UTC, datetime
from typing import Annotated, Any

from airflow.api_fastapi.core_api.security import requires_authenticated
from airflow.models.asset import AssetEvent
from airflow.models.backfill import Backfill, BackfillDagRun
from airflow.models.dag import DagModel
from airflow.models.dagbag import DagPriorityParsingRequest
from airflow.models.dagrun import DagRun
from airflow.models.serialized_dag import SerializedDagModel
from airflow.models.taskinstance import TaskInstance
from airflow.utils.session import create_session
from fastapi import Body, Depends, FastAPI, HTTPException
from sqlalchemy import case, exists, func, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from lab.server import compat
from lab.server.database import schedule_hold, tables
from lab.server.parsing import bundles, callbacks, lookups, wakeup
from lab.server.plugin import project_files, run_counts
from lab.server.plugin.snapshots.dags import UNFINISHED

PARSE_WAIT, PARSE_POLL = 1, 0.02  # seconds. SQLite has no signal for another process's write.
MAX_RESCHEDULED = 5
DAG_COLUMNS = (
    "is_stale",
    "is_paused",
    "timetable_summary",
    "timetable_description",
    "timetable_periodic",
    "timetable_partitioned",
)

app = FastAPI(openapi_url=None, dependencies=[Depends(requires_authenticated())])
app.include_router(project_files.router)


@app.post("/parse")
def parse(files: Annotated[list[str], Body(embed=True)]) -> float:
    """Parse files next. Returns a time after which a parse of each will have started.

    Airflow's own `parseDagFile` only takes a file that already holds a DAG.
    """
    asked = time.time()
    for file in files:
        # A request's id is a hash of its file, so the only conflict is with the same request.
        with contextlib.suppress(IntegrityError), create_session() as session:
            session.add(DagPriorityParsingRequest(*bundles.locate(file)))
    wakeup.send()
    return asked


@app.get("/parses")
def parses(file: str | None = None, after: float = 0) -> list[dict[str, Any]]:
    """The last parse of a file, or of every file, if it started after some time.

    With a time, it waits a moment for one: a look costs far less here than in a request.
    """
    tables.create()
    query = select(tables.parses).where(tables.parses.c.started >= after)
    query = query.filter_by(file=file) if file else query

    deadline = time.monotonic() + (PARSE_WAIT if after else 0)
    while True:
        with create_session() as session:
            rows = session.execute(query).all()
            if rows or time.monotonic() >= deadline:
                changed = lookups.changed(session, file)
                return [r._asdict() | {"changed_lookups": changed.get(r.file, [])} for r in rows]
        time.sleep(PARSE_POLL)


@app.get("/dag")
def dag(dag_id: str) -> dict[str, Any] | None:
    """A DAG as it is stored, and its file's last parse, in one call that loads no DAG."""
    tables.create()
    name = tables.parses.c.file
    prefixes = {bundle: bundles.name_of(bundle, "") for bundle in bundles.folders()}
    prefix = case(prefixes, value=DagModel.bundle_name, else_="")
    fileloc = prefix.concat(DagModel.relative_fileloc)
    # Of a DAG in an archive, it is the archive that is parsed.
    parsed = (fileloc == name) | (func.substr(fileloc, 1, func.length(name) + 1) == name + "/")
    query = select(DagModel, tables.parses).outerjoin(tables.parses, parsed)
    with create_session() as session:
        row = session.execute(query.where(DagModel.dag_id == dag_id)).first()
        if row is None or (stored := SerializedDagModel.get(dag_id, session=session)) is None:
            return None
        parse = row._asdict()
        model, data = parse.pop("DagModel"), stored.data or {}
        if file := parse["file"]:
            parse["changed_lookups"] = lookups.changed(session, file).get(file, [])
        return {column: getattr(model, column) for column in DAG_COLUMNS} | {
            "file": bundles.name_of(model.bundle_name, model.relative_fileloc),
            "catchup": compat.catches_up(data),
            "zone": compat.time_zone(data),
            "has_dependencies": compat.has_dependencies(data),
            "is_schedule_held": schedule_hold.is_held(session.connection(), dag_id),
            "next_run_after": schedule_hold.next_run_if_released(session.connection(), model),
            "next_date": model.next_dagrun,
            "parse": parse if parse["file"] else None,
            "now": datetime.now(UTC),
        }


@app.get("/callback-pending")
def callback_pending(dag_id: str, run_id: str) -> bool:
    tables.create()
    with create_session() as session:
        run = session.scalar(select(DagRun).filter_by(dag_id=dag_id, run_id=run_id))
        return run is not None and callbacks.is_pending(session, run)


@app.get("/catchup-count")
def catchup_count(dag_id: str) -> run_counts.Count:
    """The runs that unpausing would catch up on."""
    tables.create()
    with create_session() as session:
        model, database = session.get(DagModel, dag_id), session.connection()
        if not (model and model.timetable_periodic):
            return 0, True
        if not (model.is_paused or schedule_hold.is_held(database, dag_id)):
            return 0, True
        session.expunge(model)  # so that this change is never stored
        model.next_dagrun_create_after = schedule_hold.next_run_if_released(database, model)
        return run_counts.of_catchup(session, _serialized(session, dag_id).dag, model)


@app.post("/unpause-and-hold")
def unpause_and_hold(dag_id: Annotated[str, Body(embed=True)]) -> None:
    """Unpause a DAG without starting its schedule."""
    tables.create()
    with create_session() as session:
        schedule_hold.unpause_and_hold(session.connection(), dag_id)


@app.get("/due")
def due(dag_id: str) -> bool:
    """Whether the scheduler is about to create a run, which is for its own clock to say."""
    with create_session() as session:
        model = session.get(DagModel, dag_id)
        when = model and not model.is_paused and model.next_dagrun_create_after
        return bool(when and when <= datetime.now(UTC))


@app.get("/backfill-count")
def backfill_count(dag_id: str, start: datetime, end: datetime) -> run_counts.Count:
    with create_session() as session:
        return run_counts.of_backfill(_serialized(session, dag_id).dag, start, end)


@app.get("/unfinished")
def unfinished(dag_id: str) -> list[dict[str, Any]]:
    """A DAG's queued and running runs, oldest first.

    Airflow's own list costs so much more that asking it often slows the runs down.
    """
    query = (
        select(DagRun.dag_id, DagRun.run_id.label("dag_run_id"), DagRun.logical_date)
        .add_columns(DagRun.partition_date)
        .where(DagRun.dag_id == dag_id, DagRun.state.in_(UNFINISHED))
        .order_by(func.coalesce(DagRun.logical_date, DagRun.run_after))
    )
    with create_session() as session:
        return [row._asdict() for row in session.execute(query)]


@app.get("/rescheduled")
def rescheduled(dag_id: str, run_id: str) -> list[dict[str, Any]]:
    """The tasks of a run that were put off last. A wait asks every second, as for `unfinished`."""
    query = (
        select(TaskInstance.task_id, TaskInstance.map_index, TaskInstance.try_number)
        .filter_by(dag_id=dag_id, run_id=run_id, state="up_for_reschedule")
        .order_by(TaskInstance.updated_at.desc())
        .limit(MAX_RESCHEDULED)
    )
    with create_session() as session:
        return [row._asdict() for row in session.execute(query)]


@app.get("/zone")
def zone(dag_id: str) -> str | int:
    with create_session() as session:
        return compat.time_zone(_serialized(session, dag_id).data or {})


@app.get("/asset-events")
def asset_events(dag_id: str, run_id: str) -> list[dict[str, Any]]:
    """A run's asset events. Airflow's own list answers 500 while a run that one made is queued."""
    query = select(AssetEvent).filter_by(source_dag_id=dag_id, source_run_id=run_id)
    with create_session() as session:
        return [
            {
                "asset_id": event.asset_id,
                "source_task_id": event.source_task_id,
                "source_map_index": event.source_map_index,
                "timestamp": event.timestamp,
                "created_dagruns": [
                    {"dag_id": run.dag_id, "run_id": run.run_id} for run in event.created_dagruns
                ],
            }
            for event in session.scalars(query.order_by(AssetEvent.timestamp))
        ]


@app.post("/close-backfills")
def close_backfills() -> None:
    """Mark finished backfills complete, as the scheduler does every 30 s.

    Until then Airflow refuses another backfill of the DAG. Cancelling would free the DAG too,
    but leaves the backfill paused for good, so that a run of it that is cleared never starts.
    """
    with create_session() as session:
        has_dates = exists().where(BackfillDagRun.backfill_id == Backfill.id)
        has_work = exists().where(DagRun.backfill_id == Backfill.id, DagRun.state.in_(UNFINISHED))
        session.execute(
            update(Backfill)
            .where(Backfill.completed_at.is_(None), has_dates, ~has_work)
            .values(completed_at=datetime.now(UTC))
        )


def _serialized(session: Session, dag_id: str) -> SerializedDagModel:
    if (stored := SerializedDagModel.get(dag_id, session=session)) is None:
        raise HTTPException(404, f"DAG {dag_id} was not found")
    return stored
