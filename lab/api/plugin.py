"""The calls that the lab's plugin adds to the lab's own Airflow, in `lab/server/plugin/`."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from lab.api.models import (
    Dag,
    DagVersion,
    Json,
    MissedDeadline,
    PlannedRun,
    PoolSize,
    RunKey,
    Time,
    Trigger,
    parse,
)
from lab.api.transport import Transport

Count = tuple[int, bool]  # a number of runs, and whether it is exact: a huge one is estimated


@dataclass(frozen=True, kw_only=True)
class ParseRecord:
    """The last time that the DAG processor read a file, and what came of it."""

    name: str  # the file's path from the DAG folder
    started: float  # by Airflow's clock
    inputs: dict[str, str]  # a digest of the file, and of each module and template that it read
    dag_ids: list[str]
    error: str | None  # the import error's stack trace
    changed_lookups: list[str]  # the Variables and connections that it read, and that differ now


@dataclass(frozen=True, kw_only=True)
class ParsedDag:
    dag: Dag
    parse: ParseRecord | None
    has_dependencies: bool  # it triggers or senses another DAG, or has an asset
    is_schedule_held: bool
    next_run_after: Time | None  # once it is unpaused, and its schedule no longer held
    now: Time


@dataclass(frozen=True, kw_only=True)
class Pause:
    """What a task that has given up its worker waits for."""

    trigger: Trigger | None
    gives_up_at: Time | None


@dataclass(frozen=True, kw_only=True)
class RunTimers:
    deadline_references: tuple[str, ...]  # the names of their classes
    missed_deadlines: tuple[MissedDeadline, ...]
    deadlines_to_come: tuple[Time, ...]
    pauses: dict[str, Pause]  # by the task instance's id


@dataclass(frozen=True, kw_only=True)
class Capacity:
    workers: int
    former_pool_sizes: dict[str, tuple[PoolSize, ...]]  # since some time, the oldest first


class Plugin:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def request_parse(self, names: list[str]) -> float:
        """Returns a time after which a parse of each file will have started."""
        return float(self._post("parse", {"files": names}))

    def parses(self, name: str | None, after: float) -> list[ParseRecord]:
        """Of one file or all. With `after`, Airflow waits a moment for one that started since."""
        return [parse(ParseRecord, row) for row in self._get("parses", file=name, after=after)]

    def parsed_dag(self, dag_id: str) -> ParsedDag | None:
        reply = self._get("dag", dag_id=dag_id)
        return parse(ParsedDag, reply) if reply else None

    def files(self) -> list[str]:
        """Those that Airflow's own search finds."""
        return list(self._get("files"))

    def plugin_errors(self) -> dict[str, str]:
        """A traceback for each plugin that failed to load."""
        return dict(self._get("plugin-errors"))

    def callback_pending(self, dag_id: str, run_id: str) -> bool:
        """Whether the DAG processor has yet to finish a callback of this run."""
        return bool(self._get("callback-pending", dag_id=dag_id, run_id=run_id))

    def dag_version(self, dag_id: str, number: int | None) -> DagVersion:
        return parse(DagVersion, self._get("dag-version", dag_id=dag_id, number=number))

    def run_timers(self, dag_id: str, run_id: str) -> RunTimers:
        return parse(RunTimers, self._get("run-timers", dag_id=dag_id, run_id=run_id))

    def capacity(self, since: datetime) -> Capacity:
        return parse(Capacity, self._get("capacity", since=since))

    def unfinished_runs(self, dag_id: str) -> list[RunKey]:
        return [parse(RunKey, row) for row in self._get("unfinished", dag_id=dag_id)]

    def next_runs(self, dag_id: str, start: datetime | None, most: int) -> list[PlannedRun]:
        rows = self._get("next-runs", dag_id=dag_id, start=start, most=most)
        return [parse(PlannedRun, row) for row in rows]

    def is_on_schedule(self, dag_id: str, date: datetime) -> bool:
        return bool(self._get("on-schedule", dag_id=dag_id, date=date))

    def count_dates(self, dag_id: str, start: datetime, end: datetime) -> Count:
        number, is_exact = self._get("backfill-count", dag_id=dag_id, start=start, end=end)
        return number, is_exact

    def count_catchup(self, dag_id: str) -> Count:
        number, is_exact = self._get("catchup-count", dag_id=dag_id)
        return number, is_exact

    def unpause_and_hold(self, dag_id: str) -> None:
        """Unpause a DAG without starting its schedule."""
        self._post("unpause-and-hold", {"dag_id": dag_id})

    def delete_partitions(self, dag_id: str) -> None:
        """Delete the asset events that a DAG has collected for its partitions."""
        self._post("delete-partitions", {"dag_id": dag_id})

    def close_backfills(self) -> None:
        """Mark finished backfills complete now. Airflow's scheduler does that every 30 s."""
        self._post("close-backfills")

    def _get(self, call: str, **query: Any) -> Any:
        return self._transport.request("GET", f"/lab/{call}", query=query)

    def _post(self, call: str, body: Json | None = None) -> Any:
        return self._transport.request("POST", f"/lab/{call}", body=body)
