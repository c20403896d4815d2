"""Airflow's state as plain records. `lab/server/plugin/snapshots/` sends them."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

FINISHED = ("success", "failed", "skipped", "upstream_failed", "removed")


@dataclass(frozen=True)
class Dag:
    dag_id: str
    file: str  # relative to the DAG folder
    max_active_tasks: int = 16
    max_active_runs: int | None = 16
    paused: bool = False
    stale: bool = False  # the last parse of its file did not find it
    schedule: str = ""  # empty if it runs only when triggered
    zone: str | int = "UTC"  # a name, or an offset in seconds
    periodic: bool = False
    catchup: bool = False
    start_date: datetime | None = None
    end_date: datetime | None = None
    next_date: datetime | None = None  # the logical date of its next scheduled run
    next_run_after: datetime | None = None
    asset_condition: dict[str, Any] | None = None
    run_timeout: timedelta | None = None
    fail_fast: bool = False
    callbacks: tuple[str, ...] = ()  # such as "on_failure_callback"
    params: tuple[str, ...] = ()


@dataclass(frozen=True)
class Definition:
    """A task, as one version of its DAG defines it."""

    upstream: tuple[str, ...] = ()
    trigger_rule: str = "all_success"
    pool: str = "default_pool"
    decides_run: bool = True  # false for a teardown, unless it has `on_failure_fail_dagrun`
    mapped_over: tuple[str, ...] | None = None  # the tasks that give its items; None if unmapped
    in_mapped_group: bool = False
    max_active_tis_per_dag: int | None = None
    max_active_tis_per_dagrun: int | None = None
    execution_timeout: timedelta | None = None
    start_date: datetime | None = None
    end_date: datetime | None = None
    callbacks: tuple[str, ...] = ()
    templates: dict[str, str] = field(default_factory=dict)  # unrendered; empty without braces
    has_outlets: bool = False


@dataclass(frozen=True)
class Backfill:
    id: int
    max_active_runs: int
    is_paused: bool = False
    completed_at: datetime | None = None


@dataclass(frozen=True)
class MissedDeadline:
    """A deadline alert whose time has passed, and how far its callback has got."""

    state: str  # "success" or "failed" once it has ended
    is_async: bool
    error: str = ""


@dataclass(frozen=True)
class Run:
    run_id: str = ""  # empty if the run is due, and the scheduler has yet to create it
    state: str = ""
    run_type: str = ""
    logical_date: datetime | None = None
    run_after: datetime | None = None
    queued_at: datetime | None = None  # also when it was last cleared
    start_date: datetime | None = None
    end_date: datetime | None = None
    data_interval_start: datetime | None = None
    data_interval_end: datetime | None = None
    conf_keys: tuple[str, ...] = ()
    previous_run_id: str | None = None  # set where `depends_on_past` holds a task back
    backfill: Backfill | None = None
    missed_deadlines: tuple[MissedDeadline, ...] = ()


@dataclass(frozen=True)
class Trigger:
    """What a deferred task waits for."""

    name: str
    moment: datetime | None = None
    logical_dates: tuple[datetime, ...] | None = None
    filepath: str | None = None


@dataclass(frozen=True)
class Task:
    """A task instance."""

    dag_id: str
    run_id: str
    task_id: str
    map_index: int = -1
    state: str | None = None
    try_number: int = 0
    operator: str = ""
    is_sensor: bool = False
    pool: str = "default_pool"
    pool_slots: int = 1
    start_date: datetime | None = None
    end_date: datetime | None = None
    rendered: dict[str, Any] = field(default_factory=dict)
    held_by_past: bool = False  # it would start now, but for `depends_on_past`
    trigger: Trigger | None = None
    question: str | None = None  # what a person has yet to answer
    gives_up_at: datetime | None = None  # on its trigger or its question

    @property
    def name(self) -> str:
        return f"{self.task_id}[{self.map_index}]" if self.map_index >= 0 else self.task_id


@dataclass(frozen=True)
class XCom:
    task_id: str
    key: str
    timestamp: datetime


@dataclass(frozen=True)
class Choice:
    """What a branch followed, or what a short circuit skipped."""

    task_id: str
    followed: tuple[str, ...] | None = None
    skipped: tuple[str, ...] = ()


@dataclass(frozen=True)
class Event:
    """A line of Airflow's audit log."""

    event: str
    time: datetime
    task_id: str | None = None
    map_index: int | None = None
    try_number: int | None = None
    extra: str | None = None  # the JSON of a request that set a state, or the size of a log limit


@dataclass(frozen=True)
class Pool:
    slots: int  # -1 means no limit
    include_deferred: bool = False


@dataclass(frozen=True)
class ActiveRun:
    run_id: str
    logical_date: datetime | None = None
    backfill_id: int | None = None


@dataclass(frozen=True)
class Load:
    """What competes for Airflow's limits."""

    holders: tuple[Task, ...] = ()  # the tasks under way, of every DAG
    pools: dict[str, Pool] = field(default_factory=dict)
    workers: int = 0
    running: tuple[ActiveRun, ...] = ()  # of this DAG


@dataclass(frozen=True)
class Target:
    """The run that an ExternalTaskSensor looks for."""

    dag_id: str
    date: datetime
    exists: bool = True  # the DAG
    names: tuple[str, ...] = ()  # of its tasks and groups or, if it does not exist, of all DAGs
    paused: bool = False
    run_id: str | None = None
    scheduled: bool = False  # its schedule has yet to reach this date, and will
    may_be_triggered: bool = False  # some run has a TriggerDagRunOperator to come
    nearest: datetime | None = None


@dataclass(frozen=True)
class Producer:
    dag_id: str
    task_id: str
    paused: bool = False


@dataclass(frozen=True)
class Asset:
    name: str
    uri: str
    producers: tuple[Producer, ...] = ()
    consumers: tuple[str, ...] = ()
    paused_consumers: tuple[str, ...] = ()
    has_other_source: bool = False  # an alias or a watcher
    ever_updated: bool = False
    queued: bool = False  # updated since the last run that it started of the DAG in question


@dataclass(frozen=True)
class Schedule:
    """What decides whether a DAG gets runs."""

    runs: dict[str, int] = field(default_factory=dict)  # how many it has had, by type
    paused_by_failures: bool = False
    warnings: dict[str, str] = field(default_factory=dict)  # Airflow's own, by type
    assets: tuple[Asset, ...] = ()  # of every DAG
