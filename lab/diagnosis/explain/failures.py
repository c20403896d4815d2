"""Why a run or a task failed."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from lab.api import log_entries
from lab.api.models import Child
from lab.diagnosis.explain import causes, interruptions, sensors, stubs
from lab.diagnosis.explain.causes import Raised
from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.records import Gap, Task
from lab.diagnosis.explain.wording import lines, listed, redact
from lab.diagnosis.readback import values
from lab.diagnosis.source import settings
from lab.diagnosis.topics import Topic

MAX_OTHER_CAUSES = 4
CALLBACK_FAILED = "Failed to run task callback"
RENDERING_FAILED = "Exception rendering Jinja template"


def failure(facts: Facts) -> Iterator[Diagnosis]:
    """The task that failed first, or else what failed the run."""
    failed = sorted(facts.tasks_in("failed"), key=lambda task: _was_forced(facts, task))
    if facts.run.state == "failed" and (diagnosis := _marked_run(facts) or _timed_out(facts)):
        yield diagnosis
    elif failed:
        diagnosis = _of_task(facts, failed[0])
        evidence = lines(diagnosis.evidence, *_others(facts, failed[1:]))
        yield replace(diagnosis, evidence=evidence, failed_task=failed[0].task_id)
    elif facts.run.state == "failed":
        yield _cancelled(facts) or _nothing_to_map(facts) or _no_failed_task(facts)


def exception_of(facts: Facts, task: Task) -> Raised | None:
    template = ""
    for entry in facts.log(task):
        if entry.event.startswith(RENDERING_FAILED):
            template = entry.event
        # The author's code may log exceptions that it handles, and a callback may raise too.
        elif entry.logger != "task" or entry.event == CALLBACK_FAILED:
            continue
        elif entry.error:
            return causes.raised(facts, entry.error, template)
        elif entry.event == "Task exited":
            return causes.raised(facts, log_entries.Error("SystemExit", entry.fields["exit_code"]))
    return None


def last_output(facts: Facts, task: Task, error: Raised) -> str:
    """Of a Bash command that failed, whose error gives only its exit code."""
    output = facts.output(task)
    return output[-1] if output and error.message.startswith("Bash command failed") else ""


def of_child(facts: Facts, child: Child) -> str:
    """Why a child run failed, as evidence."""
    its = facts.other(child.dag_id, child.run_id)
    if its is None or its.run.state != "failed":
        return ""
    others = tuple(other for other in facts.related if other is not its)
    diagnosis = next(failure(replace(its, related=others)))
    return lines(f"In {child.dag_id}, {diagnosis.what}", diagnosis.evidence)


def _of_task(facts: Facts, task: Task) -> Diagnosis:
    return next(filter(None, (rule(facts, task) for rule in OF_A_TASK)))


def _others(facts: Facts, failed: list[Task]) -> Iterator[str]:
    """A line for each cause. The logs of only so many tasks are read."""
    by_cause: dict[str, list[str]] = {}
    for task in failed:
        cause = ""
        if task.name in facts.logs or _was_forced(facts, task):
            diagnosis = _of_task(facts, task)
            cause = diagnosis.what.partition(" failed: ")[2].removesuffix(".")
            cause = cause or diagnosis.evidence.partition("\n")[0]
        if cause not in by_cause and len(by_cause) >= MAX_OTHER_CAUSES:
            cause = ""
        by_cause.setdefault(cause, []).append(task.name)
    for cause, names in by_cause.items():
        yield f"Also failed: {listed(names)}" + (f" ({cause})" if cause else "")


# Of the run


@finds(Section.FAILURE, "marked-failed", "The run or the task was marked through the UI or the API")
def _marked_run(facts: Facts) -> Diagnosis | None:
    if not facts.marked():
        return None
    what = "The run was marked failed, through Airflow's UI or API."
    fix = "To run it again, use `run.clear()`."
    return Diagnosis("marked-failed", what, "", fix, Topic.MARKING)


@finds(Section.FAILURE, "run-timeout", "The run exceeded its `dagrun_timeout`")
def _timed_out(facts: Facts) -> Diagnosis | None:
    if not (facts.timed_out and facts.version.run_timeout):
        return None
    return Diagnosis(
        "run-timeout",
        "The run failed: it took longer than the DAG's `dagrun_timeout`.",
        lines(
            f"The limit is {facts.version.run_timeout.total_seconds():g} s.",
            *_others(facts, facts.tasks_in("failed")),
        ),
        "Find the task that was slow or waiting, or increase the limit.",
        Topic.LATE_RUNS,
    )


@finds(
    Section.FAILURE,
    "backfill-cancelled",
    "The run was still queued when its backfill was cancelled",
)
def _cancelled(facts: Facts) -> Diagnosis | None:
    # Cancelling leaves a backfill both paused and complete, and fails its queued runs.
    backfill = facts.backfill
    if facts.run.start_date or not (backfill and backfill.is_paused and backfill.completed_at):
        return None
    what = "The run never started: its backfill was cancelled."
    fix = 'Backfill its date again with `reprocess="failed"`.'
    return Diagnosis("backfill-cancelled", what, "", fix, Topic.REPROCESSING)


@finds(
    Section.FAILURE,
    "nothing-to-map",
    "A task is mapped over the result of a task that returned nothing",
)
def _nothing_to_map(facts: Facts) -> Diagnosis | None:
    if Gap.XCOMS in facts.gaps:
        return None
    returned = {xcom.task_id for xcom in facts.xcoms}
    for task in facts.tasks_in(None, "upstream_failed"):
        for source in facts.instances(facts.definition(task.task_id).mapped_over or ()):
            if source.state == "success" and source.task_id not in returned:
                return Diagnosis(
                    "nothing-to-map",
                    f"The run failed: {task.name} is mapped over what {source.name} returns, "
                    "and that task returned nothing.",
                    "",
                    f"Return a list or a dict from {source.name}.",
                    Topic.MAPPING,
                )
    return None


@finds(
    Section.FAILURE, "run-failed", "The run failed for another reason, and none of its tasks did"
)
def _no_failed_task(facts: Facts) -> Diagnosis:
    left = listed(task.name for task in facts.tasks_in(None, "upstream_failed"))
    fix = f"Read the scheduler's reason in {facts.log_of('scheduler')}."
    if stopped := facts.tasks_in("upstream_failed"):
        fix = (
            f"If a task upstream of {stopped[0].name} failed and was cleared alone, use "
            f'`run["{stopped[0].name}"].clear()` too. Otherwise check its trigger rule against '
            "the states of its upstream tasks."
        )
    what = "The run failed, though none of its tasks did."
    return Diagnosis("run-failed", what, f"Never started: {left}", fix)


# Of a task


def _marked(facts: Facts, task: Task) -> Diagnosis | None:
    if not facts.marked(task):
        return None
    what = f"{task.name} was marked failed, through Airflow's UI or API."
    fix = f'To run it again, use `run["{task.name}"].clear()`.'
    return Diagnosis("marked-failed", what, "", fix, Topic.MARKING)


def _was_forced(facts: Facts, task: Task) -> bool:
    return any(event.event == "fail task" for event in facts.events_of(task))


@finds(Section.FAILURE, "fail-fast", "The DAG's `fail_fast` stopped the task")
def _forced(facts: Facts, task: Task) -> Diagnosis | None:
    if not _was_forced(facts, task):
        return None
    what = f"{task.name} failed: the DAG's `fail_fast` stopped it when another task failed."
    return Diagnosis("fail-fast", what, "", "Correct the task that failed first.")


def _stubbed(facts: Facts, task: Task) -> Diagnosis | None:
    error = exception_of(facts, task)
    return stubs.failure(facts, task, error) if error else None


@finds(Section.FAILURE, "child-failed", "The run that a `TriggerDagRunOperator` waited for failed")
def _child_failed(facts: Facts, task: Task) -> Diagnosis | None:
    error = exception_of(facts, task)
    deferred = error and " failed with failed state" in error.message
    if not deferred and not facts.logged(task, "DagRun finished with failed state"):
        return None
    for child in facts.children:
        if child.cause == task.task_id and (why := of_child(facts, child)):
            fix = f"Correct {child.dag_id}, or the conf that it is given, "
            fix += f"then {causes.again(facts, task)}."
            if _triggers_the_same_run(facts, task):
                fix += f" First give {task.name} `reset_dag_run=True`: the child's run exists now."
            return Diagnosis(
                "child-failed",
                f"{task.name} failed: the run of {child.dag_id} that it waited for failed.",
                why,
                fix,
                Topic.WAITING_FOR_CHILD,
            )
    return None


def _triggers_the_same_run(facts: Facts, task: Task) -> bool:
    """Whether clearing the task would ask for a child's run id or date that is taken."""
    given = [task.rendered.get(name) for name in ("trigger_run_id", "logical_date")]
    is_named = any(value not in (None, "NOTSET") for value in given)
    resets = any(settings.of_task(facts.source, task.task_id, "reset_dag_run"))
    return bool(facts.run.logical_date) and is_named and not resets


