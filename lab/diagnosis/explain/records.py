"""The parts of `Facts` that are worked out from several of Airflow's replies."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum

from lab.api import models
from lab.api.models import PendingPartition, PlannedRun, Pool, Run


class Gap(Enum):
    """A check that could not be made, because an Airflow did not give the facts for it."""

    RECORDED = "what each task asked for and returned as it ran, such as a pull that found nothing"
    TEMPLATES = "templates as they were before rendering"
    DAG_CALLBACKS = "errors in the DAG's own callbacks and deadline alerts"
    WORKERS = "free workers, and each task's own concurrency limits"
    TRIGGERS = "what a deferred task waits for"
    OLD_VERSION = "the trigger rules and settings of the older DAG version that this run used"
    TIME_ZONE = "the DAG's time zone, so times are in UTC"
    CHILDREN = "the runs that this run started"
    EVENTS = "the audit log, which shows marked and lost tasks"
    LOAD = "what fills the pools and the other limits"
    LOGS = "the logs of some tasks"
    PAST_DATES = "the dates that were due and have no run"
    SCHEDULE = "the DAG's assets and warnings"
    SOURCE = "the DAG's code"
    XCOMS = "the run's XComs"


@dataclass(frozen=True, kw_only=True)
class Task(models.Task):
    """A task instance, with what it waits for."""

    is_sensor: bool = False
    stub: str | None = None  # what the stub does that ran its last try, or will run its next
    held_by_past: bool = False  # it would start now, but for `depends_on_past`
    question: str | None = None  # what a person has yet to answer
    gives_up_at: datetime | None = None  # on its trigger or its question


@dataclass(frozen=True)
class Choice:
    """What a branch followed, or what a short circuit skipped."""

    task_id: str
    followed: tuple[str, ...] | None = None
    skipped: tuple[str, ...] = ()


@dataclass(frozen=True)
class Post:
    """A message that a run posted to the Slack inbox."""

    channel: str
    text: str
    time: float


@dataclass(frozen=True)
class Load:
    """What competes for Airflow's limits. It is fetched only where something waits for one."""

    holders: tuple[Task, ...] = ()  # the tasks under way, of every DAG
    pools: dict[str, Pool] | None = None
    workers: int | None = None
    running: tuple[Run, ...] = ()  # of this DAG


@dataclass(frozen=True)
class Target:
    """The run that an ExternalTaskSensor looks for."""

    dag_id: str
    date: datetime
    exists: bool = True  # the DAG
    names: tuple[str, ...] = ()  # of its tasks and groups or, if it does not exist, of all DAGs
    knows_groups: bool = True
    paused: bool = False
    run_id: str | None = None
    scheduled: bool = False  # its schedule has yet to reach this date, and may
    may_be_triggered: bool = False  # some run has a TriggerDagRunOperator to come
    nearest: datetime | None = None


@dataclass(frozen=True)
class Producer:
    dag_id: str
    task_id: str
    paused: bool = False


@dataclass(frozen=True)
class AssetLinks:
    """An asset, with the DAGs on both sides of it."""

    name: str
    uri: str
    producers: tuple[Producer, ...] = ()
    consumers: tuple[str, ...] = ()
    paused_consumers: tuple[str, ...] = ()
    has_other_source: bool = False  # an alias or a watcher
    ever_updated: bool = False
    # Whether its last event has a partition key. Known if the DAG in question is scheduled on it.
    is_partitioned: bool | None = None
    queued: bool = False  # updated since the last run that it started of the DAG in question


@dataclass(frozen=True)
class Schedule:
    """What decides whether a DAG gets runs."""

    runs: dict[str, int] = field(default_factory=dict)  # how many it has had, by type
    paused_by_failures: bool = False
    warnings: dict[str, str] = field(default_factory=dict)  # Airflow's own, by type
    assets: tuple[AssetLinks, ...] = ()  # of every DAG, if this one has any
    pending_partitions: tuple[PendingPartition, ...] = ()  # the few that are nearest to a run
    next_runs: tuple[PlannedRun, ...] = ()
    dates_without_run: tuple[datetime, ...] = ()  # among the latest that were due
    has_earlier_dates: bool = False  # than those that were looked at
