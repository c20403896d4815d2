"""What Airflow says of its DAGs and runs, as typed records. This module makes no request.

A field has a default only if some supported Airflow leaves it out, and its comment says which.
Any other field that a reply lacks is an error. A fact that an Airflow cannot give is None.
"""

# With this, pydantic is imported at the first reply, which a quick command never needs.
from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Annotated, Any, TypeVar, cast
from zoneinfo import ZoneInfo

from pydantic_core import ValidationError, core_schema

from lab.api.dates import ServerTime
from lab.errors import LabFault

Json = dict[str, Any]
Model = TypeVar("Model")
Edges = tuple[tuple[str, str], ...]

UNFINISHED = ("queued", "running")  # of a run
FINISHED = ("success", "failed", "skipped", "upstream_failed", "removed")  # of a task or a run
TEARDOWN_RULE = "all_done_setup_success"  # Airflow gives it to every teardown


@dataclass(frozen=True)
class _Converted:
    """Tells pydantic to pass a field's value through a function."""

    convert: Callable[[Any], object]

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.no_info_after_validator_function(self.convert, handler(source))


Time = Annotated[datetime, _Converted(ServerTime.of)]


def _from(key: str) -> Any:
    """The field's name in Airflow's reply."""
    from pydantic import Field

    return Field(validation_alias=key)


@dataclass(frozen=True, kw_only=True)
class Dag:
    """What the scheduler knows of a DAG now."""

    dag_id: str
    bundle: Annotated[str | None, _from("bundle_name")]
    file: Annotated[str | None, _from("relative_fileloc")]  # within its bundle
    location: Annotated[str, _from("fileloc")]  # on the DAG processor's machine
    paused: Annotated[bool, _from("is_paused")]
    stale: Annotated[bool, _from("is_stale")]  # the last parse of its file did not find it
    has_import_errors: bool
    timetable_summary: str | None
    max_active_tasks: int
    max_active_runs: int | None
    next_date: Annotated[Time | None, _from("next_dagrun_logical_date")]
    next_run_after: Annotated[Time | None, _from("next_dagrun_run_after")]


@dataclass(frozen=True, kw_only=True)
class Definition:
    """A task, as one version of its DAG defines it."""

    operator: str = ""
    upstream: tuple[str, ...] = ()
    # Without the lab's plugin, Airflow gives these only for a DAG's newest version.
    trigger_rule: str | None = None
    pool: str | None = None
    depends_on_past: bool | None = None
    retry_delay: timedelta | None = None  # also None for a task with no retries
    execution_timeout: timedelta | None = None
    start_date: Time | None = None
    end_date: Time | None = None
    template_fields: tuple[str, ...] | None = None
    mapped_over: tuple[str, ...] | None = None  # the tasks that give its items; None if unmapped
    decides_run: bool | None = None  # false for a teardown without `on_failure_fail_dagrun`
    # Only the lab's plugin gives these.
    is_sensor: bool | None = None
    max_active_tis_per_dag: int | None = None
    max_active_tis_per_dagrun: int | None = None
    callbacks: tuple[str, ...] | None = None  # such as "on_failure_callback"
    templates: dict[str, str] | None = None  # unrendered, by field; empty without braces
    has_outlets: bool | None = None


@dataclass(frozen=True, kw_only=True)
class DagVersion:
    """A DAG as one version of its code defines it."""

    number: int | None
    tasks: dict[str, Definition]
    zone: str | int | None  # a name, or an offset in seconds
    schedule: str  # empty if it runs only when it is triggered
    description: str  # Airflow's words for the schedule, which a timedelta lacks
    periodic: bool
    partitioned: bool  # its runs have a partition in place of a logical date
    catchup: bool
    asset_condition: Json | None
    start_date: Time | None
    end_date: Time | None
    run_timeout: timedelta | None
    params: tuple[str, ...]
    max_active_tasks: int
    max_active_runs: int | None
    # Only the lab's plugin gives these.
    fail_fast: bool | None
    callbacks: tuple[str, ...] | None
    groups: tuple[str, ...] | None

    @property
    def on_the_clock(self) -> bool:
        """A cron schedule. A timedelta counts from wherever a backfill starts."""
        return bool(self.description)

    @property
    def is_asset_gated(self) -> bool:
        """With `AssetAndTimeSchedule`, a run that is due also waits for its assets."""
        return self.schedule.startswith("Asset and ")

    @property
    def edges(self) -> Edges:
        return tuple(sorted((a, b) for b, task in self.tasks.items() for a in task.upstream))

    @property
    def time_zone(self) -> tzinfo | None:
        if self.zone is None:
            return None
        if isinstance(self.zone, int):
            return timezone(timedelta(seconds=self.zone))
        return ZoneInfo(self.zone)