@finds(Section.FAILURE, "run-exists", "A `TriggerDagRunOperator` found that its run already exists")
def _run_exists(facts: Facts, task: Task) -> Diagnosis | None:
    if not (entry := facts.logged(task, "Dag Run already exists")):
        return None
    target = task.rendered.get("trigger_dag_id", "the DAG that it triggers")
    return Diagnosis(
        "run-exists",
        f"{task.name} failed: {target} already has a run with that id or logical date.",
        entry.event,
        "Use a new id and date, or set `skip_when_already_exists` or `reset_dag_run`.",
        Topic.REPEATED_RUN_ID,
    )


@finds(Section.FAILURE, "task-timeout", "The task exceeded its `execution_timeout`")
@finds(Section.FAILURE, "sensor-timeout", "A sensor exceeded its `timeout`")
def _ran_out_of_time(facts: Facts, task: Task) -> Diagnosis | None:
    error = exception_of(facts, task)
    if not error or error.type not in ("AirflowSensorTimeout", "AirflowTaskTimeout"):
        return None
    limit = facts.definition(task.task_id).execution_timeout
    sought = sensors.sought(facts, task)
    if error.type == "AirflowTaskTimeout" and limit:
        rule, because = "task-timeout", "it ran longer than its `execution_timeout`"
        evidence = lines(f"The limit is {limit.total_seconds():g} s.", sought)
        evidence = lines(evidence, error.quote.partition("\n")[2].replace("Raised", "Stopped"))
        fix = "Find what was slow or waiting, or increase the limit."
    else:
        rule, because = "sensor-timeout", "what it waited for did not come within its `timeout`"
        evidence = lines(error.quote, sought)
        fix = (
            "Check what the sensor looks for and whether anything creates it, or increase "
            "`timeout`."
        )
    what = f"{task.name} failed: {because}."
    if diagnosis := sensors.cannot_succeed(facts, task):
        return replace(diagnosis, what=what, evidence=lines(diagnosis.what, diagnosis.evidence))
    topic = Topic.TIMEOUTS if rule == "task-timeout" else Topic.SENSOR_TIMEOUTS
    return Diagnosis(rule, what, evidence, fix, topic)


