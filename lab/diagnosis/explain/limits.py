"""The limits that the scheduler checks before it starts a task or a run, and what fills them."""

from collections.abc import Iterator
from dataclasses import dataclass

from lab.api.models import Run
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.records import Task
from lab.diagnosis.explain.wording import listed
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
            other = "another run of " * (task.dag_id == facts.dag_id) + task.dag_id
            by_dag.setdefault("" if is_own else f" in {other}", []).append(task.name)
        held = "; ".join(listed(names) + where for where, names in list(by_dag.items())[:4])
        return f"Slots in use: {self.used} of {self.size}" + f"\nHeld by: {held}" * bool(held)


def of_task(facts: Facts, task: Task) -> Iterator[Limit]:
    """Those that are too full for a task that is ready."""
    if task.state == "scheduled":
        yield from _of_scheduler(facts, task)
    # A task that lacks a worker stays scheduled or, before 3.4, queued.
    running = [one for one in facts.load.holders if one.state == "running"]
    if (workers := facts.load.workers) and workers <= len(running):
        full, more = "the lab's workers are all busy", "mark a run that you do not need as failed"
        yield Limit("workers-busy", full, workers, len(running), running, more)


def _of_scheduler(facts: Facts, task: Task) -> Iterator[Limit]:
    load, definition = facts.load, facts.definition(task.task_id)
    executing = [one for one in load.holders if one.state in EXECUTING]
    if (pool := (load.pools or {}).get(task.pool)) and pool.slots >= task.pool_slots:
        states = EXECUTING + ("deferred",) * pool.include_deferred
        holders = [one for one in load.holders if one.pool == task.pool and one.state in states]
        if (used := sum(one.pool_slots for one in holders)) + task.pool_slots > pool.slots:
            full, more = (
                f"the pool {task.pool!r} is full",
                "add slots under Admin > Pools in the UI",
            )
            yield Limit("full-pool", full, pool.slots, used, holders, more, Topic.POOLS)
    same = [one for one in load.holders if (one.dag_id, one.task_id) == (task.dag_id, task.task_id)]
    in_run = [one for one in executing if (one.dag_id, one.run_id) == facts.key]
    for owner, setting, size, holders in [
        ("the DAG", "max_active_tasks", facts.dag.max_active_tasks, in_run),
        (task.task_id, "max_active_tis_per_dag", definition.max_active_tis_per_dag, same),
        (
            task.task_id,
            "max_active_tis_per_dagrun",
            definition.max_active_tis_per_dagrun,
            [one for one in same if one.run_id == task.run_id],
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