@dataclass(frozen=True, kw_only=True)
class PlannedRun:
    """A run that a DAG's timetable calls for."""

    run_after: Annotated[Time, _from("next_dagrun_run_after")]
    logical_date: Annotated[Time | None, _from("next_dagrun_logical_date")]
    start: Annotated[Time | None, _from("next_dagrun_data_interval_start")]
    end: Annotated[Time | None, _from("next_dagrun_data_interval_end")]
    partition_key: str | None = None  # only the lab's plugin gives this


@dataclass(frozen=True, kw_only=True)
class VersionNumber:
    number: Annotated[int, _from("version_number")]


@dataclass(frozen=True, kw_only=True)
class RunKey:
    """What names a run, and what a wait needs of it."""

    dag_id: str
    run_id: Annotated[str, _from("dag_run_id")]  # empty for one that is due, and not yet created
    logical_date: Time | None
    partition_key: str | None = None  # from 3.2
    partition_date: Time | None = None  # from 3.3

    @property
    def scheduled_date(self) -> datetime | None:
        """The date that it stands for. A partitioned DAG's runs have no logical date."""
        return self.logical_date or self.partition_date


@dataclass(frozen=True, kw_only=True)
class Run(RunKey):
    state: str
    run_type: str  # "manual", "scheduled", "backfill", "operator_triggered" or "asset_triggered"
    conf: Annotated[Json | None, _Converted(lambda conf: conf or {})]
    run_after: Time
    queued_at: Time | None  # also when it was last cleared
    start_date: Time | None
    end_date: Time | None
    data_interval_start: Time | None
    data_interval_end: Time | None
    dag_versions: tuple[VersionNumber, ...]

    @property
    def began(self) -> datetime:
        """When it was queued, or last cleared."""
        return self.queued_at or self.start_date or self.run_after

    @property
    def version(self) -> int | None:
        """The version of its DAG that it used last. A run with no task has none."""
        return max((version.number for version in self.dag_versions), default=None)

    @property
    def conf_keys(self) -> tuple[str, ...]:
        return tuple(sorted(self.conf or ()))


@dataclass(frozen=True, kw_only=True)
class Iteration:
    loop_id: str
    number: Annotated[int, _from("iteration")]


@dataclass(frozen=True, kw_only=True)
class Trigger:
    """What a deferred task waits for."""

    classpath: str
    # Only the lab's plugin gives these, and only for Airflow's standard triggers.
    moment: Time | None = None
    logical_dates: tuple[Time, ...] | None = None
    filepath: str | None = None

    @property
    def name(self) -> str:
        return self.classpath.rpartition(".")[2]


@dataclass(frozen=True, kw_only=True)
class Task:
    """A task instance."""

    id: str
    dag_id: str
    run_id: Annotated[str, _from("dag_run_id")]
    task_id: str
    map_index: int
    state: str | None  # None until the scheduler has decided anything
    try_number: int  # of the last try that the scheduler has begun; 0 if there is none
    operator_class: Annotated[str | None, _from("operator")]
    operator_name: str | None
    pool: str
    pool_slots: int
    queued_at: Annotated[Time | None, _from("queued_when")]  # the last time
    start_date: Time | None
    end_date: Time | None
    rendered_fields: Json | None  # None in a list from an Airflow before 3.3
    trigger: Trigger | None
    dag_version: VersionNumber | None
    # From 3.4, for a task in a loop.
    loop_iteration: Iteration | None = None
    region_id: str | None = None
    region_index: int | None = None

    @property
    def name(self) -> str:
        """Its id, with its map index and its loop's iteration if it has them: "square[2]#3"."""
        name = f"{self.task_id}[{self.map_index}]" if self.map_index >= 0 else self.task_id
        return f"{name}#{self.iteration}" if self.iteration else name

    @property
    def loop(self) -> str | None:
        return self.loop_iteration.loop_id if self.loop_iteration else None

    @property
    def iteration(self) -> int:
        """Counted from 1. It is 0 outside a loop."""
        return self.loop_iteration.number if self.loop_iteration else 0

    @property
    def operator(self) -> str:
        return self.operator_name or ""

    @property
    def rendered(self) -> Json:
        """Its templated arguments, as they were filled in."""
        return self.rendered_fields or {}


@dataclass(frozen=True, kw_only=True)
class XCom:
    """A stored value's key. The value takes a request of its own."""

    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    key: str
    timestamp: Time
    # From 3.4.
    region_id: str | None = None
    region_index: int | None = None

    def is_of(self, task: Task) -> bool:
        if (self.task_id, self.map_index) != (task.task_id, task.map_index):
            return False
        region = task.region_id, task.region_index
        return not task.iteration or (self.region_id, self.region_index) == region


