"""What stops a whole run, or one task, until a person acts. `waits.py` follows it to the others."""

from collections.abc import Callable

from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.records import Task
from lab.diagnosis.explain.wording import redact
from lab.diagnosis.topics import Topic
from lab.errors import START, DagImportError, LabFault

NEEDS_SCHEDULING = (None, "scheduled", "up_for_retry", "up_for_reschedule", "deferred")
# By whether the file of a stale DAG exists.
CHANGES = {True: "no longer defines it", False: "is gone", None: "is gone, or no longer defines it"}


def of_run(facts: Facts) -> Diagnosis | None:
    return next(filter(None, (rule(facts) for rule in OF_THE_RUN)), None)


def of_task(facts: Facts, task: Task) -> Diagnosis | None:
    return next(filter(None, (rule(facts, task) for rule in OF_A_TASK)), None)


@finds(
    Section.STUCK,
    "dead-component",
    "The scheduler is down, or the triggerer is and a task is deferred",
)
def dead_component(facts: Facts, what: str) -> Diagnosis:
    fix = "Ask whoever runs this Airflow to start it." if facts.is_remote else START
    return Diagnosis("dead-component", what, "", fix, Topic.COMPONENTS, LabFault)


def dead_scheduler(facts: Facts) -> Diagnosis | None:
    if "scheduler" not in facts.stopped:
        return None
    return dead_component(facts, "Airflow's scheduler is not running, so no run can continue.")


@finds(Section.STUCK, "import-error", "The DAG's file no longer imports")
@finds(Section.STUCK, "dag-gone", "The file is gone, or no longer defines the DAG")
def unreadable(facts: Facts) -> Diagnosis | None:
    """The scheduler passes over a stale DAG: one that the last parse of its file did not find."""
    if not (file := facts.file_state) or file.pending:
        return None
    if file.import_error:
        what, evidence, fix = file.import_error
        evidence = "\n".join(map(redact, evidence.splitlines()))
        return Diagnosis("import-error", what, evidence, fix, Topic.IMPORT_ERROR, DagImportError)
    return Diagnosis(
        "dag-gone",
        f"Airflow no longer finds {facts.dag_id}, so its runs will not continue.",
        f"{facts.file} {CHANGES[file.exists]}.",
        "Restore the DAG under that id, and its runs will continue.",
        Topic.WRITING_A_DAG,
    )


@finds(
    Section.STUCK,
    "paused",
    "The DAG is paused, and the run has not started or has tasks to schedule",
)
def paused(facts: Facts) -> Diagnosis | None:
    if not facts.dag.paused:
        return None
    # Tasks under way finish, and if they were the last, Airflow ends the run within a minute.
    if facts.run.state == "running" and not facts.tasks_in(*NEEDS_SCHEDULING):
        return None
    what = f"{facts.dag_id} is paused, so its run will not continue."
    fix = f'Unpause it: `af.dag("{facts.dag_id}").unpause()`.'
    return Diagnosis("paused", what, "", fix, Topic.PAUSED_DAG)


@finds(Section.STUCK, "future-date", "The logical date or `run_after` is over a minute away")
def future_date(facts: Facts) -> Diagnosis | None:
    run = facts.run
    for when, words in ((run.logical_date, "logical date"), (run.run_after, "`run_after`")):
        if when and not facts.is_soon(when):
            return Diagnosis(
                "future-date",
                f"The run's {words} is in the future, and no task starts before then.",
                "",
                'End this run with `run.mark("failed")`, and trigger one with a past date or none.',
                Topic.LOGICAL_DATE,
            )
    return None


@finds(Section.STUCK, "backfill-paused", "The run is queued in a paused backfill")
@finds(Section.STUCK, "backfill-cancelled", "The run is queued in a cancelled backfill")
def halted_backfill(facts: Facts) -> Diagnosis | None:
    backfill = facts.backfill
    if facts.run.state != "queued" or not (backfill and backfill.is_paused):
        return None
    if backfill.completed_at:
        what = "The run belongs to a cancelled backfill, so it will not start."
        fix = 'Use `run.mark("failed")`, then backfill its date with `reprocess="failed"`.'
        return Diagnosis("backfill-cancelled", what, "", fix, Topic.REPROCESSING)
    what = "The run belongs to a paused backfill, so it will not start."
    fix = "Unpause the backfill on the DAG's page in Airflow's UI, or with its `.unpause()`."
    return Diagnosis("backfill-paused", what, "", fix, Topic.BACKFILL)


def dead_triggerer(facts: Facts, task: Task) -> Diagnosis | None:
    if task.state != "deferred" or "triggerer" not in facts.stopped:
        return None
    what = f"Airflow's triggerer is not running, so the deferred {task.name} cannot resume."
    return dead_component(facts, what)


@finds(Section.STUCK, "missing-pool", "The task's pool does not exist")
@finds(Section.STUCK, "pool-too-small", "The pool has fewer slots than the task needs")
def unusable_pool(facts: Facts, task: Task) -> Diagnosis | None:
    if task.state != "scheduled" or facts.load.pools is None:
        return None
    pool, needs = facts.load.pools.get(task.pool), task.pool_slots
    if pool and not 0 <= pool.slots < needs:
        return None
    return Diagnosis(
        "pool-too-small" if pool else "missing-pool",
        f"{task.name} cannot start: its pool {task.pool!r} "
        f"{'is too small' if pool else 'does not exist'}.",
        f"Slots: the pool has {pool.slots}, and the task needs {needs}." if pool else "",
        (f"Give the pool {needs} or more slots" if pool else "Create it")
        + " under Admin > Pools in Airflow's UI, or change the task's `pool`.",
        Topic.POOLS,
    )


@finds(Section.STUCK, "awaiting-input", "A person must answer in the UI")
def needs_a_person(facts: Facts, task: Task) -> Diagnosis | None:
    if task.question is None:
        return None
    return Diagnosis(
        "awaiting-input",
        f"{task.name} waits for a person's answer.",
        f"It asks: {redact(task.question)}",
        "Answer it under Required Action, on the task's page in Airflow's UI.",
        Topic.APPROVALS,
    )


OF_THE_RUN: list[Callable[[Facts], Diagnosis | None]] = [
    dead_scheduler,
    unreadable,
    paused,
    future_date,
    halted_backfill,
]
OF_A_TASK: list[Callable[[Facts, Task], Diagnosis | None]] = [
    dead_triggerer,
    unusable_pool,
    needs_a_person,
]
