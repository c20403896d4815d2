"""Pulls that found nothing. They give None, and the run stays green.

The code may be ready for None, so a pull is a fault only if the run shows what was meant.
"""

from collections.abc import Iterator

from lab.api.models import XCom
from lab.api.recorded import IN_ARGUMENT, IN_TEMPLATE, RETURN_VALUE, Lookup
from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.records import Task
from lab.diagnosis.explain.wording import lines, listed, nearest
from lab.diagnosis.readback import values
from lab.diagnosis.topics import Topic

Mistake = tuple[str, str, str]  # the rule, the reason and the fix


def empty_pulls(facts: Facts) -> Iterator[Diagnosis]:
    seen = set()
    for task, pull in of_run(facts):
        if (task.task_id, pull) not in seen and (diagnosis := _judge(facts, task, pull)):
            seen.add((task.task_id, pull))
            yield diagnosis


def notes(facts: Facts) -> Iterator[str]:
    for task, pull in of_run(facts):
        source = pull.task_id or task.task_id
        if _judge(facts, task, pull) or (pull.has_default and pull.place != IN_ARGUMENT):
            continue
        is_of_this_run = pull.dag_id in (None, facts.dag_id) and not pull.is_of_other_run
        start = f"{task.task_id} asked for {values.name_of(pull)}, and got None"
        if not is_of_this_run or source == task.task_id:
            yield f"{start}."
        elif not _succeeded(facts, source):
            states = listed(other.state or "not started" for other in facts.instances([source]))
            yield f"{start}: the state of {source} is {states}."
        elif pull.key != RETURN_VALUE:
            yield f"{start}. Keys from {source}: {listed(sorted(_keys(facts, source)))}."
        elif any(not each.stores_result for each in facts.recorded_of(source)):
            yield f"{start}: {source} has `do_xcom_push=False`, so its result is not stored."
        else:
            yield f"{task.task_id} pulls what {source} returned, which is None."


def of_run(facts: Facts) -> Iterator[tuple[Task, Lookup]]:
    """The pulls that gave None, in the tasks that have ended."""
    for task in facts.tasks_in("success", "failed", "skipped"):
        if not task.stub and (record := facts.recorded.get(task.name)):
            for lookup in values.answered(record.lookups):
                if lookup.kind == "XCom" and lookup.value is None:
                    yield task, lookup


@finds(Section.GREEN, "pull-no-run-id", "A pull names another DAG, and no run of it")
def _judge(facts: Facts, task: Task, pull: Lookup) -> Diagnosis | None:
    if pull.place == IN_ARGUMENT:
        return _missing_output(facts, task, pull)
    if pull.is_of_other_run or (pull.has_default and task.state != "failed"):
        return None
    topic = Topic.EMPTY_PULL
    if pull.dag_id and pull.dag_id != facts.dag_id:
        if pull.dag_id not in facts.latest_xcoms:
            return None  # DAGs on one schedule do share their run ids
        rule, topic = "pull-no-run-id", Topic.CROSS_DAG_PULL
        because = f"without `run_id`, it looks for a run of {pull.dag_id} with this run's id"
        fix = "Give both `task_ids` and `run_id`. A parent can send its `{{ run_id }}` in conf."
        latest = _names(facts.latest_xcoms[pull.dag_id])
        stored = f"XComs in the latest run of {pull.dag_id}: {latest}"
    elif mistake := _from_this_run(facts, task, pull):
        rule, because, fix = mistake
        if rule == "pull-group-prefix":
            topic = Topic.TASK_GROUPS
        # Only what is upstream is sure to be there when the task starts.
        before = facts.upstream(task.task_id)
        near = tuple(
            xcom
            for xcom in facts.xcoms
            if xcom.task_id != task.task_id
            and (xcom.task_id in before or xcom.task_id == pull.task_id or not before)
        )
        stored = f"XComs that {'earlier' if before else 'other'} tasks stored: {_names(near)}"
    else:
        return None
    what = f"The pull of {pull.key!r} in {task.task_id} finds nothing: {because}."
    return Diagnosis(rule, what, lines(_where(facts, task, pull), stored), fix, topic)


def _where(facts: Facts, task: Task, pull: Lookup) -> str:
    if pull.place != IN_TEMPLATE:
        return f"It is in {pull.place}." if pull.place else ""
    fields = [name for name, text in facts.templates(task.task_id).items() if "xcom_pull" in text]
    return f"It is in the template of its `{fields[0]}`." if len(fields) == 1 else ""