@dataclass(frozen=True, kw_only=True)
class Question:
    """What a task asks a person."""

    subject: str
    options: tuple[str, ...]
    params: Json
    is_answered: Annotated[bool, _from("response_received")]
    chosen_options: tuple[str, ...] | None


@dataclass(frozen=True, kw_only=True)
class Event:
    """A line of Airflow's audit log."""

    event: str
    time: Annotated[Time, _from("when")]
    dag_id: str | None
    run_id: str | None
    task_id: str | None
    map_index: int | None
    try_number: int | None
    owner: str | None
    extra: str | None  # the JSON of a request, or the size of the lab's log limit
    task_instance_id: str | None = None  # from 3.4

    def is_of(self, task: Task) -> bool:
        if self.task_id != task.task_id or self.map_index not in (None, task.map_index):
            return False
        return not task.iteration or self.task_instance_id in (None, task.id)


@dataclass(frozen=True, kw_only=True)
class Backfill:
    id: int
    from_date: Time
    to_date: Time
    reprocess_behavior: str
    max_active_runs: int
    is_paused: bool
    completed_at: Time | None


@dataclass(frozen=True, kw_only=True)
class Pool:
    name: str
    slots: int  # -1 means no limit
    include_deferred: bool


@dataclass(frozen=True, kw_only=True)
class Variable:
    key: str


@dataclass(frozen=True, kw_only=True)
class PoolSize:
    slots: int  # -1 means no limit
    ended: Time | None  # when the pool was resized or deleted


@dataclass(frozen=True, kw_only=True)
class Connection:
    conn_id: Annotated[str, _from("connection_id")]
    conn_type: str
    description: str | None
    extra: str | None


@dataclass(frozen=True, kw_only=True)
class DagReference:
    dag_id: str


@dataclass(frozen=True, kw_only=True)
class TaskReference(DagReference):
    task_id: str


@dataclass(frozen=True, kw_only=True)
class RunReference(DagReference):
    run_id: str


@dataclass(frozen=True, kw_only=True)
class Asset:
    id: int
    name: str
    uri: str
    producers: Annotated[tuple[TaskReference, ...], _from("producing_tasks")]
    consumers: Annotated[tuple[DagReference, ...], _from("scheduled_dags")]
    aliases: tuple[Json, ...]
    watchers: tuple[Json, ...] | None = None  # from 3.2
    last_event: Annotated[Json | None, _from("last_asset_event")]


@dataclass(frozen=True, kw_only=True)
class AssetEvent:
    asset_id: int
    task_id: Annotated[str, _from("source_task_id")]
    map_index: Annotated[int, _from("source_map_index")]
    timestamp: Time
    created_runs: Annotated[tuple[RunReference, ...], _from("created_dagruns")]
    partition_key: str | None = None  # from 3.2


@dataclass(frozen=True, kw_only=True)
class EventKey:
    partition_key: str | None = None  # from 3.2


@dataclass(frozen=True, kw_only=True)
class PartitionInput:
    """What a pending partition needs of one asset. A rollup needs several keys."""

    asset_id: int | None  # None, as is the name, if the login may not see the asset
    name: Annotated[str | None, _from("asset_name")]
    received: bool
    received_keys: tuple[str, ...]
    required_keys: tuple[str, ...]
    is_rollup: bool


@dataclass(frozen=True, kw_only=True)
class PendingPartition:
    """A partition for which a DAG has had an asset event, and has no run yet."""

    partition_key: str
    assets: tuple[PartitionInput, ...]


@dataclass(frozen=True, kw_only=True)
class QueuedEvent:
    """An update of an asset that no run of a DAG has used yet."""

    dag_id: str
    asset_id: int


@dataclass(frozen=True, kw_only=True)
class ImportFailure:
    file: Annotated[str, _from("filename")]
    bundle: Annotated[str | None, _from("bundle_name")]
    stack_trace: str


@dataclass(frozen=True, kw_only=True)
class MissedDeadline:
    """A deadline alert whose time has passed, and how far its callback has got."""

    id: str  # of its callback
    state: str  # "success" or "failed" once it has ended
    is_async: bool
    error: str


@dataclass(frozen=True)
class Child:
    """A run that another run started."""

    dag_id: str
    run_id: str
    cause: str  # the id of the parent's task


def parse(model: type[Model], reply: object) -> Model:
    try:
        return cast(Model, _adapter(cast(type, model)).validate_python(reply))
    except ValidationError as error:
        # Not pydantic's own text, which quotes the reply, secrets included.
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5]]
        raise LabFault(
            f"Airflow's description of a {model.__name__} is not in a form that the lab knows.",
            evidence="\n".join(problems),
            next_step="The lab knows Airflow 3.1 to 3.4. For a later one, upgrade the lab.",
        ) from None


@functools.cache
def _adapter(model: type) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(model)
