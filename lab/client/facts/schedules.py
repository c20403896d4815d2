"""The facts of what gives a DAG its runs: its schedule and its assets."""

import contextlib
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from lab.api.assets import MAX_ASSETS
from lab.api.client import Api
from lab.api.models import Asset
from lab.client.deployment import Deployment, Remote
from lab.client.facts.gaps import extended, noted
from lab.dagfiles import parsing
from lab.diagnosis.explain import sensors
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.records import AssetLinks, Gap, Producer, Target, Task
from lab.diagnosis.readback import schedule as readback
from lab.errors import Forbidden, NotFound

PAST_DATES = 10
MAX_RUNS = 500  # among which those dates are looked for
MAX_TARGETS = 16
MAX_TRIGGERING = 200
NOT_ENDED = ("none", "scheduled", "queued", "running")


def add(deployment: Deployment, facts: Facts) -> Facts:
    api, dag_id = deployment.api, facts.dag_id
    facts = _changed(facts, runs=api.runs.count_by_type(dag_id))
    facts = extended(
        facts, Gap.SCHEDULE, lambda: _changed(facts, warnings=api.dags.warnings(dag_id))
    )
    if facts.dag.paused:
        facts = extended(facts, Gap.EVENTS, lambda: _with_pauser(api, facts))
    return add_assets(deployment, facts)


def add_preview(deployment: Deployment, facts: Facts, start: datetime | None, most: int) -> Facts:
    api = deployment.api
    version = facts.version
    if not version.schedule:
        return facts
    if start and version.catchup and version.start_date and (period := readback.period(version)):
        start += (version.start_date - start) % period  # a timedelta counts from where it begins
    facts = _changed(facts, next_runs=tuple(api.dags.next_runs(facts.dag_id, start, most)))
    if start or not version.periodic:
        return facts
    return extended(facts, Gap.PAST_DATES, lambda: _with_dates_without_run(api, facts))


def add_assets(deployment: Deployment, facts: Facts) -> Facts:
    return extended(facts, Gap.SCHEDULE, lambda: _with_assets(deployment.api, facts))


def add_targets(deployment: Deployment, facts: Facts, tasks: list[Task]) -> Facts:
    """The runs that the ExternalTaskSensors among these tasks look for."""
    sought = [
        (task.name, str(task.rendered["external_dag_id"]), date)
        for task in tasks
        if task.is_sensor and task.rendered.get("external_dag_id")
        for date in sensors.dates_sought(facts, task)
    ]
    targets = dict(facts.targets)
    for name, dag_id, date in sought[:MAX_TARGETS]:
        with contextlib.suppress(Forbidden):  # another team's DAG
            target = _target(deployment, dag_id, date)
            if target.exists or not _may_come(deployment, dag_id):
                targets[name] = (*targets.get(name, ()), target)
    return replace(facts, targets=targets)


def _may_come(deployment: Deployment, dag_id: str) -> bool:
    """The DAG may be in a file that was saved a moment ago."""
    return not isinstance(deployment, Remote) and parsing.may_define_unread(deployment, dag_id)


def _changed(facts: Facts, **changes: Any) -> Facts:
    return replace(facts, schedule=replace(facts.schedule, **changes))


def _with_dates_without_run(api: Api, facts: Facts) -> Facts:
    """Among the latest dates that were due. Airflow lists those as it would for a backfill."""
    version, now = facts.version, facts.now
    if not (first := version.start_date):
        return facts  # its schedule began when Airflow first read it
    last = min(version.end_date or now, now)
    # A timedelta counts from where the range begins, so that must be one of its own dates.
    # Without catchup it has none in the past: it counts from its first run.
    period, anchor = readback.period(version), facts.dag.next_date
    if not version.on_the_clock and not (period and anchor and version.catchup):
        return facts
    gaps = [b.run_after - a.run_after for a, b in pairwise(facts.schedule.next_runs)]
    span = max(min(gaps, default=timedelta()), timedelta(minutes=5)) * (PAST_DATES + 1)
    while True:
        since = max(first, last - span)
        if period and anchor:
            since += (anchor - since) % period
        due = api.backfills.dates_between(facts.dag_id, since, last)
        if len(due) >= PAST_DATES or last - span <= first:
            break
        span *= 5
    if not (latest := due[-PAST_DATES:]):
        return facts
    by = "partition_date" if version.partitioned else "logical_date"
    around = {f"{by}_gte": latest[0], f"{by}_lte": latest[-1]}
    taken = {run.scheduled_date for run in api.runs.find(facts.dag_id, MAX_RUNS, "-id", **around)}
    return _changed(
        facts,
        dates_without_run=tuple(date for date in latest if date not in taken),
        has_earlier_dates=len(due) > PAST_DATES or last - span > first,
    )


