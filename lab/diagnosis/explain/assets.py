"""Assets that start no run."""

from collections.abc import Callable, Iterator

from lab.api import asset_conditions
from lab.api.models import Json, PartitionInput
from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.records import AssetLinks
from lab.diagnosis.explain.wording import listed, nearest, redact, were
from lab.diagnosis.topics import Topic

TYPO = 0.85  # how alike two names are, from 0 to 1, when one is a slip for the other
ONE_SPELLING = "Define the `Asset` once, and use it both in `outlets` and in `schedule`."


@finds(Section.DAG, "asset-not-produced", "The DAG needs an asset that nothing produces")
@finds(
    Section.DAG, "asset-producer-paused", "The DAG needs an asset that only a paused DAG produces"
)
def never_updated(facts: Facts) -> Iterator[Diagnosis]:
    """The DAG's schedule needs an asset that nothing will update."""
    if not (condition := facts.version.asset_condition):
        return
    if not _holds(facts, condition, _has_source):
        produced = {asset.name: asset for asset in facts.schedule.assets if asset.producers}
        for asset in _needed(facts, condition):
            if not _has_source(asset):
                meant = produced.get(nearest(asset.name, produced))
                yield Diagnosis(
                    "asset-not-produced",
                    f"{facts.dag_id} waits for the asset {_name(asset)}, which no task produces.",
                    _nearest_produced(meant) if meant else "",
                    ONE_SPELLING,
                    Topic.ASSETS,
                )
    elif not _holds(facts, condition, lambda asset: asset.queued or not _is_paused(asset)):
        asset = next(
            other for other in _needed(facts, condition) if _is_paused(other) and not other.queued
        )
        producer = asset.producers[0].dag_id
        yield Diagnosis(
            "asset-producer-paused",
            f"{facts.dag_id} waits for the asset {_name(asset)}, and {producer}, which produces "
            "it, is paused.",
            "",
            f'Unpause it: `af.dag("{producer}").unpause()`.',
            Topic.ASSETS,
        )


@finds(
    Section.GREEN,
    "asset-not-consumed",
    "No DAG is scheduled on an outlet, and a DAG waits for a similar name",
)
def misspelt_outlet(facts: Facts) -> Iterator[Diagnosis]:
    """Nothing waits for an asset of this DAG, and a DAG waits in vain for one much like it."""
    assets = facts.schedule.assets
    starved = {other.name: other for other in assets if other.consumers and not _has_source(other)}
    for asset in _produced(facts):
        meant = starved.get(nearest(asset.name, starved, TYPO))
        if meant and not asset.consumers:
            yield Diagnosis(
                "asset-not-consumed",
                f"No DAG is scheduled on the asset {_name(asset)}, which {facts.dag_id} produces.",
                f"{listed(meant.consumers)} waits for {_name(meant)}, which no task produces.",
                ONE_SPELLING,
                Topic.ASSETS,
            )


def start_nothing(facts: Facts) -> Iterator[str]:
    """In a run: only a task that succeeds updates its outlets, and a paused DAG ignores that."""
    for asset in _produced(facts):
        own = sorted(
            producer.task_id for producer in asset.producers if producer.dag_id == facts.dag_id
        )
        states = {task.state for task in facts.instances(own)}
        if asset.consumers and states == {"skipped"}:
            yield (
                f"{were(own)} skipped, and so did not update the asset {_name(asset)} for "
                f"{listed(asset.consumers)}."
            )
        elif asset.paused_consumers and "success" in states:
            yield (
                f"An update of the asset {_name(asset)} starts no run of a paused DAG: "
                f"{listed(asset.paused_consumers)}."
            )


