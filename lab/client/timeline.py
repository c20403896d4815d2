"""Which task ran when, and what it waited for."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from lab.api.models import FINISHED, Definition
from lab.client.deployment import Deployment
from lab.client.facts import history as history_facts
from lab.client.facts.runs import is_sensor
from lab.client.tasks import Task
from lab.diagnosis import history
from lab.diagnosis.explain.wording import listed
from lab.diagnosis.history import History, Phase
from lab.display import ListView
from lab.display.text import columns, count
from lab.errors import BadInput, Forbidden

if TYPE_CHECKING:
    from lab.client.runs import Run

MAX_TASKS = 500
PAUSES = {
    "up_for_reschedule": "released its slot between pokes",
    "deferred": "released its slot while deferred",
    "awaiting_input": "released its slot to wait for a person",
}


@dataclass(frozen=True)
class Row:
    """One task of one run."""

    name: str  # in a backfill, with the run's date before it
    status: str
    state: str | None
    upstream: tuple[str, ...]  # the tasks that it waited for
    limits: tuple[str, ...]  # what else it waited for, in words
    notes: tuple[str, ...]  # on how it ran
    phases: tuple[Phase, ...]  # the wait before its start too, as "waiting"
    start: datetime | None  # None if it has not run
    end: datetime | None
    step: int | None = None  # tasks that were under way together share a number

    @property
    def words(self) -> str:
        waits = [listed(self.upstream), *self.limits] if self.upstream else self.limits
        waited = f"waited for {', then '.join(waits)}" if waits else ""
        return "; ".join(filter(None, [waited, *self.notes]))


@dataclass(frozen=True, repr=False)
class Timeline(ListView[Row]):
    title: str
    rows: tuple[Row, ...]
    url: str
    caveat: str = ""  # what this Airflow does not say

    template = "timeline"

    @property
    def _items(self) -> tuple[Row, ...]:
        return self.rows

    @property
    def seconds(self) -> float:
        first, last = self._span
        return (last - first).total_seconds()

    @property
    def at_once(self) -> str:
        """Said only where a limit decides it. Elsewhere the number depends on chance."""
        is_limited = any(row.limits for row in self.rows)
        states = {phase.state for row in self.rows for phase in row.phases}
        if not is_limited or states - {"waiting", "running"}:
            return ""
        spans = [(row.start, row.end, 1) for row in self.rows if row.start and row.end]
        return f"At most {count(history.peak(spans, self._span), 'task')} held a slot at once."

    def bars(self, row: Row) -> Iterator[tuple[str, float, float]]:
        """Each phase's state, with the gap before it and its width, in percent."""
        reached, whole = self._span[0], self.seconds or 1
        for phase, after in zip(row.phases, [*row.phases[1:], None], strict=False):
            state = phase.state
            if state == "running":  # coloured by how it ended
                ending = after.state if after else row.state or state
                if ending == "up_for_retry":
                    state = "failed"
                elif not after:
                    state = ending
            gap, width = phase.start - reached, phase.end - phase.start
            yield state, 100 * gap.total_seconds() / whole, 100 * width.total_seconds() / whole
            reached = phase.end

    def __str__(self) -> str:
        rows = [(f"{row.step or '-'}", row.name, row.status, row.words) for row in self.rows]
        steps = [row.step for row in self.rows if row.step]
        key = "Tasks with the same number overlapped." if len(set(steps)) < len(steps) else ""
        lines = [self.title, *(columns(rows) or ["  (no tasks)"]), key, self.at_once, self.caveat]
        return "\n".join(filter(None, lines))

    @cached_property
    def _span(self) -> history.Span:
        times = [time for row in self.rows for p in row.phases for time in (p.start, p.end)]
        return (min(times), max(times)) if times else (datetime.min, datetime.min)


def timeline_of(
    deployment: Deployment,
    title: str,
    runs: Iterable["Run"],
    url: str,
    children: Sequence[tuple[str, "Run"]] = (),
) -> Timeline:
    """`children` are runs that those runs triggered, each after the task that triggered it."""
    shown: list[Run] = []
    tasks: list[Task] = []
    for run in runs:  # a long list is read only as far as it is needed
        shown.append(run)
        tasks += run.tasks
        if len(tasks) > MAX_TASKS:
            raise BadInput(
                f"That is more tasks than a timeline shows, which is {MAX_TASKS}.",
                next_step="Ask one run for its timeline, or open the Gantt view in Airflow's UI.",
            )
    if not shown:
        return Timeline(title, (), url)
    past = history_facts.read(deployment, shown, tasks)
    backfill = None
    with contextlib.suppress(Forbidden):
        backfill = deployment.api.backfills.of_run(shown[-1])
    rows = []
    for run in shown:
        limit = (backfill or run._version).max_active_runs
        for task in run.tasks:
            row = _row(past, run, task, limit)
            rows.append(replace(row, name=f"{run.date}  {row.name}") if len(shown) > 1 else row)
    for cause, child in children:
        if len(rows) + len(child.tasks) <= MAX_TASKS:
            rows += _of_child(deployment, cause, child)
    return Timeline(title, _in_steps(rows), url, _unknown(past))


