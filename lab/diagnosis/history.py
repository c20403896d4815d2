"""What each task was doing when, and which limit kept it from starting.

Airflow does not record why a task waited. A limit counts as the reason if it was full at some
moment between the task being ready and its being queued.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import pairwise

from pydantic import TypeAdapter

from lab.diagnosis.explain.records import FINISHED
from lab.rest.api import Api

Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Phase:
    state: str  # "running", or the state in which it waited between two spells of running
    start: datetime
    end: datetime


@dataclass(frozen=True)
class TaskHistory:
    task_id: str
    map_index: int
    state: str | None
    pool: str
    pool_slots: int
    queued_at: datetime | None  # the last time
    ended_at: datetime | None
    changes: tuple[tuple[str, datetime], ...]
    is_sensor: bool
    depends_on_past: bool
    max_active_tis_per_dag: int | None
    max_active_tis_per_dagrun: int | None


@dataclass(frozen=True)
class RunHistory:
    dag_id: str
    run_id: str
    logical_date: datetime | None
    queued_at: datetime | None  # or last cleared
    started_at: datetime | None
    ended_at: datetime | None
    backfill_id: int | None
    max_active_runs: int | None
    max_active_tasks: int
    tasks: tuple[TaskHistory, ...]


@dataclass(frozen=True)
class PoolSize:
    slots: int  # -1 means no limit
    ended: datetime | None  # when the pool was resized or deleted


@dataclass(frozen=True)
class History:
    now: datetime
    workers: int
    pools: dict[str, tuple[PoolSize, ...]]  # the oldest first
    runs: tuple[RunHistory, ...]

    def phases(self, run: RunHistory, task: TaskHistory) -> list[Phase]:
        """Those since the run was last cleared. Empty for a task that no worker has run."""
        changes = [one for one in task.changes if one[1] >= (run.queued_at or one[1])]
        # A task that was cleared while its run went on starts afresh.
        ends = [index for index, (state, _) in enumerate(changes[:-1]) if state in FINISHED]
        starts = [index for index in ends if changes[index + 1][0] == "running"]
        changes = changes[starts[-1] + 1 :] if starts else changes
        if task.state is None or not changes:
            return []
        closing = ("", (task.state in FINISHED and task.ended_at) or self.now)
        pairs = pairwise([*changes, closing])
        return [Phase(state, a, max(a, b)) for (state, a), (_, b) in pairs if state not in FINISHED]

    def slots(self, run: RunHistory, task: TaskHistory) -> list[Span]:
        """When it held a slot, which is from being queued and not only while it runs."""
        spans = [(one.start, one.end) for one in self.phases(run, task) if one.state == "running"]
        if task.queued_at and task.state == "queued":
            spans.append((task.queued_at, self.now))
        elif task.queued_at and spans and task.queued_at < spans[-1][0]:
            earlier = spans[-2][1] if len(spans) > 1 else task.queued_at
            if earlier <= task.queued_at:
                spans[-1] = (task.queued_at, spans[-1][1])
        return spans

    def waited_for_turn(self, run: RunHistory) -> bool:
        """Whether `max_active_runs` kept the run queued. Each backfill has a limit of its own."""
        others = [
            (one.started_at, one.ended_at or self.now, 1)
            for one in self.runs
            if (one.dag_id, one.backfill_id) == (run.dag_id, run.backfill_id)
            and one is not run
            and one.started_at
        ]
        wait = (run.queued_at or self.now, run.started_at or self.now)
        return bool(run.max_active_runs) and peak(others, wait) >= (run.max_active_runs or 0)

    def limits(self, run: RunHistory, task: TaskHistory, ready: datetime) -> Iterator[str]:
        """Words for each limit that held a task back, from when its upstream tasks had ended."""
        own = self.slots(run, task)
        queued = own[0][0] if own else self.now
        if task.depends_on_past and (before := self._previous(run, task)):
            ended = (before.state in ("success", "skipped") and before.ended_at) or self.now
            if ended > ready:
                yield "the run before (`depends_on_past`)"
                ready = ended
        held = [(its_run, one, span) for its_run, one, span in self._held if one is not task]
        in_pool = [(*span, one.pool_slots) for _, one, span in held if one.pool == task.pool]
        sizes = self._pool_sizes(task.pool, (ready, queued))
        if any(0 <= slots < peak(in_pool, span) + task.pool_slots for slots, span in sizes):
            yield f"a slot in the pool `{task.pool}`"
        same = [(r, s) for r, t, s in held if (r.dag_id, t.task_id) == (run.dag_id, task.task_id)]
        for setting, size, spans in [
            ("max_active_tasks", run.max_active_tasks, [s for r, _, s in held if r is run]),
            ("max_active_tis_per_dag", task.max_active_tis_per_dag, [s for _, s in same]),
            (
                "max_active_tis_per_dagrun",
                task.max_active_tis_per_dagrun,
                [s for r, s in same if r is run],
            ),
        ]:
            if size is not None and peak([(*span, 1) for span in spans], (ready, queued)) >= size:
                yield f"its turn (`{setting}`)"

    def waited_for_worker(self, run: RunHistory, task: TaskHistory) -> bool:
        if not (slots := self.slots(run, task)):
            return False
        started = next((phase.start for phase in self.phases(run, task)), self.now)
        running = [(*span, 1) for one, span in self._running if one is not task]
        return 0 < self.workers <= peak(running, (slots[0][0], started))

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
    def _held(self) -> list[tuple[RunHistory, TaskHistory, Span]]:
        return [
            (run, task, span)
            for run in self.runs
            for task in run.tasks
            for span in self.slots(run, task)
        ]

    @cached_property
    def _running(self) -> list[tuple[TaskHistory, Span]]:
        return [
            (task, (phase.start, phase.end))
            for run in self.runs
            for task in run.tasks
            for phase in self.phases(run, task)
            if phase.state == "running"
        ]

    def _previous(self, run: RunHistory, task: TaskHistory) -> TaskHistory | None:
        earlier = [
            (one.logical_date, before)
            for one in self.runs
            if one.dag_id == run.dag_id and one.logical_date and run.logical_date
            if one.logical_date < run.logical_date
            for before in one.tasks
            if (before.task_id, before.map_index) == (task.task_id, task.map_index)
        ]
        return max(earlier, key=lambda pair: pair[0])[1] if earlier else None


def fetch(api: Api, since: datetime, until: datetime | None) -> History:
    query = {"since": since.isoformat(), "until": until and until.isoformat()}
    found = api.request("GET", "/lab/snapshot/history", query=query)
    return TypeAdapter(History).validate_python(found)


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
