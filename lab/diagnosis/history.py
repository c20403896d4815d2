"""What each task was doing when, and which limit kept it from starting.

Airflow does not record why a task waited. A limit counts as the reason if it was full at some
moment between the task being ready and its being queued.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import pairwise

from lab.api.dates import Span
from lab.api.models import FINISHED, DagVersion, Definition, PoolSize, Run, Task

Change = tuple[str, datetime]  # a task's new state


@dataclass(frozen=True)
class Phase:
    state: str  # "running", or the state in which it waited between two spells of running
    start: datetime
    end: datetime


@dataclass(frozen=True, kw_only=True)
class History:
    """What every DAG's tasks did while some runs of one DAG were under way."""

    now: datetime
    workers: int | None
    pools: dict[str, tuple[PoolSize, ...]]  # the oldest first
    runs: tuple[Run, ...]  # of that DAG
    tasks: tuple[Task, ...]
    changes: dict[str, tuple[Change, ...]]  # by task instance
    has_pauses: bool  # whether those show each poke and deferral, or only each try
    is_complete: bool  # whether it has the pools, and every other task

    def phases(self, task: Task) -> list[Phase]:
        """Those since the run was last cleared. Empty for a task that no worker has run."""
        cleared = self._queued_at.get((task.dag_id, task.run_id))
        changes = [each for each in self.changes[task.id] if each[1] >= (cleared or each[1])]
        # A task that was cleared while its run went on starts afresh.
        ends = [index for index, (state, _) in enumerate(changes[:-1]) if state in FINISHED]
        starts = [index for index in ends if changes[index + 1][0] == "running"]
        changes = changes[starts[-1] + 1 :] if starts else changes
        if task.state is None or not changes:
            return []
        closing = ("", (task.state in FINISHED and task.end_date) or self.now)
        pairs = pairwise([*changes, closing])
        return [Phase(state, a, max(a, b)) for (state, a), (_, b) in pairs if state not in FINISHED]

    def slots(self, task: Task) -> list[Span]:
        """When it held a slot, which is from being queued and not only while it runs."""
        spans = [(each.start, each.end) for each in self.phases(task) if each.state == "running"]
        if task.queued_at and task.state == "queued":
            spans.append((task.queued_at, self.now))
        elif task.queued_at and spans and task.queued_at < spans[-1][0]:
            earlier = spans[-2][1] if len(spans) > 1 else task.queued_at
            if earlier <= task.queued_at:
                spans[-1] = (task.queued_at, spans[-1][1])
        return spans

    def waited_for_turn(self, run: Run, limit: int | None) -> bool:
        """Whether `max_active_runs` kept the run queued. A backfill has a limit of its own."""
        others = [
            (other.start_date, other.end_date or self.now, 1)
            for other in self.runs
            if (other.run_type == "backfill") == (run.run_type == "backfill")
            and other.run_id != run.run_id
            and other.start_date
        ]
        wait = (run.queued_at or self.now, run.start_date or self.now)
        return bool(limit and peak(others, wait) >= limit)

    def limits(self, task: Task, version: DagVersion, ready: datetime) -> Iterator[str]:
        """Words for each limit that held a task back, from when its upstream tasks had ended."""
        definition = version.tasks.get(task.task_id) or Definition()
        own = self.slots(task)
        queued = own[0][0] if own else self.now
        if definition.depends_on_past and (before := self._previous(task)):
            ended = (before.state in ("success", "skipped") and before.end_date) or self.now
            if ended > ready:
                yield "the run before (`depends_on_past`)"
                ready = ended
        held = [
            (other, span)
            for other, span in self._held
            if span[0] < queued and span[1] > ready and other.id != task.id
        ]
        in_pool = [(*span, other.pool_slots) for other, span in held if other.pool == task.pool]
        sizes = self._pool_sizes(task.pool, (ready, queued))
        if any(0 <= slots < peak(in_pool, span) + task.pool_slots for slots, span in sizes):
            yield f"a slot in the pool `{task.pool}`"
        in_dag = [(other, span) for other, span in held if other.dag_id == task.dag_id]
        in_run = [(other, span) for other, span in in_dag if other.run_id == task.run_id]
        for setting, size, rivals in [
            ("max_active_tasks", version.max_active_tasks, in_run),
            ("max_active_tis_per_dag", definition.max_active_tis_per_dag, in_dag),
            ("max_active_tis_per_dagrun", definition.max_active_tis_per_dagrun, in_run),
        ]:
            is_for_all = setting == "max_active_tasks"
            spans = [(*span, 1) for t, span in rivals if is_for_all or t.task_id == task.task_id]
            if size is not None and peak(spans, (ready, queued)) >= size:
                yield f"its turn (`{setting}`)"

    def waited_for_worker(self, task: Task) -> bool:
        if not self.workers or not (slots := self.slots(task)):
            return False
        started = next((phase.start for phase in self.phases(task)), self.now)
        running = [(*span, 1) for other, span in self._running if other.id != task.id]
        return self.workers <= peak(running, (slots[0][0], started))

    def _pool_sizes(self, pool: str, within: Span) -> Iterator[tuple[int, Span]]:
        """Each size that the pool had in that time, with the part of the time that it held for."""
        start, end = within
        for size in self.pools.get(pool, ()):
            if size.ended is None or size.ended >= end:
                yield size.slots, (start, end)
                return
            if size.ended > start:
                yield size.slots, (start, size.ended)
                start = size.ended

    @cached_property
    def _queued_at(self) -> dict[tuple[str, str], datetime | None]:
        return {(run.dag_id, run.run_id): run.queued_at for run in self.runs}

    @cached_property
    def _held(self) -> list[tuple[Task, Span]]:
        return [(task, span) for task in self.tasks for span in self.slots(task)]

    @cached_property
    def _running(self) -> list[tuple[Task, Span]]:
        return [
            (task, (phase.start, phase.end))
            for task in self.tasks
            for phase in self.phases(task)
            if phase.state == "running"
        ]

    def _previous(self, task: Task) -> Task | None:
        dates = {run.run_id: run.logical_date for run in self.runs if run.logical_date}
        earlier = [
            other
            for other in self.tasks
            if (other.dag_id, other.name) == (task.dag_id, task.name)
            and other.run_id in dates
            and task.run_id in dates
            and dates[other.run_id] < dates[task.run_id]
        ]
        return max(earlier, key=lambda other: dates[other.run_id], default=None)


def peak(spans: Iterable[tuple[datetime, datetime, int]], within: Span) -> int:
    """The greatest total weight of the spans at any moment of `within`."""
    steps = []
    for start, end, weight in spans:
        if start < within[1] and end > within[0]:
            steps += [(start, weight), (end, -weight)]
    most = now = 0
    for _, change in sorted(steps):
        now += change
        most = max(most, now)
    return most
