"""A DAG's schedule: in words, its time zone, its next runs, and the due dates that have no run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import chain

from lab.api import asset_conditions, dates
from lab.api.models import DagVersion, Json, PlannedRun
from lab.diagnosis.explain import assets, limits
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.records import Gap
from lab.diagnosis.explain.wording import listed
from lab.diagnosis.source import zones
from lab.display import ListView
from lab.display.text import columns, count

PERIOD = re.compile(r"(?:(\d+) days?, )?(\d+):(\d\d):(\d\d)")  # as Python writes a timedelta
WITH_TIME = re.compile(r"Asset (or|and) (.+)")
UNITS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
MAX_DRAWN = 7  # runs on the time line; the table has them all
MIN_TICK_GAP = 19  # percent of the time line, which one label needs
ONLY_NEXT = "This Airflow gives only the next run. The lab's own gives any number, from any date."


@dataclass(frozen=True, repr=False)
class Preview(ListView[PlannedRun]):
    """Its items are the next runs."""

    title: str
    words: str
    zone: tzinfo
    runs: tuple[PlannedRun, ...]
    notes: tuple[str, ...]
    url: str
    caveat: str = ""

    template = "preview"

    @property
    def _items(self) -> tuple[PlannedRun, ...]:
        return self.runs

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        """When each run is due, its logical date and its interval."""
        return [
            (
                self.label(run.run_after),
                self.label(run.logical_date) if run.logical_date else _undated(run),
                f"{self.label(run.start)} to {self.label(run.end)}"
                if run.start and run.end and run.start < run.end
                else "empty",
            )
            for run in self.runs
        ]

    def label(self, moment: datetime) -> str:
        return with_weekday(moment, self.zone)

    @property
    def drawn(self) -> tuple[PlannedRun, ...]:
        return self.runs[:MAX_DRAWN]

    def place(self, moment: datetime) -> float:
        """On the time line, in percent."""
        first, last = self._moments[0], self._moments[-1]
        return 100 * (moment - first) / (last - first) if last > first else 0

    @property
    def ticks(self) -> list[tuple[datetime, str, str]]:
        """The moments whose labels fit on the time line, each with its day and its time."""
        moments = self._moments[:1]
        for moment in self._moments:
            if self.place(moment) - self.place(moments[-1]) >= MIN_TICK_GAP:
                moments.append(moment)
        local = [moment.astimezone(self.zone) for moment in moments]
        return [(time, f"{time:%a %b} {time.day}", f"{time:%H:%M %Z}") for time in local]

    @property
    def _moments(self) -> list[datetime]:
        times = [(run.start, run.end, run.logical_date, run.run_after) for run in self.drawn]
        return sorted(set(filter(None, chain(*times))))

    def __str__(self) -> str:
        table = columns([("due (run_after)", "logical date", "data interval"), *self.rows])
        lines = [f"{self.title}: {self.words}", *(table if self.runs else ()), *self.notes]
        return "\n".join(filter(None, [*lines, self.caveat]))


def preview(facts: Facts, url: str, *, is_from_now: bool) -> Preview:
    """From another date, it leaves out how things stand now, so that it reads the same each day."""
    version, runs = facts.version, facts.schedule.next_runs
    notes = [zone_note(facts), _how_dated(version, runs), *_bounds(facts, is_from_now=is_from_now)]
    if is_from_now:
        notes += [_held_back(facts), *missed(facts), *assets.awaited(facts)]
    return Preview(
        f"Schedule of {facts.dag_id}",
        described(version) or "none, so it runs only when it is triggered",
        version.time_zone or UTC,
        runs,
        tuple(filter(None, notes)),
        url,
        _caveat(facts),
    )


def described(version: DagVersion) -> str:
    """The schedule as it is written, and then in words."""
    words = in_words(version)
    return (
        f"{version.schedule} ({words})" if words not in ("", version.schedule) else version.schedule
    )


def in_words(version: DagVersion) -> str:
    """Airflow's own where it has any. Empty with no schedule."""
    if not version.schedule:
        return ""
    if condition := version.asset_condition:
        words = f"After an update of {_condition(condition)}"
        if not (timed := WITH_TIME.fullmatch(version.schedule)):
            return words
        by_time = version.description.partition(f" {timed[1]} ")[2]
        by_time = in_words(
            replace(version, asset_condition=None, schedule=timed[2], description=by_time)
        )
        return f"{by_time}, {'or' if timed[1] == 'or' else 'but only'} a{words[1:]}"
    if not version.description and (seconds := (period(version) or timedelta()).total_seconds()):
        unit = next(unit for unit, size in UNITS.items() if seconds % size == 0)
        return f"Every {count(int(seconds // UNITS[unit]), unit)}".replace("Every 1 ", "Every ")
    return version.description or version.schedule


def period(version: DagVersion) -> timedelta | None:
    """Of a schedule that is a timedelta."""
    if not (match := PERIOD.fullmatch(version.schedule)):
        return None
    parts = zip(match.groups("0"), UNITS.values(), strict=True)
    return timedelta(seconds=sum(int(number) * size for number, size in parts))


def with_weekday(moment: datetime, zone: tzinfo | None) -> str:
    weekday = "Mon Tue Wed Thu Fri Sat Sun".split()[moment.astimezone(zone or UTC).weekday()]  # noqa: SIM905
    return f"{weekday} {dates.label(moment, zone)}"


