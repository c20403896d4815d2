"""Runs for dates in the past."""

import json
import shlex
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from operator import attrgetter
from typing import TypeVar

from lab.api import dates, models
from lab.api.backfills import DEFAULT_ACTIVE_RUNS, BackfillRequest
from lab.api.client import Api
from lab.api.dates import Span
from lab.api.models import DagVersion, Json, RunKey
from lab.client import backfill_start, dag_lookup, freshness, polling, run_lists, runs, unpausing
from lab.client.deployment import Deployment, Remote
from lab.client.run_conf import checked_conf
from lab.client.run_lists import Runs
from lab.client.timeline import Timeline, timeline_of
from lab.display import View, calendar
from lab.display.text import columns, count
from lab.errors import BadInput, Refused, not_found

Key = TypeVar("Key", bound=RunKey)

REPROCESS = ("none", "failed", "completed")
MAX_RUNS = 2_000


@dataclass(frozen=True)
class Skip:
    """A date in or at the edge of the range that the backfill does not run."""

    date: datetime
    reason: str


@dataclass(frozen=True, repr=False)
class Backfill(View):
    dag_id: str
    span: Span
    zone: tzinfo
    dates: tuple[datetime, ...]  # those that it runs, or would
    skipped: tuple[Skip, ...]
    dry_run: bool
    command: str
    runs: Runs
    _version: DagVersion = field(compare=False)
    _deployment: Deployment = field(compare=False)
    _failed_tasks: dict[str, str] = field(default_factory=dict)  # by run id
    _record: models.Backfill | None = field(default=None, compare=False)  # if Airflow has one

    template = "backfill"

    @property
    def state(self) -> str:
        """One of: dry run, nothing to run, running, paused, cancelled, failed and success."""
        states = {run.state for run in self.runs.records}
        if self.dry_run or not states:
            return "dry run" if self.dry_run else "nothing to run"
        if any(map(self._was_cancelled, self.runs.records)):
            return "cancelled"
        if "queued" in states and self._record and self._record.is_paused:
            return "cancelled" if self._record.completed_at else "paused"
        if states - set(runs.FINISHED):
            return "running"
        return "failed" if "failed" in states else "success"

    def refresh(self) -> "Backfill":
        """The backfill as it is now."""
        listed = run_lists.listing(self._deployment.api, self.dag_id, self._filter)
        records = self._own(_newest_per_date(listed))
        every = run_lists.load(self._deployment, self.dag_id, records, self._version)
        failed_tasks = {
            run.run_id: ", ".join(task.name for task in run.tasks if task.state == "failed")
            for run in every.in_state("failed")
        }
        return replace(self, runs=every, _failed_tasks=failed_tasks, _record=self._current_record())

    def wait(self, timeout: float | None = None) -> "Backfill":
        """The backfill once all its runs have ended. By default it gets 2 min and 2 s a run."""
        api = self._deployment.api
        polling.wait_for(
            self._deployment,
            f"the backfill of {self.dag_id}",
            lambda: self._own(api.runs.unfinished(self.dag_id, span=self._filter)),
            120 + 2 * len(self.dates) if timeout is None else timeout,
        )
        api.backfills.close_finished()
        return self.refresh()

    def pause(self) -> "Backfill":
        """Start no more of its runs until `unpause()`. A run that has started continues."""
        if record := self._record_with_runs_in("queued"):
            self._deployment.api.backfills.set_paused(record, True)
        return self.refresh()

    def unpause(self) -> "Backfill":
        """Let its queued runs start, with the DAG's code as it is saved now."""
        if self.refresh().state == "cancelled":
            raise Refused(
                f"The backfill of {self.dag_id} was cancelled, so it cannot be unpaused.",
                next_step='Backfill the same dates again, with `reprocess="failed"`.',
            )
        if record := self._record_with_runs_in(*models.UNFINISHED):
            freshness.ensure(self._deployment, self.dag_id, "unpause the backfill")
            self._deployment.api.backfills.set_paused(record, False)
        return self.refresh()

    def cancel(self) -> "Backfill":
        """End it permanently. Its queued runs are marked as failed, and a started run continues."""
        if record := self._record_with_runs_in(*models.UNFINISHED):
            self._deployment.api.backfills.cancel(record)
        return self.refresh()

    def timeline(self) -> Timeline:
        """Which task of which run ran when, and what it waited for."""
        now = self.refresh()
        title = f"Timeline of the backfill of {now.dag_id}: {now.state}"
        return timeline_of(self._deployment, title, now.runs, now.runs.url)

    @property
    def rows(self) -> list[tuple[datetime, str, str]]:
        """Each date with its state, and why it was skipped or failed."""
        rows = [(skip.date, "skipped", skip.reason) for skip in self.skipped]
        rows += [(when, "would run", "") for when in self.dates if self.dry_run]
        for run in self.runs.records:
            failed = self._failed_tasks.get(run.run_id, "")
            cause = "cancelled before it started" if self._was_cancelled(run) else ""
            why = "; ".join(
                filter(None, [f"in {failed}" if failed else cause, self.runs.stubbed_in(run)])
            )
            rows.append((run.scheduled_date or run.run_after, run.state, why))
        return sorted(rows)

    @property
    def table(self) -> list[tuple[str, str, str]]:
        return [(dates.label(when, self.zone), state, why) for when, state, why in self.rows]

    @property
    def months(self) -> tuple[list[calendar.Month], int]:
        return calendar.months((row[0].astimezone(self.zone).date(), row[1]) for row in self.rows)

    @property
    def headline(self) -> str:
        return polling.tally([state for _, state, _ in self.rows])

    @property
    def future(self) -> str:
        if self.span[1].astimezone(self.zone).date() <= datetime.now(self.zone).date():
            return ""
        return "Later dates in the range are left out: Airflow backfills only the past."

    def __str__(self) -> str:
        lines = [f"Backfill of {self.dag_id}: {self.state} ({self.headline})"]
        return "\n".join(filter(None, [*lines, *columns(self.table), self.future, self.command]))

    @property
    def _filter(self) -> Span | None:
        """Airflow filters by logical date, which a partition's run lacks."""
        return None if self._version.partitioned else self.span

    def _current_record(self) -> models.Backfill | None:
        """Resetting the DAG deletes its backfills, and SQLite then gives their ids to new ones."""
        if not (old := self._record):
            return None
        identity = attrgetter("id", "from_date", "to_date")
        records = self._deployment.api.backfills.find(self.dag_id)
        return next((record for record in records if identity(record) == identity(old)), None)

    def _record_with_runs_in(self, *states: str) -> models.Backfill | None:
        """None if the call would have nothing to act on.

        A backfill that ends while paused stays paused, and its runs never start after a clear.
        """
        if self.dry_run:
            raise Refused(
                "This is a dry run, so there is no backfill to pause, unpause or cancel.",
                next_step="Create the backfill without `dry_run=True`.",
            )
        now = self.refresh()
        has_runs = any(run.state in states for run in now.runs.records)
        return now._record if has_runs and now._record and not now._record.completed_at else None

    def _was_cancelled(self, run: models.Run) -> bool:
        """Airflow has no such state. It pauses and completes the backfill, and fails the run."""
        is_halted = self._record and self._record.is_paused and self._record.completed_at
        return bool(is_halted and run.state == "failed" and not run.start_date)

    def _own(self, candidates: list[Key]) -> list[Key]:
        own = set() if self.dry_run else set(self.dates)
        return [run for run in candidates if run.scheduled_date in own]


