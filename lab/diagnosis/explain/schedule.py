"""Why a DAG has no run, or when its next one is due."""

import re
from collections.abc import Iterator

from lab.diagnosis.explain import limits, stuck, waits
from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.wording import lines, listed, redact
from lab.diagnosis.readback import schedule as readback
from lab.diagnosis.source import settings
from lab.diagnosis.topics import Topic
from lab.display.text import count

MOVING = "runtime varying value"


@finds(Section.DAG, "paused", "The DAG has a schedule and is paused, or was paused after failures")
def halted(facts: Facts) -> Iterator[Diagnosis]:
    if diagnosis := stuck.dead_scheduler(facts) or stuck.unreadable(facts):
        yield diagnosis
    elif facts.dag.paused:
        why = "" if facts.schedule.runs else "A new DAG starts paused."
        if facts.schedule.paused_by_failures:
            why = "The scheduler paused it, after `max_consecutive_failed_dag_runs` failures."
        # With no schedule there is nothing to miss.
        if facts.version.schedule or facts.schedule.paused_by_failures:
            what = f"{facts.dag_id} is paused, so the scheduler starts no run of it."
            fix = f'Unpause it: `af.dag("{facts.dag_id}").unpause()`.'
            yield Diagnosis("paused", what, why, fix, Topic.PAUSED_DAG)


@finds(Section.DAG, "moving-start-date", "The start date is read from the clock at each parse")
def moving_start_date(facts: Facts) -> Iterator[Diagnosis]:
    if not facts.version.schedule or facts.version.asset_condition:
        return
    for place in facts.source.moving_start_date()[:1]:
        yield Diagnosis(
            "moving-start-date",
            f"The start date of {facts.dag_id} changes each time that its file is parsed.",
            f"It is `{redact(place.text)}`, in {facts.file}, line {place.line}.\n"
            "Runs are counted from the start date, so they come late or never.",
            "Use a fixed date in the past, such as `start_date=datetime(2025, 1, 1)`.",
            Topic.SCHEDULES,
        )


@finds(
    Section.DAG,
    "dag-argument-in-default-args",
    "One of the DAG's own arguments is in `default_args`",
)
def misplaced_argument(facts: Facts) -> Iterator[Diagnosis]:
    """`default_args` goes to the tasks, which ignore what only a DAG takes."""
    version = facts.version
    in_effect = {
        "schedule": version.schedule,
        "schedule_interval": version.schedule,
        "catchup": version.catchup,
        "max_active_runs": False,
        "dagrun_timeout": version.run_timeout,
    }
    for name, is_set in in_effect.items():
        if not is_set and settings.misplaced(facts.source, name):
            own = name.removesuffix("_interval")
            yield Diagnosis(
                "dag-argument-in-default-args",
                f"`{name}` has no effect in `default_args`, which is for the tasks.",
                "",
                f"Give it to the DAG itself: `DAG(..., {own}=...)`.",
                Topic.CATCHUP if name == "catchup" else Topic.SCHEDULES,
            )


def no_tasks(facts: Facts) -> Iterator[Diagnosis]:
    if not facts.definitions:
        what = f"{facts.dag_id} has no tasks, so its runs do nothing."
        fix = "Make the operators, and call each `@task` function, inside the DAG's block."
        yield Diagnosis("no-tasks", what, "", fix, Topic.WRITING_A_DAG)


@finds(Section.DAG, "no-dates", "Its dates leave no scheduled run")
def no_dates(facts: Facts) -> Iterator[Diagnosis]:
    dag, version = facts.dag, facts.version
    if not version.schedule or facts.schedule.runs.get("scheduled") or version.asset_condition:
        return
    if dag.next_run_after or dag.next_date or not version.end_date:
        return
    evidence = f"Its end_date is {facts.label(version.end_date)}."
    fix = "Give the DAG a later end_date, or none."
    if version.start_date and version.start_date > version.end_date:
        evidence += f" That is before its start_date, {facts.label(version.start_date)}."
    elif not version.catchup and version.end_date < facts.now:
        evidence += " That is in the past, and without catchup, past dates get no runs."
        fix = "Set `catchup=True`, or backfill its dates, or give it a later end_date."
    # A DAG that is run by hand or by backfills may well have no date left.
    if not facts.schedule.runs:
        what = f"The schedule of {dag.dag_id} has no date to run."
        yield Diagnosis("no-dates", what, evidence, fix, Topic.CATCHUP)


def behind_stuck_run(facts: Facts) -> Iterator[Diagnosis]:
    if not _will_run_again(facts) or stuck.of_run(facts):
        return
    if diagnosis := waits.Waits(facts, timeouts=True).of_run(*facts.key):
        yield diagnosis