def awaited(facts: Facts) -> Iterator[str]:
    """In a DAG: which assets its next run still needs."""
    if not (condition := facts.version.asset_condition):
        return
    needed = _needed(facts, condition)
    if not needed:
        yield "It runs when an asset is updated through the alias that it names."
        return
    yield from _ignored_events(facts, needed)
    if facts.version.partitioned:
        yield from _awaited_partitions(facts)
        return
    waiting = [
        _name(asset)
        + (f" (from {listed(p.dag_id for p in asset.producers)})" if asset.producers else "")
        for asset in needed
        if not asset.queued
    ]
    have = [_name(asset) for asset in needed if asset.queued]
    parts = condition.get("all") or condition.get("any") or ()
    if any(map(asset_conditions.is_compound, parts)):
        note = f"Not updated since its last run: {listed(waiting)}."
    else:
        how = "" if len(waiting) < 2 else "all of " if "all" in condition else "one of "
        which = (
            "An asset-triggered run"
            if facts.version.schedule.startswith("Asset or")
            else "Its next run"
        )
        note = f"{which} waits for an update of {how}{listed(waiting)}."
        if "all" in condition and len(needed) > 1:
            note += (
                " A list, or `&`, needs them all. To run after any one of them, combine them "
                "with `|`."
            )
    if waiting:
        yield note
    if have:
        yield f"Updated since its last run: {listed(have)}."


def _ignored_events(facts: Facts, needed: list[AssetLinks]) -> Iterator[str]:
    """An event counts only if it has a partition key exactly when the DAG expects one."""
    expects_key = facts.version.partitioned
    for asset in needed:
        if asset.is_partitioned and not expects_key:
            yield (
                f"The last event of {_name(asset)} has a partition key, so {facts.dag_id} ignores "
                "it. To run for each partition, use "
                "`schedule=PartitionedAssetTimetable(assets=...)`."
            )
        elif asset.is_partitioned is False and expects_key:
            yield (
                f"The last event of {_name(asset)} has no partition key, so {facts.dag_id} ignores "
                "it. The run that produces the asset needs a key, as a `CronPartitionTimetable` "
                "gives to its scheduled and backfilled runs."
            )


def _awaited_partitions(facts: Facts) -> Iterator[str]:
    yield "It gets a run for a partition once its assets have events for that partition."
    for partition in facts.schedule.pending_partitions:
        if lacking := [_lacking(asset) for asset in partition.assets if not asset.received]:
            key = repr(redact(partition.partition_key))
            yield f"The partition {key} is still waiting for {listed(lacking)}."


def _lacking(asset: PartitionInput) -> str:
    name = repr(redact(asset.name)) if asset.name else "an asset that you may not see"
    keys = [redact(key) for key in asset.required_keys if key not in asset.received_keys]
    return f"{name} ({listed(keys)})" if asset.is_rollup and keys else name


def _produced(facts: Facts) -> list[AssetLinks]:
    assets = facts.schedule.assets
    return [asset for asset in assets if any(p.dag_id == facts.dag_id for p in asset.producers)]


def _has_source(asset: AssetLinks) -> bool:
    """One that was ever updated with no producer is fed from outside, through the API."""
    return bool(asset.producers) or asset.has_other_source or asset.ever_updated


def _is_paused(asset: AssetLinks) -> bool:
    producers = asset.producers
    return bool(producers) and not asset.has_other_source and all(p.paused for p in producers)


def _holds(facts: Facts, condition: Json, test: Callable[[AssetLinks], bool]) -> bool:
    return asset_conditions.holds(condition, lambda leaf: all(map(test, _named(facts, leaf))))


def _needed(facts: Facts, condition: Json) -> list[AssetLinks]:
    return [asset for leaf in asset_conditions.leaves(condition) for asset in _named(facts, leaf)]


def _named(facts: Facts, leaf: Json) -> list[AssetLinks]:
    """Not those behind an alias, which tasks name only as they run."""
    named = leaf.get("asset") or leaf.get("asset_ref") or {}
    if not (given := {field: named[field] for field in ("name", "uri") if named.get(field)}):
        return []
    matching = [
        asset
        for asset in facts.schedule.assets
        if all(getattr(asset, field) == value for field, value in given.items())
    ]
    name = next(iter(given.values()))
    return matching or [AssetLinks(name, name)]


def _name(asset: AssetLinks) -> str:
    return repr(redact(asset.name))


def _nearest_produced(asset: AssetLinks) -> str:
    producer = asset.producers[0]
    text = f"The nearest is {_name(asset)}, from {producer.task_id} in {producer.dag_id}."
    if asset.uri != asset.name:
        text += f" Its URI is {redact(asset.uri)!r}."
    return text if asset.consumers else f"{text} No DAG is scheduled on that asset."