def zone_note(facts: Facts) -> str:
    version = facts.version
    if not version.periodic:
        return ""
    if (zone := version.time_zone) is None:
        return "This Airflow does not say which time zone that is in, so these times are in UTC."
    if period(version):
        since = "its `start_date`" if version.catchup else "its last run"
        return f"It counts elapsed time from {since}, and has no fixed time of day in {zone}."
    start = f"Its times are in {zone}"
    written = next((zones.how_given(facts.source.code, dag) for dag in facts.source.dags), None)
    if written is zones.Given.TIMETABLE:
        return f"{start}, which its timetable names."
    if _has_timetable(facts):  # which may name a zone unseen
        return f"{start}."
    if str(zone) == "UTC" and written in (zones.Given.NO_START_DATE, zones.Given.NO_ZONE):
        why = "the DAG has no `start_date`"
        why = "its `start_date` has no time zone" if written is zones.Given.NO_ZONE else why
        example = '`start_date=pendulum.datetime(2025, 1, 1, tz="Asia/Seoul")`'
        return f"{start}, Airflow's default, because {why}. For local time, write {example}."
    if isinstance(version.zone, int):
        return f"{start}, the fixed offset of its `start_date`, which has no daylight saving time."
    return f"{start}, the time zone of its `start_date`." if version.start_date else f"{start}."


def missed(facts: Facts) -> Iterator[str]:
    """The latest dates that were due and have no run, by their reason."""
    next_date, version = facts.dag.next_date, facts.version
    by_reason: dict[str, list[datetime]] = {}
    for date in facts.schedule.dates_without_run:
        if next_date and date >= next_date:
            reason = _why_not_yet(facts)
        elif version.catchup:
            reason = (
                "the scheduler only continues from its latest scheduled run. Backfill earlier dates"
            )
        else:
            reason = "`catchup` is False. If you want those runs, backfill them"
        by_reason.setdefault(reason, []).append(date)
    for index, (reason, its) in enumerate(by_reason.items()):
        first, last = (with_weekday(date, version.time_zone) for date in (its[0], its[-1]))
        which = f"the logical date {last}"
        if len(its) > 1:
            which = f"{count(len(its), 'logical date')} from {first} to {last}"
        has_earlier = index == 0 and facts.schedule.has_earlier_dates
        earlier = " (earlier dates were not looked at)" if has_earlier else ""
        yield f"Due, with no run: {which}{earlier}. The reason: {reason}."


def _caveat(facts: Facts) -> str:
    hidden = [gap.value for gap in facts.gaps if gap in (Gap.PAST_DATES, Gap.SCHEDULE)]
    parts = [ONLY_NEXT] if facts.is_remote and facts.version.periodic else []
    return " ".join([*parts, *(f"It does not show this login {what}." for what in hidden)])


def _condition(condition: Json, *, is_inner: bool = False) -> str:
    parts = condition.get("all") or condition.get("any")
    if not parts:
        named = next(iter(condition.values()))
        return repr(named.get("name") or named.get("uri"))
    if len(parts) == 1:
        return _condition(parts[0], is_inner=is_inner)
    if not any(asset_conditions.is_compound(part) for part in parts):
        names = listed(_condition(part) for part in parts)
    else:
        names = ", ".join(_condition(part, is_inner=True) for part in parts)
    words = f"{'all' if 'all' in condition else 'one'} of {names}"
    return f"({words})" if is_inner else words


def _has_timetable(facts: Facts) -> bool:
    code = facts.source.code
    given = [code.argument(dag, "schedule") for dag in facts.source.dags]
    return not given or not all(map(code.string, given))


def _undated(run: PlannedRun) -> str:
    return f"none (partition {run.partition_key})" if run.partition_key else "none"


def _how_dated(version: DagVersion, runs: tuple[PlannedRun, ...]) -> str:
    if not runs or not (first := runs[0]).logical_date:
        return ""
    if first.logical_date < first.run_after:
        return "Each run is due at the end of its data interval. Its logical date is the start."
    if first.start and first.end and first.start < first.end:
        return ""
    timetable = "DeltaDataIntervalTimetable" if period(version) else "CronDataIntervalTimetable"
    return (
        "Each run's logical date is the time at which it is due, and its data interval is empty. "
        f"For runs that each cover a period, use `{timetable}`."
    )


def _bounds(facts: Facts, *, is_from_now: bool) -> Iterator[str]:
    version = facts.version
    if not version.periodic:
        return
    if facts.source.moving_start_date():
        yield "Its `start_date` changes at every parse, so these runs may never start."
    if is_from_now and version.start_date and version.start_date > facts.now:
        yield f"No logical date is before its `start_date`, {facts.label(version.start_date)}."
    if version.end_date:
        over = "" if facts.schedule.next_runs else " So there will be no more runs."
        start = "The schedule ends at" if version.partitioned else "No logical date is after"
        yield f"{start} its `end_date`, {facts.label(version.end_date)}.{over}"
    elif not facts.schedule.next_runs:
        yield "Its timetable has no further date."


def _held_back(facts: Facts) -> str:
    if not facts.version.schedule or not (facts.dag.paused or _is_held(facts)):
        return ""
    state = "It is paused" if facts.dag.paused else "The lab has turned its schedule off"
    note = f'{state}, so no run starts until `af.dag("{facts.dag_id}").unpause()`.'
    if facts.dag.paused and facts.version.asset_condition:
        note += " An asset's update does not count while the DAG is paused."
    return note


def _is_held(facts: Facts) -> bool:
    """lab.server.database.schedule_hold clears the time at which the next run is due."""
    return bool(facts.dag.next_date and not facts.dag.next_run_after and not facts.is_remote)


def _why_not_yet(facts: Facts) -> str:
    if facts.dag.paused:
        return "the DAG is paused"
    if full := limits.runs_ahead(facts):
        return f"its `max_active_runs` is {full[0]}, and that many runs are active"
    if facts.version.is_asset_gated and not _is_held(facts):
        return "the run waits for its assets"
    return (
        "the lab has turned its schedule off"
        if _is_held(facts)
        else "the scheduler has not reached that date yet"
    )
