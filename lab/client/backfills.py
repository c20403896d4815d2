"""Runs for dates in the past."""

import json
import shlex
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo

from lab.client import dags, freshness, polling, run_lists, runs, unpausing
from lab.client.dags import Dag
from lab.client.run_conf import checked_conf
from lab.client.run_lists import Runs, Span
from lab.client.timeline import Timeline, timeline_of
from lab.display import View, calendar
from lab.display.text import columns, count
from lab.errors import BadInput, Refused, not_found
from lab.rest import dates, finished_backfills, schedules
from lab.rest.api import Api, Json, path
from lab.workspace.redact import redactor

REPROCESS = ("none", "failed", "completed")
DEFAULT_ACTIVE_RUNS = 10  # Airflow's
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
    partitioned: bool
    _api: Api = field(compare=False)
    _date_of_run: dict[str, datetime | None] = field(default_factory=dict)

    template = "backfill"

    @property
    def state(self) -> str:
        """One of "dry run", "nothing to run", "running", "failed" and "success"."""
        states = {run.state for run in self.runs}
        if self.dry_run or not states:
            return "dry run" if self.dry_run else "nothing to run"
        if states - set(runs.FINISHED):
            return "running"
        return "failed" if "failed" in states else "success"

    def refresh(self) -> "Backfill":
        """The backfill as it is now."""
        narrow = None if self.partitioned else self.span  # Airflow filters by logical date
        found = self._own(run_lists.listing(self._api, self.dag_id, narrow))
        dated = {run["dag_run_id"]: schedules.date_of(run) for run in found}
        loaded = run_lists.load(self._api, self.dag_id, found, narrow)
        return replace(self, runs=loaded, _date_of_run=dated)

    def wait(self, timeout: float | None = None) -> "Backfill":
        """The backfill once all its runs have ended. By default it gets 2 min and 2 s a run."""
        polling.wait_for(
            self._api,
            f"the backfill of {self.dag_id}",
            lambda: self._own(polling.under_way(self._api, self.dag_id)),
            120 + 2 * len(self.dates) if timeout is None else timeout,
        )
        finished_backfills.close(self._api)
        return self.refresh()

    def timeline(self) -> Timeline:
        """Which task of which run ran when, and what it waited for."""
        now = self.refresh()
        title = f"Timeline of the backfill of {now.dag_id}: {now.state}"
        return timeline_of(self._api, title, now.runs.runs, now.runs.url)

    @property
    def rows(self) -> list[tuple[datetime, str, str]]:
        """Each date with its state, and why it was skipped or failed."""
        rows = [(skip.date, "skipped", skip.reason) for skip in self.skipped]
        rows += [(when, "would run", "") for when in self.dates if self.dry_run]
        for run in self.runs:
            failed = ", ".join(task.name for task in run.tasks if task.state == "failed")
            when = self._date_of_run[run.run_id] or run.run_after
            rows.append((when, run.state, failed and f"in {failed}"))
        return sorted(rows)

    @property
    def table(self) -> list[tuple[str, str, str]]:
        return [(dates.label(when, self.zone), state, why) for when, state, why in self.rows]

    @property
    def months(self) -> tuple[list[calendar.Month], int]:
        return calendar.months((row[0].astimezone(self.zone).date(), row[1]) for row in self.rows)

    @property
    def headline(self) -> str:
        return runs.tally([state for _, state, _ in self.rows])

    @property
    def future(self) -> str:
        if self.span[1].astimezone(self.zone).date() <= datetime.now(self.zone).date():
            return ""
        return "Later dates in the range are left out: Airflow backfills only the past."

    def __str__(self) -> str:
        lines = [f"Backfill of {self.dag_id}: {self.state} ({self.headline})"]
        return "\n".join(filter(None, [*lines, *columns(self.table), self.future, self.command]))

    def _own(self, found: list[Json]) -> list[Json]:
        own = set() if self.dry_run else set(self.dates)
        return [run for run in found if schedules.date_of(run) in own]


def create(
    api: Api,
    dag: Dag,
    start: dates.When,
    end: dates.When,
    *,
    dry_run: bool,
    backwards: bool,
    max_active_runs: int,
    reprocess: str,
    conf: Json | str | None,
) -> Backfill:
    stored = freshness.ensure(api, dag.dag_id)
    dag = dags.describe(api, stored)
    span = dates.span(start, end, dag.zone)
    first, last = _as_airflow_reads(dag, span)
    body = {
        "dag_id": dag.dag_id,
        "from_date": first.isoformat(),
        "to_date": last.isoformat(),
        "run_backwards": backwards,
        "max_active_runs": max_active_runs,
        "reprocess_behavior": reprocess,
        "dag_run_conf": checked_conf(conf) or None,
    }
    _check(api, dag, span, body)
    to_run = schedules.dry_run(api, body)
    skipped = _skipped(api, dag, span, to_run, reprocess)
    if not to_run and not any(span[0] <= skip.date <= span[1] for skip in skipped):
        raise BadInput(
            f"The date range is empty: {dag.dag_id} has no past date in it.",
            evidence=f"Range: {body['from_date']} to {body['to_date']}\nSchedule: {dag.schedule}",
            next_step="Widen the range until it holds a time that the schedule names.",
        )
    if to_run and not dry_run:
        finished_backfills.close(api)
        _refuse_second(api, dag.dag_id)
        unpausing.for_asked_runs(api, stored, "a backfill")
        api.post("/backfills", body)
    none_yet = run_lists.load(api, dag.dag_id, [])
    return Backfill(
        dag_id=dag.dag_id,
        span=span,
        zone=dag.zone,
        dates=tuple(to_run),
        skipped=skipped,
        dry_run=dry_run,
        command=redactor(api.workspace)(_command(body, dry_run)),
        runs=none_yet,
        partitioned=dag.partitioned,
        _api=api,
    ).refresh()


