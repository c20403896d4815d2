"""Tasks whose own code did not run, because `af.stub` stood in for it."""

from collections.abc import Iterator

from lab.diagnosis.explain.causes import Raised
from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.records import Task
from lab.diagnosis.explain.wording import listed, redact

MAX_DESCRIBED = 3  # more would crowd out the other notes


@finds(
    Section.FAILURE, "stubbed", "The task's stub made it fail, or returned what Airflow cannot use"
)
def failure(facts: Facts, task: Task, error: Raised) -> Diagnosis | None:
    """Before any rule that would look for the cause in code that never ran."""
    if not task.stub:
        return None
    undo = f'`af.unstub("{facts.dag_id}", "{task.task_id}")` lets its own code run.'
    is_meant = f"raises {error.type}" in task.stub or error.type == "AirflowSensorTimeout"
    if is_meant:
        what, fix = (
            "its stub made it fail",
            f"No fix is needed if you are testing this failure. {undo}",
        )
    else:
        what, fix = "Airflow could not use its stub", f"Return what the real task would. {undo}"
    return Diagnosis("stubbed", f"{task.name} failed: {what}.", error.quote, fix)


def of_run(facts: Facts) -> Iterator[str]:
    stubs = {task.name: task.stub for task in facts.ordered if task.stub}
    yield from _notes(stubs, "did not run" if facts.ended else "does not run")
    if facts.skips_retry_delays and not facts.ended:
        yield "Retry delays are skipped."


def of_dag(facts: Facts) -> Iterator[str]:
    return _notes(facts.stubs, "does not run")


def _notes(stubs: dict[str, str], does_not_run: str) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for name, words in stubs.items():
        names.setdefault(words, []).append(name)
    if len(names) > MAX_DESCRIBED:
        yield f"Stubbed, so their own code {does_not_run}: {listed(stubs)}."
        return
    for words, group in names.items():
        whose = "its" if len(group) == 1 else "their"
        start = f"Stubbed, so {whose} own code {does_not_run}: {listed(group)}."
        yield f"{start} The stub {redact(words)}."