@finds(Section.FAILURE, "task-failed", "Any exception without a rule of its own")
def _raised(facts: Facts, task: Task) -> Diagnosis | None:
    if not (error := exception_of(facts, task)):
        return None
    evidence = error.quote
    if output := last_output(facts, task, error):
        evidence += f"\nIts last output: {redact(output)}"
        error = replace(error, message=f"{error.message}\n{output}")
    if record := facts.recorded.get(task.name):
        named = (f"{each.name} = {values.shown(each.value)}" for each in record.variables)
        if variables := "; ".join(named):
            evidence += f"\nOn that line: {redact(variables)}"
    if cause := causes.of(facts, error, task):
        what = f"{task.name} failed: {cause.because}."
        return Diagnosis(cause.rule, what, lines(evidence, cause.evidence), cause.fix, cause.topic)
    fix = (
        f'Correct the error, and run the task again. `run["{task.name}"].log()` has the whole log.'
    )
    return Diagnosis("task-failed", f"{task.name} failed.", evidence, fix)


# The first that applies speaks, and the last always does.
OF_A_TASK: list[Callable[[Facts, Task], Diagnosis | None]] = [
    _marked,
    _forced,
    interruptions.log_too_large,
    interruptions.lost_heartbeat,
    _stubbed,
    _child_failed,
    _run_exists,
    _ran_out_of_time,
    _raised,
    interruptions.killed,
    interruptions.silent,
]
