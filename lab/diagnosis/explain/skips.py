"""Why tasks did not run, each followed back to its root."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from lab.api.models import FINISHED
from lab.diagnosis.explain import sensors
from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.records import Choice, Gap, Task
from lab.diagnosis.explain.wording import listed, redact, were
from lab.diagnosis.topics import Topic

FAILED = ("failed", "upstream_failed")
# What each trigger rule needs of the upstream tasks.
NEEDS = {
    "all_success": "every upstream task to succeed",
    "all_failed": "every upstream task to fail",
    "all_skipped": "every upstream task to be skipped",
    "all_done_min_one_success": "one upstream task to succeed, and none to be skipped",
    "all_done_setup_success": "its setup to succeed",
    "one_success": "one upstream task to succeed",
    "one_failed": "one upstream task to fail",
    "one_done": "one upstream task to succeed or fail",
    "none_failed": "no upstream task to fail",
    "none_failed_min_one_success": "one upstream task to succeed, and none to fail",
    "none_skipped": "no upstream task to be skipped",
}
AFTER_SKIP = "With `none_failed`, a task runs after a skip too."
RUNS_AFTER_SKIPS = ("all_done", "always", "none_failed")


@dataclass(frozen=True)
class Reason:
    root: str  # completes "It was skipped: ..."
    otherwise: str = ""  # how to have the task run
    branch: str = ""  # the task whose choice is the root
    after: bool = False  # whether the root reached it through its trigger rule
    ends_run: bool = False  # then Airflow skips all that is unfinished at once, by no trigger rule


def notes(facts: Facts) -> Iterator[str]:
    """Accounts for every task that has ended, or never will, in a way that is not its failure."""
    yield from _not_run(facts)
    joins = {task.name for task, _ in _joins(facts)}
    by_root: dict[tuple[str, str], tuple[list[Task], list[Task]]] = {}
    reasons = _reasons(facts)
    for task in facts.tasks_in("skipped"):
        if task.name not in joins:
            reason = reasons[task.name]
            by_root.setdefault((reason.root, reason.otherwise), ([], []))[reason.after].append(task)
    for (root, otherwise), (first, later) in by_root.items():
        note = f"{were(task.name for task in first or later)} skipped: {root}."
        if len(first) == 1 and root.startswith(f"{first[0].name} "):
            note = f"{root}."
        parts = [note, otherwise]
        if first and later:
            names = listed(task.name for task in later)
            parts.append(f"The skip spread to {names}, by {_rules(facts, later)}. {AFTER_SKIP}")
        yield " ".join(filter(None, parts))
    if removed := facts.tasks_in("removed"):
        yield f"{were(t.name for t in removed)} removed: the DAG, or a mapped list, changed."
    if facts.ended and facts.marked():
        if facts.run.state == "success":
            yield "The run was marked success, through Airflow's UI or API."
    elif marked := [task.name for task in facts.tasks_in("success") if facts.marked(task)]:
        yield f"{were(marked)} marked success, through Airflow's UI or API."
    if facts.ended and (
        left := [task.name for task in facts.ordered if task.state not in FINISHED]
    ):
        yield f"{were(left)} not finished when the run ended."
    if facts.tasks and (absent := _outside_own_dates(facts)):
        yield f"{were(absent)} left out of this run by a task's own `start_date` or `end_date`."


@finds(
    Section.SKIP,
    "join-skipped",
    "A task with `all_success` is downstream of both sides of a branch",
)
def skipped_join(facts: Facts) -> Iterator[Diagnosis]:
    """A task that needs both the side that a branch took and the side that it did not."""
    seen = set()
    for task, (skipped, reason) in _joins(facts):
        if task.task_id not in seen:
            seen.add(task.task_id)
            yield Diagnosis(
                "join-skipped",
                f"{task.task_id} was skipped because {skipped.name} was.",
                f"{skipped.name} was skipped: {reason.root}.\n"
                f"The trigger rule of {task.task_id} is `all_success`, so it is skipped too.",
                f'Give {task.task_id} `trigger_rule="none_failed_min_one_success"`.',
                Topic.SKIPPED_JOIN,
            )


@finds(
    Section.SKIP,
    "branch-not-downstream",
    "A branch chose a task that is not directly downstream of it",
)
def distant_choice(facts: Facts) -> Iterator[Diagnosis]:
    """A branch follows only the tasks directly after it, and skips the way to any other."""
    for choice in facts.choices:
        direct = facts.downstream(choice.task_id)
        for task in facts.instances(_named(facts, choice)):
            # Naming a task further down as well as the way to it is harmless.
            on_the_way = set(choice.followed or ()) & facts.upstream(task.task_id)
            if task.task_id not in direct and not on_the_way:
                yield Diagnosis(
                    "branch-not-downstream",
                    f"{choice.task_id} chose {task.task_id}, which is not directly downstream of "
                    "it.",
                    f"It can choose from: {listed(direct)}",
                    f"Return one of those, or add `{choice.task_id} >> {task.task_id}`.",
                    Topic.BRANCHING,
                )


def _not_run(facts: Facts) -> Iterator[str]:
    roots: dict[str, frozenset[str]] = {}  # by task id, the failed tasks behind its state
    by_roots: dict[frozenset[str], list[Task]] = {}
    for task in facts.ordered:
        own = roots.get(task.task_id, frozenset())
        if task.state == "failed":
            roots[task.task_id] = own | {task.task_id}
        elif task.state == "upstream_failed":
            upstream = facts.definition(task.task_id).upstream
            failed = frozenset[str]().union(*(roots.get(name, ()) for name in upstream))
            # A failed setup also stops the tasks that do not come directly after it.
            failed = failed or frozenset(roots.keys() & facts.upstream(task.task_id))
            roots[task.task_id] = own | failed
            by_roots.setdefault(failed, []).append(task)
    for failed, tasks in by_roots.items():
        names = listed(task.name for task in tasks)
        if failed:
            causes = listed(sorted(failed))
            yield f"{names} did not run, by {_rules(facts, tasks)}: {causes} failed."
        else:
            yield f"{names} did not run: {rule_and_states(facts, tasks[0])}."


def _reasons(facts: Facts) -> dict[str, Reason]:
    """For each skipped task, by name."""
    reasons: dict[str, Reason] = {}
    by_id: dict[str, Reason] = {}
    for task in facts.tasks_in("skipped"):
        reason = _own_reason(facts, task) or _chosen(facts, task)
        definition = facts.definition(task.task_id)
        sources = [name for name in definition.mapped_over or () if name in by_id]
        if not reason and sources and definition.trigger_rule in RUNS_AFTER_SKIPS:
            reason = Reason(f"{were(sources)} skipped, so there was no list to map over")
        # Under these rules, a skip upstream is not what skips a task.
        if not reason and definition.trigger_rule not in (
            "one_failed",
            "all_failed",
            "all_skipped",
        ):
            before = (by_id[name] for name in definition.upstream if name in by_id)
            if first := next(before, None):
                reason = replace(first, after=not first.ends_run)
        reasons[task.name] = by_id[task.task_id] = reason or _last_reason(facts, task)
    return reasons


def _own_reason(facts: Facts, task: Task) -> Reason | None:
    events = [event.event for event in facts.events_of(task)]
    if facts.marked(task):
        return Reason(
            "someone set that state, through Airflow's UI or API", "Clear the task to run it."
        )
    if "skip task" in events:
        return Reason(
            "the DAG has `fail_fast`, and a task failed",
            "Without `fail_fast`, the other tasks continue.",
        )
    if not task.try_number:
        return None
    if facts.logged(task, "Dag Run already exists"):
        return Reason(
            "the run to trigger exists already, and `skip_when_already_exists` is set",
            "`reset_dag_run=True` reruns the existing run.",
        )
    entry = facts.logged(task, "Skipping task.")
    # Before 3.2 only its log shows that a task skipped itself.
    if "skipped" not in events and not (entry and facts.is_remote):
        return None
    said = redact(entry.fields["reason"]).removesuffix(".") if entry else ""
    if task.is_sensor and ("timed out" in said or "_fail" in said):
        diagnosis = sensors.cannot_succeed(facts, task)
        detail = (
            f"{diagnosis.what} {diagnosis.evidence}" if diagnosis else sensors.sought(facts, task)
        )
        root = (
            f"{task.task_id} gave up, and was skipped because of its `soft_fail` or `never_fail`. "
            f"{detail}"
        )
        return Reason(root.rstrip(". "), "Without that setting, it fails.")
    otherwise = "Any other exception fails it."
    if task.rendered.get("bash_command"):
        otherwise = "With `skip_on_exit_code=None`, that exit code fails it."
    return Reason(f"{task.task_id} skipped itself" + (f" ({said})" if said else ""), otherwise)


def _chosen(facts: Facts, task: Task) -> Reason | None:
    definition = facts.definition(task.task_id)
    for choice in facts.choices:
        name = choice.task_id
        is_passed_over = (
            choice.followed is not None
            and name in definition.upstream
            and task.task_id not in choice.followed
        )
        if not is_passed_over and task.task_id not in choice.skipped:
            continue
        if any("LatestOnly" in other.operator for other in facts.instances([name])):
            return Reason(
                f"{name} lets only the latest scheduled run continue",
                f"A task that is not downstream of {name} runs for every date.",
            )
        if is_passed_over:
            chosen = listed(_named(facts, choice) or choice.followed or ["no task"])
            return Reason(
                f"the branch {name} chose {chosen}",
                "A branch runs only the tasks that its function returns, which may be a list.",
                name,
            )
        result = _result(facts, choice, "Condition result is ")
        root = f"the short circuit {name} returned {redact(result) or 'a false value'}"
        if definition.trigger_rule in RUNS_AFTER_SKIPS and name not in definition.upstream:
            root += ", and overrides trigger rules without `ignore_downstream_trigger_rules=False`"
        return Reason(root, "A true value lets the run continue.")
    return None


def _last_reason(facts: Facts, task: Task) -> Reason:
    definition = facts.definition(task.task_id)
    ended_by_run = facts.timed_out or (facts.ended and facts.marked())
    upstream = facts.instances(definition.upstream)
    if ended_by_run and (definition.trigger_rule == "all_success" or task.try_number):
        how = (
            "exceeded its `dagrun_timeout`" if facts.timed_out else f"was marked {facts.run.state}"
        )
        otherwise = (
            "A task's own `execution_timeout` would fail it instead." if facts.timed_out else ""
        )
        return Reason(f"the run {how} first", otherwise, ends_run=True)
    is_unexpanded = definition.mapped_over is not None and task.map_index < 0
    if is_unexpanded and definition.trigger_rule not in ("one_failed", "all_failed"):
        source = f" from {listed(definition.mapped_over)}" if definition.mapped_over else ""
        return Reason(
            f"the list{source} to map over was empty", "A mapped task runs once for each item."
        )
    if not upstream:
        return Reason("Airflow recorded no reason")
    return Reason(rule_and_states(facts, task), "With `all_done`, it runs whatever their states.")


def rule_and_states(facts: Facts, task: Task) -> str:
    definition = facts.definition(task.task_id)
    by_state: dict[str, list[str]] = {}
    for other in facts.instances(definition.upstream):
        by_state.setdefault(other.state or "not started", []).append(other.name)
    states = "; ".join(f"{state}: {listed(names)}" for state, names in by_state.items())
    if definition.mapped_over and set(by_state) == {"success"} and task.state in FAILED:
        return f"{listed(definition.mapped_over)} gave no list to map over"
    if not (rule := definition.trigger_rule):
        return f"its trigger rule was not met ({states})"
    return f"the trigger rule `{rule}` needs {NEEDS.get(rule, 'other states')} ({states})"


def _joins(facts: Facts) -> Iterator[tuple[Task, tuple[Task, Reason]]]:
    if not any(choice.followed for choice in facts.choices):
        return
    reasons = _reasons(facts)
    followed = {choice.task_id: set(choice.followed or ()) for choice in facts.choices}
    for task in facts.tasks_in("skipped"):
        definition = facts.definition(task.task_id)
        if definition.trigger_rule != "all_success" or not reasons[task.name].after:
            continue
        upstream = facts.instances(definition.upstream)
        if task.map_index >= 0:  # in a mapped group, each item has branches of its own
            upstream = [other for other in upstream if other.map_index in (-1, task.map_index)]
        skipped = [(other, reasons[other.name]) for other in upstream if other.state == "skipped"]
        branches = {reason.branch for _, reason in skipped}
        # Another reason, such as a skip on the side that was taken, would have skipped it anyway.
        if len(branches) == 1 and (taken := followed.get(branches.pop())):
            before = {other.task_id for other in upstream if other.state == "success"}
            if task.task_id in taken or any(taken & {a, *facts.upstream(a)} for a in before):
                yield task, skipped[0]


def _named(facts: Facts, choice: Choice) -> list[str]:
    """The tasks that a branch's function returned."""
    logged = _result(facts, choice, "Following branch ")
    return sorted(name for name in facts.definitions if repr(name) in logged)


def _result(facts: Facts, choice: Choice, start: str) -> str:
    tasks = facts.instances([choice.task_id])
    entry = facts.logged(tasks[0], start) if len(tasks) == 1 else None
    return entry.event.removeprefix(start) if entry else ""


def _rules(facts: Facts, tasks: list[Task]) -> str:
    if Gap.OLD_VERSION in facts.gaps:
        return "the trigger rules"
    rules = sorted({f"`{facts.definition(task.task_id).trigger_rule}`" for task in tasks})
    return f"the trigger rule{'s' * (len(rules) > 1)} {listed(rules)}"


def _outside_own_dates(facts: Facts) -> list[str]:
    when = facts.run.logical_date
    return [
        task_id
        for task_id, task in sorted(facts.definitions.items())
        if when
        and not facts.instances([task_id])
        and not (task.start_date or when) <= when <= (task.end_date or when)
    ]
