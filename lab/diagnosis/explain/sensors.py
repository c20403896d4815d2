"""What a sensor looks for, and whether that can ever come."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from lab.api.models import FINISHED
from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import SOON, Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.limits import READY
from lab.diagnosis.explain.records import Target, Task
from lab.diagnosis.explain.wording import as_code, listed, nearest, redact
from lab.diagnosis.source import settings
from lab.diagnosis.topics import Topic

WAITING = ("running", "deferred", "up_for_reschedule")
MAX_SUPPLIERS = 50
SHORT_TIMEOUT = timedelta(seconds=30)  # a sensor that is allowed no longer is left to time out
# Airflow logs the start of a poke and not its result. By now a successful one has ended its task.
POKE_DURATION = timedelta(seconds=3)


def sought(facts: Facts, task: Task) -> str:
    """A sentence, or nothing if the task does not say."""
    if trigger := task.trigger:
        if trigger.moment:
            return f"It wakes at {facts.label(trigger.moment)}."
        if trigger.filepath:
            return f"It looks for the file {redact(trigger.filepath)}."
    if pokes := [entry.event for entry in facts.log(task) if entry.is_poke]:
        return f"Its log says: {redact(pokes[-1]).rstrip('. ')}."
    if command := task.rendered.get("bash_command"):
        return f"It runs: {redact(str(command))}"
    return f"It waits for a {trigger.name}." if trigger else ""


def dates_sought(facts: Facts, task: Task) -> list[datetime]:
    """The logical dates that an ExternalTaskSensor looks for."""
    if task.trigger and task.trigger.logical_dates:
        return list(task.trigger.logical_dates)
    poke = facts.logged(task, "Poking for ")
    match = poke and re.search(r" on (\d\S+) \.\.\.", poke.event)
    return [datetime.fromisoformat(date) for date in match[1].split(",")] if match else []


def cannot_succeed(facts: Facts, task: Task) -> Diagnosis | None:
    """For an ExternalTaskSensor whose run is missing, or has ended in the wrong state."""
    diagnoses = (
        rule(facts, task, target)
        for target in facts.targets.get(task.name, ())
        for rule in (_unknown_name, _no_run, _wrong_state)
    )
    return next(filter(None, diagnoses), None)


def awaited(task: Task, run: Facts) -> list[Task] | None:
    """The tasks of that run which the sensor waits for. None if it waits for the whole run."""
    names, group = _task_ids(task), task.rendered.get("external_task_group_id")
    if not names and not group:
        return None
    return [t for t in run.ordered if t.task_id in names or t.task_id.startswith(f"{group}.")]


def suppliers(facts: Facts, task: Task) -> Iterator[Task]:
    """The tasks of its run that have yet to write what a poking sensor looks for."""
    log = facts.log(task)
    starts = [entry for entry in log if entry.is_poke or entry.event.startswith("Running command")]
    if not starts or facts.now - datetime.fromisoformat(starts[0].time) < POKE_DURATION:
        return
    # Only where a task lacks a slot is it worth reading the code.
    ready = facts.tasks_in(*READY)
    others = {instance.task_id: instance for instance in ready + facts.tasks_in(None) if ready}
    for other in list(others.values())[:MAX_SUPPLIERS]:
        if (
            not other.is_sensor
            and settings.writes_for(facts.source, other.task_id, task.task_id)
            and task.task_id not in facts.upstream(other.task_id)  # else it handles what is found
        ):
            yield other


def gives_up_soon(facts: Facts, task: Task) -> bool:
    """True as well where the code does not show its timeout."""
    # With `soft_fail`, the author plans for the timeout.
    is_planned = any(settings.of_task(facts.source, task.task_id, "soft_fail"))
    limits = [facts.definition(task.task_id).execution_timeout]
    for value in settings.of_task(facts.source, task.task_id, "timeout"):
        if not isinstance(value, int | float):
            return True
        limits.append(timedelta(seconds=value))
    return any(limit <= (SOON if is_planned else SHORT_TIMEOUT) for limit in filter(None, limits))


def _task_ids(task: Task) -> list[str]:
    return [str(name) for name in task.rendered.get("external_task_ids") or ()]


@finds(
    Section.STUCK,
    "sensor-unknown-target",
    "An `ExternalTaskSensor` looks for a DAG or task that does not exist",
)
def _unknown_name(facts: Facts, task: Task, target: Target) -> Diagnosis | None:
    group = task.rendered.get("external_task_group_id")
    names = _task_ids(task) if target.exists else [target.dag_id]
    if group and target.exists and target.knows_groups:
        names.append(group)
    if not (name := next((name for name in names if name not in target.names), None)):
        return None
    grouped = [known for known in target.names if known.endswith(f".{name}")]
    meant = grouped[0] if grouped else nearest(name, target.names)
    missing = f"a task {name!r}, which {target.dag_id}"
    return Diagnosis(
        "sensor-unknown-target",
        f"{task.name} waits for {missing if target.exists else f'a DAG {name!r}, which Airflow'} "
        "does not have.",
        f"The nearest name is {meant!r}." if meant else "",
        f"Correct `{'external_task_id' if target.exists else 'external_dag_id'}`.",
        Topic.EXTERNAL_SENSORS,
    )


@finds(
    Section.STUCK, "sensor-no-run", "An `ExternalTaskSensor` looks for a date that will get no run"
)
@finds(
    Section.STUCK, "sensor-target-paused", "An `ExternalTaskSensor` looks for a run of a paused DAG"
)
def _no_run(facts: Facts, task: Task, target: Target) -> Diagnosis | None:
    if target.run_id or (target.may_be_triggered and not facts.ended):
        return None
    other, own = target.dag_id, facts.run.logical_date
    if target.scheduled:
        if not target.paused:
            return None
        return Diagnosis(
            "sensor-target-paused",
            f"{task.name} waits for a run of {other}, which is paused.",
            "",
            f'Unpause it: `af.dag("{other}").unpause()`.',
            Topic.PAUSED_DAG,
        )
    when = "the moment when this run was triggered"
    fix = "Trigger both DAGs with the same `logical_date`, or give the sensor `execution_date_fn`."
    if not target.date.microsecond:
        when = facts.label(target.date)
        fix = f'Make that run: `af.trigger("{other}", logical_date="{target.date.isoformat()}")`.'
    evidence = f"{other} has no run at {when}."
    if target.nearest and not target.nearest.microsecond:
        evidence += f" Its nearest is {facts.label(target.nearest)}."
        if own and not own.microsecond and abs(own - target.nearest) < timedelta(days=1):
            fix = f"To wait for that run, use `execution_delta={as_code(own - target.nearest)}`."
            fix = (
                "To wait for that run, give no `execution_delta`." if own == target.nearest else fix
            )
    what = f"{task.name} waits for a run of {other} at a certain logical date, but there is none."
    return Diagnosis("sensor-no-run", what, evidence, fix, Topic.EXTERNAL_SENSORS)


@finds(
    Section.STUCK,
    "sensor-wrong-state",
    "What an `ExternalTaskSensor` looks for ended in an unhandled state",
)
def _wrong_state(facts: Facts, task: Task, target: Target) -> Diagnosis | None:
    if not (run := facts.other(target.dag_id, target.run_id or "-")):
        return None
    tasks = awaited(task, run)
    states = {"its run": run.run.state} if tasks is None else {t.name: t.state for t in tasks}
    if not states and run.ended:
        states = {listed(_task_ids(task)): "removed"}
    given = {
        name: settings.of_task(facts.source, task.task_id, f"{name}_states")
        for name in ("allowed", "failed", "skipped")
    }
    lists = [*(given.pop("allowed") or [["success"]]), *given["failed"], *given["skipped"]]
    if not all(isinstance(state_list, list) for state_list in lists):
        return None
    handled = {
        state for state_list in lists if isinstance(state_list, list) for state in state_list
    }
    for name, state in states.items():
        if state in FINISHED and state not in handled:
            argument = "skipped_states" if state == "skipped" else "failed_states"
            return Diagnosis(
                "sensor-wrong-state",
                f"{task.name} waits for {target.dag_id}, where {name} has ended as {state}.",
                f"That is its run of {facts.label(target.date)}.",
                f'Correct the cause, and clear that run. With `{argument}=["{state}"]`, the '
                "sensor stops waiting in that state.",
                Topic.EXTERNAL_SENSORS,
            )
    return None