def missing_pool(facts: Facts) -> Iterator[Diagnosis]:
    by_pool: dict[str, list[str]] = {}
    for task_id, task in sorted(facts.definitions.items()):
        if task.pool and facts.load.pools is not None and task.pool not in facts.load.pools:
            by_pool.setdefault(task.pool, []).append(task_id)
    for pool, task_ids in by_pool.items():
        what = f"{listed(task_ids)} will never start: the pool {pool!r} does not exist."
        fix = "Create it under Admin > Pools in Airflow's UI, or change the task's `pool`."
        yield Diagnosis("missing-pool", what, "", fix, Topic.POOLS)


@finds(Section.DAG, "dag-warning", "Airflow has a warning of its own about the DAG")
def warnings(facts: Facts) -> Iterator[Diagnosis]:
    for kind, message in facts.schedule.warnings.items():
        what = f"Airflow warns of {facts.dag_id}: {kind}."
        if kind == "asset conflict":
            fix = "Give each asset's name one URI, and each URI one name."
            yield Diagnosis("dag-warning", what, redact(message), fix, Topic.ASSETS)
        elif kind not in (MOVING, "non-existent pool"):  # other rules report these
            yield Diagnosis(
                "dag-warning", what, redact(message), "Fix the problem that the warning names."
            )


def notes(facts: Facts) -> Iterator[str]:
    dag, version, runs = facts.dag, facts.version, facts.schedule.runs
    kinds = listed(f"{number:,} {kind}" for kind, number in sorted(runs.items()))
    total = sum(runs.values())
    yield f"{dag.dag_id} has {count(total, 'run')}" + (f": {kinds}." if runs else ".")
    if version.schedule:
        yield f"Its schedule is {readback.described(version)}. {readback.zone_note(facts)}".rstrip()
    if len(due := [run.run_after for run in facts.schedule.next_runs]) > 1:
        times = (readback.with_weekday(time, version.time_zone) for time in due)
        yield f"By that schedule, its next runs are due on {'; '.join(times)}."
    yield from readback.missed(facts)
    if not version.schedule:
        yield (
            "It has no schedule, so it runs only when it is triggered."
            + (" It is paused." if dag.paused else "")
        )
    elif dag.next_run_after and not facts.source.moving_start_date():
        yield _next_run(facts)
    elif dag.next_date and not dag.next_run_after and not facts.is_remote:
        # lab.server.database.schedule_hold clears the latter.
        yield (
            "The lab has turned its schedule off, so only the runs that you ask for start. "
            f'`af.dag("{dag.dag_id}").unpause()` starts it. Under pytest a schedule starts no run.'
        )
    elif dag.next_date and not dag.next_run_after:  # Airflow 3.1, at `max_active_runs`
        yield f"Its next scheduled run is for {facts.label(dag.next_date)}."
    elif not dag.next_run_after and not version.asset_condition and runs:
        ended = f": its end_date is {facts.label(version.end_date)}" if version.end_date else ""
        yield f"Its schedule, {version.schedule}, has no further date{ended}."
    if _will_run_again(facts) and (full := limits.runs_ahead(facts)):
        yield f"No other run starts until one ends: its `max_active_runs` is {full[0]}."
    named = {place.line for place in facts.source.moving_start_date() if version.schedule}
    warned = {
        int(n) for n in re.findall(r"Line (\d+), Col", facts.schedule.warnings.get(MOVING, ""))
    }
    if warned and not named:
        yield (
            f"Airflow warns that {facts.file} builds a DAG from a value that changes at each parse "
            f"(line {listed(map(str, sorted(warned)))}), so each parse makes a new version of it. "
            "Use a fixed value there, or compute it inside a task."
        )


def _will_run_again(facts: Facts) -> bool:
    is_at_limit = facts.is_remote and facts.dag.next_date  # 3.1 then gives no due time
    return bool(facts.dag.next_run_after or is_at_limit or facts.version.asset_condition)


def _next_run(facts: Facts) -> str:
    dag, version = facts.dag, facts.version
    due = dag.next_run_after or facts.now
    tense = "is due at" if due > facts.now else "has been due since"
    text = f"Its next scheduled run {tense} {facts.label(due.replace(microsecond=0))}."
    if dag.next_date and dag.next_date < due:
        text += f" It is for the interval from {facts.label(dag.next_date)}, which must end first."
    if version.start_date and version.start_date > facts.now:
        text += f" Its start_date, {facts.label(version.start_date)}, is in the future."
    elif version.start_date and version.periodic and not version.catchup:
        text = lines(text, "Without `catchup=True`, earlier dates get runs only from a backfill.")
    return text