def _missing_output(facts: Facts, task: Task, pull: Lookup) -> Diagnosis | None:
    """With `multiple_outputs`, a key that the returned dict lacks is passed on as None."""
    source = pull.task_id or ""
    keys = _keys(facts, source) - {RETURN_VALUE}
    if not keys or pull.key in (*keys, RETURN_VALUE) or not _succeeded(facts, source):
        return None
    # Without `multiple_outputs`, the task fails before it gets its arguments.
    if not task.rendered or (task.state != "failed" and not nearest(pull.key, keys)):
        return None
    return Diagnosis(
        "pull-unknown-key",
        f"{task.task_id} got None for {pull.key!r}: {source} stored no such key.",
        f"Keys from {source}: {listed(sorted(keys))}",
        f"Add that key to what the stub of {source} returns."
        if _is_stubbed(facts, source)
        else f"Use a key that {source} returns.",
        Topic.TASKFLOW,
    )


@finds(Section.GREEN, "pull-no-task-ids", "A pull names no task, and another task has that key")
@finds(Section.GREEN, "pull-too-early", "The value was pushed after the pull")
@finds(Section.GREEN, "pull-group-prefix", "A pull leaves the group's name out of a task's id")
@finds(Section.GREEN, "pull-unknown-task", "The run has no task with the id that a pull names")
@finds(Section.GREEN, "pull-unknown-key", "That task succeeded without storing the key")
def _from_this_run(facts: Facts, task: Task, pull: Lookup) -> Mistake | None:
    own, source = task.task_id, pull.task_id
    holders = sorted({xcom.task_id for xcom in facts.xcoms if xcom.key == pull.key} - {own})
    if source is None:
        if not holders:
            return None  # it may look for a key that it pushes itself
        example = holders[0] if len(holders) == 1 else "..."
        fix = f'Name the task that pushed it: `task_ids="{example}"`.'
        return "pull-no-task-ids", "without `task_ids`, it looks only at its own task", fix
    if source in holders:
        if source in facts.upstream(own):
            return None  # it stored None, or under another map index
        return "pull-too-early", f"it ran before {source}", f"Order them: `{source} >> {own}`."
    if source not in facts.definitions and ", " not in source:
        grouped = sorted(name for name in facts.definitions if name.endswith(f".{source}"))
        # The same group's task is the one meant, where several groups have one of that name.
        sibling = f"{own.rpartition('.')[0]}.{source}"
        if grouped:
            fix = f'Use the whole id: `task_ids="{sibling if sibling in grouped else grouped[0]}"`.'
            return "pull-group-prefix", f"the id of {source} begins with its group's name", fix
        return "pull-unknown-task", f"there is no task {source!r}", "Correct `task_ids`."
    # A skipped or failed task is expected to store nothing, and any task may return None.
    if source == own or not _succeeded(facts, source):
        return None
    if pull.key == RETURN_VALUE and (not _keys(facts, source) or _is_stubbed(facts, source)):
        return None
    fix = f"Use a `key` that {source} pushes, or push this key from that task."
    if _is_stubbed(facts, source):
        fix = f"Give the stub of {source} that key: `pushes={{{pull.key!r}: ...}}`."
    elif not _was_needed(facts, task, pull):
        return None
    return "pull-unknown-key", f"{source} stored no such key", fix


def _was_needed(facts: Facts, task: Task, pull: Lookup) -> bool:
    """The task failed, or rendered the None, or its source stored something that nobody took."""
    is_rendered = any("None" in text for text in task.rendered.values() if isinstance(text, str))
    taken = {
        lookup.key
        for record in facts.recorded.values()
        for lookup in record.lookups
        if lookup.task_id == pull.task_id and lookup.value
    }
    keys = _keys(facts, pull.task_id or "")
    # Many operators return something by the way, so a result counts only if it is all there is.
    is_left_over = (keys - {RETURN_VALUE} or keys) - taken
    return (
        task.state == "failed" or (pull.place == IN_TEMPLATE and is_rendered) or bool(is_left_over)
    )


def _keys(facts: Facts, task_id: str) -> set[str]:
    return {xcom.key for xcom in facts.xcoms if xcom.task_id == task_id}


def _succeeded(facts: Facts, task_id: str) -> bool:
    return {task.state for task in facts.instances([task_id])} == {"success"}


def _is_stubbed(facts: Facts, task_id: str) -> bool:
    return any(task.stub for task in facts.instances([task_id]))


def _names(xcoms: tuple[XCom, ...]) -> str:
    return listed(sorted(f"{xcom.key} from {xcom.task_id}" for xcom in xcoms))
