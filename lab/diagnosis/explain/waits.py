"""Whether a run can end: follows what waits for what, across runs and DAGs.

Something is stuck if a rule in `stuck.py` or `sensors.py` says so, or if all that could release it
is stuck. That includes a circle, which is a deadlock. Whatever the facts leave open can end.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from lab.api.models import FINISHED
from lab.diagnosis.explain import limits, sensors, stuck
from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.records import Task
from lab.diagnosis.explain.wording import lines, listed
from lab.diagnosis.source import settings
from lab.diagnosis.topics import Topic

MAX_DEPTH = 60  # a longer chain of waits is taken to be able to end
CIRCLE = Diagnosis(
    "deadlock",
    "That is a deadlock: these runs wait for each other.",
    "",
    'Remove one of these waits from the DAGs, and end the runs with `run.mark("failed")`.',
)


class Waits:
    """With `timeouts`, a hold-up that a timeout will soon end does not count."""

    def __init__(self, facts: Facts, *, timeouts: bool) -> None:
        self._facts = facts
        self._timeouts = timeouts
        self._stuck: dict[tuple[str, ...], Diagnosis] = {}
        self._free: set[tuple[str, ...]] = set()
        self._depth = 0
        self.missing: list[tuple[str, str]] = []  # runs that it needed, and the facts lack

    def of_run(self, dag_id: str, run_id: str) -> Diagnosis | None:
        run = self._run(dag_id, run_id)
        return self._visit(run.key, lambda: self._why_run(run)) if run and not run.ended else None

    def of_tasks(self, run: Facts, tasks: list[Task]) -> Diagnosis | None:
        """Why one of these will never end."""
        diagnoses = (self._of_task(run, task) for task in tasks if task.state not in FINISHED)
        return next(filter(None, diagnoses), None)

    def _run(self, dag_id: str, run_id: str) -> Facts | None:
        if not (run := self._facts.other(dag_id, run_id)):
            self.missing.append((dag_id, run_id))
        return run

    def _visit(self, key: tuple[str, ...], why: Callable[[], Diagnosis | None]) -> Diagnosis | None:
        """Depth-first search. A node that is reached again is a deadlock."""
        if key in self._stuck or key in self._free or self._depth >= MAX_DEPTH:
            return self._stuck.get(key)
        known = len(self._stuck)
        self._stuck[key] = CIRCLE
        self._depth += 1
        diagnosis = why()
        self._depth -= 1
        if diagnosis:
            self._stuck[key] = diagnosis
        else:
            self._free.add(key)
            while len(self._stuck) > known:  # what was concluded from the assumption
                self._stuck.popitem()
        return diagnosis

    def _why_run(self, run: Facts) -> Diagnosis | None:
        if diagnosis := stuck.of_run(run):
            return diagnosis
        if run.run.state != "running":
            return self._behind_other_runs(run)
        # Those that are ready first, since a deadlock is told best from the task that lacks a slot.
        tasks = run.tasks_in(*limits.READY) + run.tasks_in(*sensors.WAITING, "awaiting_input")
        return self.of_tasks(run, tasks + [task for task in run.ordered if task.held_by_past])

    @finds(Section.STUCK, "behind-stuck-run", "The runs that fill `max_active_runs` are stuck")
    def _behind_other_runs(self, run: Facts) -> Diagnosis | None:
        limit, ahead = limits.runs_ahead(run) or (0, [])
        if not (
            diagnosis := _all(self.of_run(run.dag_id, run_ahead.run_id) for run_ahead in ahead)
        ):
            return None
        what = f"The run of {run.dag_id} cannot start: its `max_active_runs` is {limit}, "
        what += "and every active run is stuck."
        if diagnosis.fix == CIRCLE.fix:
            fix = "Increase `max_active_runs`, or remove one of these waits."
            later = self._facts.other(run.dag_id, ahead[0].run_id)
            if later and any(task.held_by_past for task in later.tasks):
                fix = (
                    f'End a waiting run: `{_lookup(later)}.mark("failed")`, and clear that run '
                    "once "
                )
                fix += "the earlier one has ended. Or increase `max_active_runs`."
            diagnosis = replace(diagnosis, fix=fix)
        return _because(what, diagnosis, "behind-stuck-run", Topic.ACTIVE_RUNS)

    def _of_task(self, run: Facts, task: Task) -> Diagnosis | None:
        return self._visit((*run.key, task.name), lambda: self._why_task(run, task))

    def _why_task(self, run: Facts, task: Task) -> Diagnosis | None:
        if task.state in stuck.NEEDS_SCHEDULING and (diagnosis := stuck.of_run(run)):
            return diagnosis
        if run.run.state == "queued":
            return self.of_run(*run.key)
        if self._timeouts and _ends_soon(run, task):
            return None
        if task.held_by_past:
            return self._behind_the_past(run, task)
        if task.state is None:
            return self._behind_upstream(run, task)
        if diagnosis := stuck.of_task(run, task):
            return diagnosis
        if task.state in limits.READY:
            return self._behind_limit(run, task)
        if task.state not in sensors.WAITING:
            return None
        if task.rendered.get("wait_for_completion"):
            return self._behind_child(run, task)
        diagnosis = self._behind_target(run, task) or self._behind_supplier(run, task)
        return (
            None if diagnosis and self._timeouts and sensors.gives_up_soon(run, task) else diagnosis
        )

    def _behind_upstream(self, run: Facts, task: Task) -> Diagnosis | None:
        """If any task before it can end, that one may fail or skip it, so all must be stuck."""
        before = run.instances(sorted(run.upstream(task.task_id)))
        unfinished = [other for other in before if other.state not in FINISHED]
        waiting = {other.task_id for other in unfinished}
        first = [
            other
            for other in unfinished
            if other.state or not waiting.intersection(run.definition(other.task_id).upstream)
        ]
        return _all(self._of_task(run, other) for other in first)

    @finds(Section.STUCK, "depends-on-past", "The task did not succeed in the previous run")
    def _behind_the_past(self, run: Facts, task: Task) -> Diagnosis | None:
        if not (past := self._run(run.dag_id, run.previous_run_id or "")):
            return None
        when = past.label(past.run.logical_date or past.now)
        needed = past.instances([task.task_id])
        setting = "`depends_on_past`"
        if all(other.state in ("success", "skipped") for other in needed) and needed:
            needed, setting = past.instances(run.downstream(task.task_id)), "`wait_for_downstream`"
        what = f"{task.name} will not start: it has {setting}, and "
        fix = f"Correct the cause, and clear that run: `{_lookup(past)}.clear()`. "
        if past.ended and (full := limits.runs_ahead(replace(past, load=run.load))):
            fix += f"As `max_active_runs` is {full[0]}, it can start only if you then mark the "
            fix += "waiting run failed; clear that run afterwards. "
        fix += "Or mark the task as success there, in Airflow's UI."
        if not needed:
            what += f"the run of {when} has no such task."
            fix = "Give the task `ignore_first_depends_on_past=True`, or clear that run."
            return Diagnosis("depends-on-past", what, "", fix, Topic.DEPENDS_ON_PAST)
        for other in needed:
            if other.state not in ("success", "skipped") and (
                past.ended or other.state in FINISHED
            ):
                ending = (
                    "failed" if other.state == "failed" else f"is {other.state or 'not started'}"
                )
                what += f"{other.name} {ending} in the run of {when}."
                return Diagnosis("depends-on-past", what, "", fix, Topic.DEPENDS_ON_PAST)
        if not (diagnosis := self.of_tasks(past, needed)):
            return None
        if diagnosis.rule == "depends-on-past":  # a whole row of runs: name only the first
            return replace(
                diagnosis, evidence="Each later run, up to this one, waits for the previous run."
            )
        return _because(
            f"{what}the run of {when} is stuck.",
            diagnosis,
            "depends-on-past",
            Topic.DEPENDS_ON_PAST,
        )

    @finds(Section.STUCK, "limit-zero", "A concurrency limit is 0")
    @finds(Section.STUCK, "behind-stuck-tasks", "The tasks that fill a limit are stuck")
    @finds(
        Section.STUCK,
        "slot-deadlock",
        "The tasks that fill a limit all wait for one that needs a slot",
    )
    def _behind_limit(self, run: Facts, task: Task) -> Diagnosis | None:
        for limit in limits.of_task(run, task):
            what = f"{task.name} cannot start: {limit.is_full}"
            if not limit.holders:
                fix = f"To let it start, {limit.more}."
                return Diagnosis("limit-zero", f"{what}.", f"It is {limit.size}.", fix, limit.topic)
            if not (diagnosis := _all(map(self._of_holder, limit.holders))):
                continue
            evidence = limit.evidence(run)
            if diagnosis.rule != "deadlock":
                what += ", and the tasks that hold the slots are stuck."
                evidence = lines(evidence, diagnosis.what, diagnosis.evidence)
                return replace(diagnosis, rule="behind-stuck-tasks", what=what, evidence=evidence)
            what += ", and the tasks that hold the slots wait for it."
            fix = limits.RESCHEDULE
            if not any(holder.is_sensor for holder in limit.holders):
                fix = "Give the waiting tasks `deferrable=True`, which frees the slot meanwhile."
            fix += f" Or {limit.more}."
            return Diagnosis("slot-deadlock", what, evidence, fix, Topic.SENSOR_SLOTS)
        return None

    def _of_holder(self, holder: Task) -> Diagnosis | None:
        # Most holders are at work, which needs no look at their runs.
        if holder.state == "queued" or (holder.state == "running" and not _may_wait(holder)):
            return None
        if not (run := self._run(holder.dag_id, holder.run_id)):
            return None
        if "reschedule" in settings.of_task(run.source, holder.task_id, "mode"):
            return None  # it is in the middle of a poke, after which it frees the slot
        return self.of_tasks(run, [task for task in run.tasks if task.name == holder.name])

    def _behind_child(self, run: Facts, task: Task) -> Diagnosis | None:
        children = [child for child in run.children if child.cause == task.task_id]
        if not (diagnosis := _all(self.of_run(child.dag_id, child.run_id) for child in children)):
            return None
        return of_child(
            diagnosis, f"{task.name} waits for a run of {children[0].dag_id} that is stuck."
        )

    @finds(Section.STUCK, "sensor-target-stuck", "The run that a sensor looks for is stuck")
    def _behind_target(self, run: Facts, task: Task) -> Diagnosis | None:
        targets = run.targets.get(task.name, ())
        others = [self._run(target.dag_id, target.run_id) for target in targets if target.run_id]
        related = tuple(filter(None, others))
        if related:
            run = replace(run, related=related)
        if diagnosis := sensors.cannot_succeed(run, task):
            return diagnosis
        for other in related:
            tasks = sensors.awaited(task, other)
            if (
                diagnosis := self.of_run(*other.key)
                if tasks is None
                else self.of_tasks(other, tasks)
            ):
                what = f"{task.name} waits for a run of {other.dag_id} that is stuck."
                return _because(what, diagnosis, "sensor-target-stuck")
        return None

    def _behind_supplier(self, run: Facts, task: Task) -> Diagnosis | None:
        suppliers = list(sensors.suppliers(run, task))
        if not (diagnosis := _all(self._of_task(run, other) for other in suppliers)):
            return None
        names = listed(other.name for other in suppliers)
        what = f"{task.name} looks for what {names} has not written yet."
        return _because(what, diagnosis, diagnosis.rule)


@finds(Section.STUCK, "child-paused", "A run that this run started belongs to a paused DAG")
@finds(Section.STUCK, "child-stuck", "A run that this one started is stuck")
def of_child(diagnosis: Diagnosis, what: str) -> Diagnosis:
    """A child's obstacle, told as its parent's."""
    if diagnosis.rule in ("paused", "child-paused"):
        return _because(what, diagnosis, "child-paused", Topic.PAUSED_CHILD)
    return _because(what, diagnosis, "child-stuck", Topic.WAITING_FOR_CHILD)


def _lookup(run: Facts) -> str:
    """The code that gives a user this run."""
    return f'af.dag("{run.dag_id}").runs("{(run.run.logical_date or run.now).isoformat()}")[0]'


@finds(Section.STUCK, "deadlock", "Runs wait for each other in a deadlock")
def _because(what: str, diagnosis: Diagnosis, rule: str, topic: Topic | None = None) -> Diagnosis:
    evidence = lines(diagnosis.what, diagnosis.evidence).splitlines()
    evidence = [*evidence[:2], "…", *evidence[-5:]] if len(evidence) > 8 else evidence
    rule = "deadlock" if diagnosis.rule == "deadlock" else rule
    return replace(
        diagnosis, rule=rule, what=what, evidence=lines(*evidence), topic=topic or diagnosis.topic
    )


def _all(reasons: Iterable[Diagnosis | None]) -> Diagnosis | None:
    """The first, if there are some and none is missing."""
    first = None
    for reason in reasons:
        if reason is None:
            return None
        first = first or reason
    return first


def _ends_soon(run: Facts, task: Task) -> bool:
    if run.is_soon(run.run.start_date, run.version.run_timeout):
        return True
    if run.version.fail_fast and any(
        not _may_wait(other) for other in run.tasks_in(*limits.EXECUTING)
    ):
        return True  # a failure of another task would end this one
    # A sensor's limits count in `sensors`, and a plain wait for a child ignores its own.
    if task.is_sensor or task.state not in ("deferred", "awaiting_input"):
        return False
    limit = run.definition(task.task_id).execution_timeout
    return run.is_soon(task.gives_up_at) or run.is_soon(task.start_date, limit)


def _may_wait(task: Task) -> bool:
    return task.is_sensor or "TriggerDagRun" in task.operator