def _of_child(deployment: Deployment, cause: str, child: "Run") -> Iterator[Row]:
    past = history_facts.read(deployment, [child], child.tasks)
    for task in child.tasks:
        row = _row(past, child, task, child._version.max_active_runs)
        notes = row.notes if row.upstream else (f"in the run that {cause} triggered", *row.notes)
        yield replace(row, name=f"{child.dag_id}: {row.name}", notes=notes)


def _unknown(past: History) -> str:
    parts = []
    if past.workers is None:
        parts.append("waits for a worker, or for a task's own concurrency limit")
    if not past.has_pauses:
        parts.append("when a sensor or a deferred task released its slot")
    if not past.is_complete:
        parts.append("which other tasks filled the pools")
    return f"Not shown, since this Airflow does not say: {'; '.join(parts)}." if parts else ""


def _row(past: History, run: "Run", task: Task, max_active_runs: int | None) -> Row:
    definition = run._version.tasks.get(task.task_id) or Definition()
    upstream = definition.upstream
    phases = past.phases(task)
    if not phases and task.state in FINISHED:
        return _without_worker(run, task, upstream)
    began = run.queued_at or past.now
    started = phases[0].start if phases else past.now
    before = [other for other in run.tasks if _comes_before(run, other, task, upstream)]
    # With a trigger rule such as `one_success`, it has not waited for all of them.
    ended = [t for t in before if t.state in FINISHED and (t.end_date or began) <= started]
    awaited = tuple(sorted({other.task_id for other in (ended if phases else before)}))
    waits = []
    if not upstream and past.waited_for_turn(run, max_active_runs):
        waits.append("its run's turn (`max_active_runs`)")
    ready = max([run.start_date or past.now, *(other.end_date or began for other in ended)])
    if run.started_at and (phases or len(ended) == len(before)):
        waits += past.limits(task, run._version, ready)
    slots = past.slots(task)
    if past.waited_for_worker(task):
        waits.append("a free worker")
        slots = []
    states = [phase.state for phase in phases]
    notes = [words for state, words in PAUSES.items() if state in states]
    pokes = is_sensor(task, run._version) and not task.stub
    if pokes and phases and past.has_pauses and not notes:
        notes.append("held its slot while it poked")
    if failures := states.count("up_for_retry"):
        is_early = _retried_early(phases, definition.retry_delay)
        delay = "was retried without its" if is_early else "waited for"
        notes.append(f"failed {count(failures, 'time')}, and {delay} `retry_delay`")
    wait = Phase("waiting", min(began, started), started)
    # From being queued: tasks that the scheduler starts together then overlap, however short.
    start = (slots[0][0] if slots else started) if phases else None
    end = phases[-1].end if phases else None
    how = (tuple(waits), tuple(notes), (wait, *phases))
    return Row(task.name, task.status, task.state, awaited, *how, start, end)


def _retried_early(phases: Sequence[Phase], delay: timedelta | None) -> bool:
    """As after `af.skip_retry_delays`. The phases' times are those of the audit log, so inexact."""
    waits = [phase.end - phase.start for phase in phases[:-1] if phase.state == "up_for_retry"]
    return bool(delay and waits and max(waits) < delay - timedelta(seconds=2))


def _comes_before(run: "Run", other: Task, task: Task, upstream: tuple[str, ...]) -> bool:
    """An iteration of a loop follows its own upstream tasks, and the gate of the one before."""
    if not task.loop or other.loop != task.loop or other.iteration == task.iteration:
        return other.task_id in upstream
    if other.operator_class != "LoopGateOperator" or other.iteration != task.iteration - 1:
        return False
    return not any(each.loop == task.loop and each.task_id in upstream for each in run.tasks)


def _without_worker(run: "Run", task: Task, upstream: tuple[str, ...]) -> Row:
    """A task that ended without running: skipped, marked, empty, or done before a clear."""
    row = Row(task.name, task.status, task.state, (), (), (), (), None, None)
    if task.end_date and run.queued_at and task.end_date < run.queued_at:
        return replace(row, notes=("ended before the run was cleared",))
    if task.state == "success" and task.end_date:
        row = replace(row, upstream=upstream, start=task.end_date, end=task.end_date)
        return replace(row, notes=("needed no worker",))
    return replace(row, notes=("did not run",))


def _in_steps(rows: list[Row]) -> tuple[Row, ...]:
    """Numbered in order of start. Within a step they keep the DAG's order, which never varies."""
    spans = {index: (row.start, row.end) for index, row in enumerate(rows) if row.start and row.end}
    step, first_end = 0, None
    for index, (start, end) in sorted(spans.items(), key=lambda item: item[1]):
        if first_end is None or start >= first_end:
            step, first_end = step + 1, end
        first_end = min(first_end, end)
        longer = [
            rows[other].name
            for other, (_, its_end) in spans.items()
            if 0 < (rows[other].step or 0) < step and its_end > end
        ]
        during = [f"ran while {listed(longer)} went on"] if longer else []
        rows[index] = replace(rows[index], step=step, notes=(*rows[index].notes, *during))
    return tuple(sorted(rows, key=lambda row: row.step or step + 1))