def _with_pauser(api: Api, facts: Facts) -> Facts:
    switches = ("paused", "patch_dag")
    last = api.events.find(1, newest_first=True, dag_id=facts.dag_id, included_events=switches)
    return _changed(facts, paused_by_failures=any(event.owner == "scheduler" for event in last))


def _with_assets(api: Api, facts: Facts) -> Facts:
    """Every DAG's, since a misspelt asset is linked to no other."""
    if not facts.version.asset_condition and not api.assets.find(facts.dag_id):
        return facts
    paused = {dag.dag_id: dag.paused for dag in api.dags.find()}
    queued = {event.asset_id for event in api.assets.queued_for_dag(facts.dag_id)}
    assets = api.assets.find()
    links = tuple(_links(api, facts, each, paused, queued) for each in assets)
    pending = api.assets.pending_partitions(facts.dag_id) if facts.version.partitioned else ()
    facts = _changed(facts, assets=links, pending_partitions=tuple(pending))
    return noted(facts, Gap.SCHEDULE) if len(assets) == MAX_ASSETS else facts


def _links(
    api: Api, facts: Facts, asset: Asset, paused: dict[str, bool], queued: set[int]
) -> AssetLinks:
    """`paused` has every DAG that is not stale, and that the login may see."""
    has_hidden = facts.is_remote and any(task.dag_id not in paused for task in asset.producers)
    may_be_watched = "AssetWatcher" in facts.text if asset.watchers is None else asset.watchers
    consumers = sorted(dag.dag_id for dag in asset.consumers if dag.dag_id in paused)
    ever_updated = bool(asset.last_event and asset.last_event["id"])
    last = api.assets.last_event(asset.id) if ever_updated and facts.dag_id in consumers else None
    return AssetLinks(
        asset.name,
        asset.uri,
        producers=tuple(
            Producer(task.dag_id, task.task_id, paused[task.dag_id])
            for task in asset.producers
            if task.dag_id in paused
        ),
        consumers=tuple(consumers),
        paused_consumers=tuple(dag_id for dag_id in consumers if paused[dag_id]),
        has_other_source=bool(asset.aliases or may_be_watched or has_hidden),
        ever_updated=ever_updated,
        is_partitioned=bool(last.partition_key) if last else None,
        queued=asset.id in queued,
    )


def _target(deployment: Deployment, dag_id: str, date: datetime) -> Target:
    """Whether a DAG has a run for a logical date, or will get one."""
    api = deployment.api
    try:
        # First, since the scheduler moves `next_date` past a date as it creates that date's run.
        dag = api.dags.get(dag_id)
    except NotFound:
        dag = None
    if dag is None or dag.stale:
        return Target(dag_id, date, exists=False, names=tuple(d.dag_id for d in api.dags.find()))
    version = api.dags.version(dag_id)
    around = [
        *api.runs.find(dag_id, 1, "-logical_date", logical_date_lte=date),
        *api.runs.find(dag_id, 1, "logical_date", logical_date_gt=date),
    ]
    run_ids = {run.logical_date: run.run_id for run in around}
    is_held = api.plugin and not dag.next_run_after  # see lab.server.database.schedule_hold
    is_upcoming = bool(not is_held and dag.next_date and dag.next_date <= date)
    # Airflow itself lists only the dates that are past, so without the plugin any date may come.
    is_scheduled = is_upcoming and (not api.plugin or api.plugin.is_on_schedule(dag_id, date))
    near = filter(None, [*run_ids, dag.next_date])
    return Target(
        dag_id,
        date,
        names=(*version.tasks, *(version.groups or ())),
        knows_groups=version.groups is not None,
        paused=dag.paused,
        run_id=run_ids.get(date),
        scheduled=is_scheduled,
        may_be_triggered=date not in run_ids and _has_triggering_task(api),
        nearest=min(near, key=lambda other: abs(other - date), default=None),
    )


def _has_triggering_task(api: Api) -> bool:
    # Airflow 3.1 ignores the pattern.
    pattern = "TriggerDagRun"
    tasks = api.tasks.find(most=MAX_TRIGGERING, state=NOT_ENDED, operator_name_pattern=pattern)
    runs = {(task.dag_id, task.run_id) for task in tasks if pattern in task.operator}
    return len(tasks) == MAX_TRIGGERING or any(api.runs.unfinished(*run) for run in runs)
