"""Runs that succeeded without doing what they were for."""

from collections.abc import Iterator

from lab.api.models import TEARDOWN_RULE
from lab.diagnosis.explain import failures, waits
from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.records import Gap
from lab.diagnosis.explain.wording import listed
from lab.diagnosis.topics import Topic


@finds(
    Section.FAILURE,
    "hidden-failure",
    "The run succeeded although a task failed, because of a leaf or a teardown",
)
def hidden_failure(facts: Facts) -> Iterator[Diagnosis]:
    """Airflow gives a run the state of its leaves, and by default a teardown is not one."""
    if facts.run.state != "success" or not (failed := facts.tasks_in("failed")) or facts.marked():
        return
    name = failed[0].task_id
    what = "The run succeeded anyway: only its leaf tasks, the last ones, decide its state."
    if Gap.OLD_VERSION in facts.gaps:
        fix = f"Add a last task after {name} that keeps the default trigger rule."
        yield Diagnosis("hidden-failure", what, "", fix, Topic.HIDDEN_FAILURE)
        return
    counted = {
        task_id: task for task_id, task in facts.definitions.items() if _counts(facts, task_id)
    }
    leaves = sorted(
        counted.keys() - {upstream_id for task in counted.values() for upstream_id in task.upstream}
    )
    after = [leaf for leaf in leaves if name in facts.upstream(leaf)]
    # The failure stopped spreading at these, which ran or were skipped in spite of it.
    broken = {task.task_id for task in facts.tasks_in("failed", "upstream_failed")}
    absorbing = [
        (task_id, task.trigger_rule)
        for task_id, task in sorted(counted.items())
        if task_id not in broken and broken.intersection(task.upstream)
    ]
    if name not in counted:
        evidence = f"{name} is a teardown, and a teardown's failure does not fail the run."
        fix = f"To make it fail the run, add a last task after both {name} and the work before it. "
        fix += "`on_failure_fail_dagrun=True` alone would hide a failure of that work."
    elif absorbing:
        task_id, rule = absorbing[0]
        evidence = f"{task_id} is the only leaf, and" if leaves == [task_id] else task_id
        evidence += f" has the trigger rule `{rule}`, so the failure did not reach it."
        if leaves != [task_id]:
            evidence += f"\nLeaves after {name}: {listed(after)}"
        fix = f"If {task_id} cleans up, make it a teardown: `.as_teardown()`. Or add a last task "
        fix += f"after {name} that keeps the default trigger rule."
        if rule in ("one_failed", "all_failed"):
            fix = f"If {task_id} reports the failure, use an `on_failure_callback` instead, "
            fix += "or make that task raise an exception at its end."
        elif rule == TEARDOWN_RULE:
            evidence += f"\nWith `on_failure_fail_dagrun=True`, the teardown {task_id} counts."
            fix = f"Add a last task after both {name} and {task_id}, with the default trigger rule."
    else:
        evidence, fix = (
            f"Leaves: {listed(leaves)}",
            "Clear the run to have Airflow set its state again.",
        )
    yield Diagnosis("hidden-failure", what, evidence, fix, Topic.HIDDEN_FAILURE)


def _counts(facts: Facts, task_id: str) -> bool:
    """Where Airflow does not say, a teardown that failed in a green run cannot have counted."""
    if (decides_run := facts.definition(task_id).decides_run) is not None:
        return decides_run
    return all(task.state != "failed" for task in facts.instances([task_id]))


@finds(
    Section.GREEN,
    "no-tasks",
    "A successful run has no tasks, such as one dated before `start_date`",
)
def no_tasks(facts: Facts) -> Iterator[Diagnosis]:
    if facts.run.state != "success" or facts.tasks:
        return
    when, start, end = facts.run.logical_date, facts.version.start_date, facts.version.end_date
    evidence = ""
    fix = "Check that the DAG has tasks, and that their start_date and end_date cover this date."
    if when and start and when < start:
        evidence = f"Its logical date is before the DAG's start_date, {facts.label(start)}."
        fix = "Use a later date or an earlier start_date, or a backfill, which ignores start_date."
    elif when and end and when > end:
        evidence = f"Its logical date is after the DAG's end_date, {facts.label(end)}."
        fix = "Use an earlier date or a later end_date, or a backfill, which ignores end_date."
    yield Diagnosis(
        "no-tasks", "The run succeeded, but no task ran.", evidence, fix, Topic.EMPTY_RUN
    )


@finds(Section.GREEN, "child-failed", "A run that this one started has failed")
def children(facts: Facts) -> Iterator[Diagnosis]:
    # Not under a failed parent, whose view would then depend on how far its children had got.
    for child in facts.children if facts.run.state == "success" else ():
        started = f"The run succeeded, but the run of {child.dag_id} that {child.cause} started"
        if why := failures.of_child(facts, child):
            yield Diagnosis(
                "child-failed",
                f"{started} failed.",
                why,
                f"Correct {child.dag_id}, or the conf that it is given. A TriggerDagRunOperator "
                "fails when its child run fails only if it has `wait_for_completion=True`.",
                Topic.WAITING_FOR_CHILD,
            )
        elif diagnosis := waits.Waits(facts, timeouts=True).of_run(child.dag_id, child.run_id):
            if diagnosis.rule == "awaiting-input":
                continue  # it does what it was written to do
            yield waits.of_child(diagnosis, f"{started} is stuck.")


def children_not_awaited(facts: Facts) -> Iterator[str]:
    """From the arguments, and not from the clock, by which the child may win or lose the race."""
    for child in facts.children:
        waits = [each.argument("wait_for_completion") for each in facts.recorded_of(child.cause)]
        after = [
            task.task_id
            for task in facts.instances(facts.downstream(child.cause))
            if task.start_date
        ]
        if after and waits and waits[0] and waits[0].value.text == "False":
            yield (
                f"{listed(after)} did not wait for the run of {child.dag_id} to end. {child.cause} "
                "succeeds as soon as it has triggered that run, since its `wait_for_completion` "
                "is False by default. Set it to True to wait."
            )
