"""Where a run that is under way has got to, and what it waits for that may pass."""

from collections.abc import Iterator

from lab.api.models import FINISHED
from lab.diagnosis.explain import failures, limits, sensors
from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.wording import lines, listed
from lab.diagnosis.topics import Topic


def progress(facts: Facts) -> Iterator[str]:
    if not facts.run.run_id:
        yield f"A run of {facts.dag_id} is due, and the scheduler has not created it yet."
    elif facts.run.state == "queued":
        yield "The run is queued: the scheduler has not started it."
    elif at := [task for task in facts.ordered if task.state not in (None, *FINISHED)]:
        yield f"The run is in progress: {listed(f'{task.name} is {task.state}' for task in at)}."
    elif left := facts.tasks_in(None):
        yield f"The run is in progress. Not started yet: {listed(task.name for task in left)}."
    else:
        yield "Every task has ended, and the scheduler has not ended the run yet."


def side_by_side(facts: Facts) -> Iterator[str]:
    """For a run that is stuck at one task, while others are under way too."""
    if sum(task.state not in (None, *FINISHED) for task in facts.tasks) > 1:
        yield from progress(facts)


def waiting(facts: Facts) -> Iterator[str]:
    for task in facts.tasks_in(*sensors.WAITING):
        children = [child.dag_id for child in facts.children if child.cause == task.task_id]
        if children:
            yield f"{task.name} waits for its run of {children[0]}."
        elif (task.is_sensor or task.trigger) and (sought := sensors.sought(facts, task)):
            yield f"{task.name} is waiting. {sought}"


def behind(facts: Facts) -> Iterator[str]:
    """The tasks that have no state yet."""
    left = facts.tasks_in(None) if facts.run.state == "running" else []
    if held := [task.name for task in left if task.held_by_past]:
        yield f"Waiting for the previous run, because of `depends_on_past`: {listed(held)}."
    if len(left) < len(facts.tasks) and (names := [t.name for t in left if not t.held_by_past]):
        yield f"Waiting for upstream tasks: {listed(names)}."


@finds(
    Section.PASSING,
    "sensors-hold-slots",
    "Sensors in poke mode hold every slot of a limit",
)
def full_limits(facts: Facts) -> Iterator[Diagnosis]:
    by_limit: dict[str, tuple[limits.Limit, list[str]]] = {}
    for task in facts.tasks_in(*limits.READY):
        for limit in limits.of_task(facts, task):
            by_limit.setdefault(limit.is_full, (limit, []))[1].append(task.name)
    for words, (limit, names) in by_limit.items():
        rule, topic = limit.rule, limit.topic
        fix = f"Wait for the tasks that hold it, or {limit.more}."
        what = f"{words[0].upper()}{words[1:]}."
        if limit.holders and all(holder.is_sensor for holder in limit.holders):
            rule, topic = "sensors-hold-slots", Topic.SENSOR_SLOTS
            fix = f"{limits.RESCHEDULE} Or {limit.more}."
            what += " Sensors hold every slot for as long as they wait."
        evidence = f"{limit.evidence(facts)}\nWaiting for one: {listed(names)}"
        yield Diagnosis(rule, what, evidence, fix, topic)


@finds(Section.PASSING, "max-active-runs", "The run waits its turn")
def too_many_runs(facts: Facts) -> Iterator[Diagnosis]:
    if facts.run.state == "running" or not (full := limits.runs_ahead(facts)):
        return
    if facts.backfill:  # its runs are meant to queue
        return
    limit, ahead = full
    dated = [run.logical_date for run in ahead if run.logical_date]
    dates = [facts.label(date) for date in dated if not date.microsecond]
    yield Diagnosis(
        "max-active-runs",
        f"The run waits its turn: {facts.dag_id} has as many active runs as it allows.",
        lines(f"max_active_runs is {limit}.", f"Going: {listed(dates)}" if dates else ""),
        f'Wait for them, or look for one that is stuck in `af.dag("{facts.dag_id}").runs()`.',
        Topic.ACTIVE_RUNS,
    )


@finds(Section.PASSING, "waiting-to-retry", "A task waits for its next try")
def retrying(facts: Facts) -> Iterator[Diagnosis]:
    fix = "Correct the error, or wait for its `retry_delay`, which is 5 minutes unless set."
    if facts.is_gated:  # in the course, the delay is part of the lesson
        fix += " `af.skip_retry_delays()` retries it at once."
    for task in [] if facts.skips_retry_delays else facts.tasks_in("up_for_retry")[:1]:
        error = failures.exception_of(facts, task)
        yield Diagnosis(
            "waiting-to-retry",
            f"{task.name} failed, and waits for its next try.",
            error.quote if error else "",
            fix,
            Topic.RETRIES,
        )
