"""The limits that the scheduler checks before it starts a task or a run, and what fills them."""

from collections.abc import Iterator
from dataclasses import dataclass

from lab.api.models import Run
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.records import Task
from lab.diagnosis.explain.wording import lines, listed
from lab.diagnosis.topics import Topic

READY = ("scheduled", "queued")
EXECUTING = ("queued", "running")
RESCHEDULE = (
    'To free their slots, give the sensors `mode="reschedule"`, '
    "or `deferrable=True` if they offer it."
)


@dataclass(frozen=True)
class Limit:
    rule: str
    is_full: str  # such as "the pool 'ovens' is full"
    size: int
    used: int
    holders: list[Task]
    more: str  # how to raise it
    topic: Topic | None = None

    def evidence(self, facts: Facts) -> str:
        by_dag: dict[str, list[str]] = {}
        for task in sorted(self.holders, key=lambda t: (t.dag_id, t.task_id, t.map_index)):
            is_own = (task.dag_id, task.run_id) == facts.key
            other = f"another run of {task.dag_id}" if task.dag_id == facts.dag_id else task.dag_id
            by_dag.setdefault("" if is_own else f" in {other}", []).append(task.name)
        held = "; ".join(listed(names) + where for where, names in list(by_dag.items())[:4])
        return lines(f"Slots in use: {self.used} of {self.size}", held and f"Held by: {held}")


@finds(Section.PASSING, "workers-busy", "All of the lab's workers are busy")
def of_task(facts: Facts, task: Task) -> Iterator[Limit]:
    """Those that are too full for a task that is ready."""
    if task.state == "scheduled":
        yield from _of_scheduler(facts, task)
    # A task that lacks a worker stays scheduled or, before 3.4, queued.
    running = [other for other in facts.load.holders if other.state == "running"]
    if (workers := facts.load.workers) and workers <= len(running):
        full, more = "the lab's workers are all busy", "mark a run that you do not need as failed"
        yield Limit("workers-busy", full, workers, len(running), running, more)


@finds(Section.PASSING, "full-pool", "The task's pool is full")
@finds(
    Section.PASSING, "max-active-tasks", "A concurrency limit of the DAG or of the task is reached"
)
def _of_scheduler(facts: Facts, task: Task) -> Iterator[Limit]:
    load, definition = facts.load, facts.definition(task.task_id)
    executing = [other for other in load.holders if other.state in EXECUTING]
    if (pool := (load.pools or {}).get(task.pool)) and pool.slots >= task.pool_slots:
        states = (*EXECUTING, "deferred") if pool.include_deferred else EXECUTING
        holders = [
            other for other in load.holders if other.pool == task.pool and other.state in states
        ]
        if (used := sum(other.pool_slots for other in holders)) + task.pool_slots > pool.slots:
            full, more = (
                f"the pool {task.pool!r} is full",
                "add slots under Admin > Pools in the UI",
            )
            yield Limit("full-pool", full, pool.slots, used, holders, more, Topic.POOLS)
    same = [
        other
        for other in load.holders
        if (other.dag_id, other.task_id) == (task.dag_id, task.task_id)
    ]
    in_run = [other for other in executing if (other.dag_id, other.run_id) == facts.key]
    for owner, setting, size, holders in [
        ("the DAG", "max_active_tasks", facts.dag.max_active_tasks, in_run),
        (task.task_id, "max_active_tis_per_dag", definition.max_active_tis_per_dag, same),
        (
            task.task_id,
            "max_active_tis_per_dagrun",
            definition.max_active_tis_per_dagrun,
            [other for other in same if other.run_id == task.run_id],
        ),
    ]:
        if size is not None and len(holders) >= size:
            full, more = f"the `{setting}` of {owner} is reached", f"raise `{setting}`"
            yield Limit(
                "max-active-tasks", full, size, len(holders), holders, more, Topic.ACTIVE_TASKS
            )


def runs_ahead(facts: Facts) -> tuple[int, list[Run]] | None:
    """`max_active_runs` and the runs that fill it, if they do. Each backfill has one of its own."""
    backfill = facts.backfill
    limit = backfill.max_active_runs if backfill else facts.dag.max_active_runs
    ahead = [
        run
        for run in facts.load.running
        # A DAG has one backfill at a time.
        if (run.run_type == "backfill") == bool(backfill) and run.run_id != facts.run.run_id
    ]
    return (limit, ahead) if limit and len(ahead) >= limit else None