def _as_airflow_reads(dag: Dag, span: Span) -> Span:
    """For partitions it ignores a time's offset, and does not stop at the present."""
    if not dag.partitioned:
        return span
    return span[0].astimezone(dag.zone), min(span[1], datetime.now(UTC)).astimezone(dag.zone)


def _check(api: Api, dag: Dag, span: Span, body: Json) -> None:
    if body["reprocess_behavior"] not in REPROCESS:
        raise not_found("reprocess behaviour", body["reprocess_behavior"], REPROCESS)
    if not isinstance(body["max_active_runs"], int) or body["max_active_runs"] < 1:
        raise BadInput(
            f"With max_active_runs={body['max_active_runs']!r}, no run could ever start.",
            next_step="Give a whole number from 1 up.",
        )
    if not dag.periodic:
        raise Refused(
            f"Airflow cannot backfill {dag.dag_id}: it has no repeating schedule, so no dates.",
            evidence=f"Schedule: {dag.schedule}",
            next_step='Give it one, such as `schedule="@daily"`, or trigger it with a date.',
        )
    if span[0] >= datetime.now(UTC):
        raise BadInput(
            "The date range is in the future, and Airflow backfills only the past.",
            next_step="Give past dates. The scheduler runs future ones when their time comes.",
        )
    number, exact = schedules.count_between(api, dag.dag_id, *_as_airflow_reads(dag, span))
    if number > MAX_RUNS:
        raise BadInput(
            f"That range holds {'' if exact else 'about '}{count(number, 'run')}, "
            f"and the lab backfills at most {MAX_RUNS:,} at a time.",
            next_step="Check the years, or backfill the range in parts.",
        )


def _skipped(
    api: Api, dag: Dag, span: Span, to_run: list[datetime], reprocess: str
) -> tuple[Skip, ...]:
    scheduled = set(schedules.dates_between(api, dag.dag_id, *_as_airflow_reads(dag, span)))
    running = set(to_run)
    skips = []
    for run in run_lists.listing(api, dag.dag_id, None if dag.partitioned else span):
        when, state = schedules.date_of(run), run["state"]
        if when is None or not span[0] <= when <= span[1]:
            continue
        if state not in runs.FINISHED and (run["run_type"] != "manual" or not when.microsecond):
            skips.append(Skip(when, f"its run is still {state}"))
        elif when in scheduled and when not in running:
            ended, needed = (
                ("failed", "failed") if state == "failed" else ("succeeded", "completed")
            )
            why = f'its run has {ended}, and reprocess is "{reprocess}"; "{needed}" would rerun it'
            skips.append(Skip(when, why))
    # A day that the range touches, but whose scheduled time it misses.
    covered = {when.astimezone(dag.zone).date() for when in (*scheduled, *(s.date for s in skips))}
    for day in {edge.astimezone(dag.zone).date() for edge in span} - covered:
        for when in schedules.dates_between(api, dag.dag_id, *dates.span(day, day, dag.zone)):
            if dag.on_the_clock and not span[0] <= when <= span[1]:
                side, edge = (
                    ("starts later", span[0]) if when < span[0] else ("ends earlier", span[1])
                )
                skips.append(Skip(when, f"the range {side}, at {dates.label(edge, dag.zone)}"))
    return tuple(sorted(skips, key=lambda skip: skip.date))


def _refuse_second(api: Api, dag_id: str) -> None:
    if any(not b["completed_at"] for b in api.all("/backfills", "backfills", dag_id=dag_id)):
        raise Refused(
            f"{dag_id} has a backfill under way, and Airflow allows one at a time.",
            next_step=f'Wait for it with `af.dag("{dag_id}").wait()`, or cancel it in the UI: '
            + api.ui(path("dags", dag_id, "backfills")),
        )


def _command(body: Json, dry_run: bool) -> str:
    words = ["airflow", "backfill", "create", "--dag-id", body["dag_id"]]
    words += ["--from-date", body["from_date"], "--to-date", body["to_date"]]
    if body["reprocess_behavior"] != "none":
        words += ["--reprocess-behavior", body["reprocess_behavior"]]
    if body["max_active_runs"] != DEFAULT_ACTIVE_RUNS:
        words += ["--max-active-runs", str(body["max_active_runs"])]
    if body["dag_run_conf"]:
        words += ["--dag-run-conf", json.dumps(body["dag_run_conf"], ensure_ascii=False)]
    words += ["--run-backwards"] * body["run_backwards"] + ["--dry-run"] * dry_run
    return shlex.join(words)