def create(
    deployment: Deployment,
    dag_id: str,
    start: dates.When,
    end: dates.When,
    *,
    dry_run: bool,
    backwards: bool,
    max_active_runs: int,
    reprocess: str,
    conf: Json | str | None,
    unpause: bool | None,
) -> Backfill:
    api = deployment.api
    if dry_run and isinstance(deployment, Remote):  # which a read-only connection may ask for
        stored = dag_lookup.runnable(deployment, dag_id)
    else:
        stored = freshness.ensure(deployment, dag_id, f"backfill {dag_id}")
    version = stored.version
    span = dates.span(start, end, version.time_zone)
    first, last = _as_airflow_reads(version, span)
    request = BackfillRequest(
        dag_id=dag_id,
        start=first,
        end=last,
        reprocess=reprocess,
        backwards=backwards,
        max_active_runs=max_active_runs,
        conf=checked_conf(conf),
    )
    _check(api, version, request)
    to_run = api.backfills.dry_run(request)
    earlier = run_lists.listing(api, dag_id, None if version.partitioned else span)
    skipped = _skipped(api, version, request, span, to_run, _newest_per_date(earlier))
    if not to_run and not any(span[0] <= skip.date <= span[1] for skip in skipped):
        raise BadInput(
            f"The date range is empty: {dag_id} has no past date in it.",
            evidence=f"Range: {first.isoformat()} to {last.isoformat()}\n"
            f"Schedule: {version.schedule}",
            next_step="Widen the range so that it includes a scheduled time.",
        )
    record = None
    if to_run and not dry_run:
        with unpausing.for_asked_runs(deployment, stored, "a backfill", unpause):
            record = backfill_start.start(api, request, {run.run_id for run in earlier})
    return Backfill(
        dag_id=dag_id,
        span=span,
        zone=version.time_zone or UTC,
        dates=tuple(to_run),
        skipped=skipped,
        dry_run=dry_run,
        command=deployment.redactor()(_command(request, dry_run)),
        runs=run_lists.load(deployment, dag_id, [], version),
        _version=version,
        _deployment=deployment,
        _record=record,
    ).refresh()


