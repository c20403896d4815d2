"""The rules, and how their findings become one explanation that fits a screen.

A rule is a pure function from `Facts` to diagnoses or to notes. To add one, put it in a list here.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain, islice

from lab.api.models import FINISHED
from lab.diagnosis.explain import (
    assets,
    callbacks,
    changes,
    clues,
    failures,
    green,
    interruptions,
    parse_time,
    pulls,
    refusals,
    schedule,
    skips,
    stubs,
    swallowed,
    under_way,
    values,
)
from lab.diagnosis.explain.explanation import Diagnosis, Explanation
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.records import Gap
from lab.diagnosis.explain.waits import Waits

Rule = Callable[[Facts], Iterable[Diagnosis]]
Note = Callable[[Facts], Iterable[str]]

MAX_DIAGNOSES_PER_RULE, MAX_NOTES_PER_RULE = 3, 8
MAX_LINES, MAX_NOTES = 26, 10  # of all diagnoses, and all rules' notes
SCREEN = 40  # lines, of which the clues get what is left
# These say what happened, and not why.
NO_CAUSE = ("task-failed", "task-timeout", "sensor-timeout", "run-timeout", "hidden-failure")

ENDED: list[Rule] = [
    refusals.logged,
    failures.failure,
    green.hidden_failure,
    skips.skipped_join,
    skips.distant_choice,
    pulls.empty_pulls,
    values.unrendered,
    parse_time.template_used_early,
    parse_time.unsteady_value,
    parse_time.task_outside,
    callbacks.of_tasks,
    callbacks.of_dag,
    callbacks.of_deadline,
    callbacks.called,
    green.no_tasks,
    green.children,
    assets.misspelt_outlet,
]
ENDED_NOTES: list[Note] = [
    stubs.of_run,
    skips.notes,
    interruptions.notes,
    pulls.notes,
    changes.notes,
    values.notes,
    green.children_not_awaited,
    parse_time.no_effect,
    swallowed.notes,
    assets.start_nothing,
    callbacks.notes,
]
UNDER_WAY: list[Rule] = [
    refusals.logged,
    under_way.full_limits,
    under_way.too_many_runs,
    under_way.retrying,
    failures.failure,
    callbacks.of_deadline,
]
UNDER_WAY_NOTES: list[Note] = [
    under_way.progress,
    stubs.of_run,
    under_way.waiting,
    under_way.behind,
    skips.notes,
    interruptions.notes,
]
# For a stuck run, these follow the reason why it is stuck.
STUCK: list[Rule] = [refusals.logged, under_way.retrying, failures.failure, callbacks.of_deadline]
STUCK_NOTES: list[Note] = [under_way.side_by_side, stubs.of_run, under_way.behind, skips.notes]
OF_A_DAG: list[Rule] = [
    schedule.halted,
    schedule.moving_start_date,
    schedule.misplaced_argument,
    schedule.no_tasks,
    schedule.no_dates,
    schedule.behind_stuck_run,
    assets.never_updated,
    assets.misspelt_outlet,
    schedule.missing_pool,
    schedule.warnings,
    parse_time.template_used_early,
    parse_time.task_outside,
    callbacks.called,
]
DAG_NOTES: list[Note] = [stubs.of_dag, schedule.notes, assets.awaited, parse_time.no_effect]
# Without these facts, a rule would take what it cannot see for a fault.
NEEDS: dict[Rule | Note, Gap] = {
    pulls.empty_pulls: Gap.XCOMS,
    pulls.notes: Gap.XCOMS,
    assets.never_updated: Gap.SCHEDULE,
    assets.misspelt_outlet: Gap.SCHEDULE,
    assets.awaited: Gap.SCHEDULE,
}


def of_run(facts: Facts) -> Explanation:
    if facts.ended:
        return _with_clues(facts, _apply(facts, ENDED, ENDED_NOTES))
    if diagnosis := hold_up(facts):
        return _apply(facts, [lambda _: [diagnosis], *STUCK], STUCK_NOTES)
    return _apply(facts, UNDER_WAY, UNDER_WAY_NOTES)


def of_dag(facts: Facts) -> Explanation:
    return _apply(facts, OF_A_DAG, DAG_NOTES)


def hold_up(facts: Facts) -> Diagnosis | None:
    """Why the run will get no further, though a timeout may yet end it."""
    return Waits(facts, timeouts=False).of_run(*facts.key)


def advice(facts: Facts) -> str:
    """For a wait that ran out of time. More time is advised only where a task is at work."""
    limited = (rule(facts) for rule in (under_way.full_limits, under_way.retrying))
    if diagnosis := hold_up(facts) or next(chain.from_iterable(limited), None):
        return diagnosis.fix
    active = [task for task in facts.tasks if task.state not in (None, *FINISHED)]
    if active and all(task.is_sensor for task in active):
        return f"Check that {active[0].name} waits for the right thing, and that it will arrive."
    slow = "If it is only slow, wait longer: `.wait(timeout=600)`."
    for task in facts.tasks_in("running"):
        is_waiting = task.is_sensor or task.rendered.get("wait_for_completion")
        has_limit = facts.definition(task.task_id).execution_timeout
        if not is_waiting and not has_limit and Gap.OLD_VERSION not in facts.gaps:
            return f"{slow} If {task.name} hangs, give it an `execution_timeout`: it has none."
    return slow


def obstacle(facts: Facts, task: str | None = None) -> Diagnosis | None:
    """Why waiting cannot help: for the run's end or, given a task's name, for that task."""
    waits = Waits(facts, timeouts=True)
    if task is None or facts.ended:
        return waits.of_run(*facts.key) or refusals.before_retry(facts, facts.ordered)
    names = (task, task.partition("[")[0])  # a mapped task may have yet to expand
    return waits.of_tasks(facts, [other for other in facts.ordered if other.name in names])


def _with_clues(facts: Facts, explanation: Explanation) -> Explanation:
    if any(diagnosis.rule not in NO_CAUSE for diagnosis in explanation.diagnoses):
        return explanation
    # Less a line for each diagnosis's lesson, and one for the heading.
    room = SCREEN - len(str(explanation).splitlines()) - len(explanation.diagnoses) - 1
    new = (clue for clue in clues.of_run(facts) if clue not in explanation.notes)
    return replace(
        explanation,
        notes=(*explanation.notes, *islice(new, max(room, 0))),
        is_clear=not explanation.diagnoses and not explanation.notes,
    )


def _apply(facts: Facts, rules: list[Rule], note_rules: list[Note]) -> Explanation:
    rules = [rule for rule in rules if NEEDS.get(rule) not in facts.gaps]
    note_rules = [rule for rule in note_rules if NEEDS.get(rule) not in facts.gaps]
    by_rule = [list(dict.fromkeys(rule(facts))) for rule in rules]
    shown: list[Diagnosis] = []
    height = 0
    for diagnosis in chain.from_iterable(group[:MAX_DIAGNOSES_PER_RULE] for group in by_rule):
        # One more for the line that names its lesson.
        height += len(str(diagnosis).splitlines()) + 1
        if height <= MAX_LINES or not shown:
            shown.append(diagnosis)
    groups = [list(dict.fromkeys(rule(facts))) for rule in note_rules]
    notes = [note for group in groups for note in group[:MAX_NOTES_PER_RULE]][:MAX_NOTES]
    if more := sum(map(len, by_rule)) + sum(map(len, groups)) - len(shown) - len(notes):
        notes.append(f"Left out, to keep this short: {more:,} more.")
    return Explanation(tuple(shown), tuple(notes), tuple(gap.value for gap in facts.gaps))