def _newest_per_date(listed: list[models.Run]) -> list[models.Run]:
    """Reprocessing a partition adds a run beside the old one, which no longer counts."""
    return list({run.scheduled_date: run for run in listed}.values())


def _as_airflow_reads(version: DagVersion, span: Span) -> Span:
    """For partitions it ignores a time's offset, and does not stop at the present."""
    if not version.partitioned:
        return span
    zone = version.time_zone or UTC
    return span[0].astimezone(zone), min(span[1], datetime.now(UTC)).astimezone(zone)


def _check(api: Api, version: DagVersion, request: BackfillRequest) -> None:
    if request.reprocess not in REPROCESS:
        raise not_found("reprocess behaviour", request.reprocess, REPROCESS)
    if not isinstance(request.max_active_runs, int) or request.max_active_runs < 1:
        raise BadInput(
            f"With max_active_runs={request.max_active_runs!r}, no run could ever start.",
            next_step="Give a whole number, 1 or more.",
        )
    if not version.periodic:
        raise Refused(
            f"Airflow cannot backfill {request.dag_id}: it has no repeating schedule, so there "
            "are no dates to run.",
            evidence=f"Schedule: {version.schedule or 'none'}",
            next_step=(
                'Give the DAG a schedule, such as `schedule="@daily"`, or trigger it with a date.'
            ),
        )
    if request.start >= datetime.now(UTC):
        raise BadInput(
            "The date range is in the future, and Airflow backfills only the past.",
            next_step="Give past dates. The scheduler runs future ones when their time comes.",
        )
    number, exact = api.backfills.count_dates(request.dag_id, request.start, request.end)
    if number > MAX_RUNS:
        raise BadInput(
            f"That range holds {'' if exact else 'about '}{count(number, 'run')}, "
            f"and the lab backfills at most {MAX_RUNS:,} at a time.",
            next_step="Check the years, or backfill the range in parts.",
        )


def _skipped(
    api: Api,
    version: DagVersion,
    request: BackfillRequest,
    span: Span,
    to_run: list[datetime],
    earlier: list[models.Run],
) -> tuple[Skip, ...]:
    dag_id, reprocess, zone = request.dag_id, request.reprocess, version.time_zone or UTC
    scheduled = set(api.backfills.dates_between(dag_id, request.start, request.end))
    running = set(to_run)
    skips = []
    for run in earlier:
        when, state = run.scheduled_date, run.state
        if when is None or not span[0] <= when <= span[1]:
            continue
        if state not in runs.FINISHED and (run.run_type != "manual" or not when.microsecond):
            skips.append(Skip(when, f"its run is still {state}"))
        elif when in scheduled and when not in running:
            ended, needed = (
                ("failed", "failed") if state == "failed" else ("succeeded", "completed")
            )
            why = f'its run has {ended}, and reprocess is "{reprocess}"; "{needed}" would rerun it'
            skips.append(Skip(when, why))
    # A day that the range touches, but whose scheduled time it misses.
    covered = {when.astimezone(zone).date() for when in (*scheduled, *(s.date for s in skips))}
    for day in {edge.astimezone(zone).date() for edge in span} - covered:
        for when in api.backfills.dates_between(dag_id, *dates.span(day, day, zone)):
            if version.on_the_clock and not span[0] <= when <= span[1]:
                side, edge = (
                    ("starts later", span[0]) if when < span[0] else ("ends earlier", span[1])
                )
                skips.append(Skip(when, f"the range {side}, at {dates.label(edge, zone)}"))
    return tuple(sorted(skips, key=lambda skip: skip.date))


def _command(request: BackfillRequest, dry_run: bool) -> str:
    words = ["airflow", "backfill", "create", "--dag-id", request.dag_id]
    words += ["--from-date", request.start.isoformat(), "--to-date", request.end.isoformat()]
    if request.reprocess != "none":
        words += ["--reprocess-behavior", request.reprocess]
    if request.max_active_runs != DEFAULT_ACTIVE_RUNS:
        words += ["--max-active-runs", str(request.max_active_runs)]
    if request.conf:
        words += ["--dag-run-conf", json.dumps(request.conf, ensure_ascii=False)]
    if request.backwards:
        words.append("--run-backwards")
    if dry_run:
        words.append("--dry-run")
    return shlex.join(words)
