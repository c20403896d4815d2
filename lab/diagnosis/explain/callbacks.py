"""Callbacks that raised, or that Airflow was never given. Either way, nobody hears of it."""

from collections.abc import Iterator
from dataclasses import replace

from lab.diagnosis.explain import causes, stuck
from lab.diagnosis.explain.causes import Raised
from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.failures import CALLBACK_FAILED
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.wording import listed
from lab.diagnosis.readback import alerts
from lab.diagnosis.topics import Topic
from lab.display.text import clip


@finds(Section.GREEN, "task-callback", "A task's callback raised an exception")
def of_tasks(facts: Facts) -> Iterator[Diagnosis]:
    by_error: dict[tuple[str, str], tuple[Raised, list[str]]] = {}
    for task in facts.ordered:
        for entry in facts.log(task):
            if entry.event == CALLBACK_FAILED and entry.error:
                error = causes.raised(facts, entry.error)
                key = entry.fields["kind"], error.quote
                by_error.setdefault(key, (error, []))[1].append(task.name)
    for (kind, _), (error, names) in by_error.items():
        yield _diagnosis(facts, "task-callback", f"The {kind} of {listed(names)}", error)


@finds(Section.GREEN, "dag-callback", "The DAG's callback raised an exception")
def of_dag(facts: Facts) -> Iterator[Diagnosis]:
    kind = kind_for(facts)
    if facts.callback_pending and "dag-processor" in facts.stopped:
        what = f"Airflow's DAG processor is not running, so the DAG's {kind} has not run."
        yield replace(stuck.dead_component(facts, what), topic=Topic.DAG_CALLBACKS)
    for entry in facts.dag_callback:
        if entry.error:
            error = causes.raised(facts, entry.error)
            yield _diagnosis(facts, "dag-callback", f"The DAG's {kind}", error)


@finds(
    Section.GREEN,
    "deadline-callback",
    "The run is late, and the callback of its deadline alert failed",
)
def of_deadline(facts: Facts) -> Iterator[Diagnosis]:
    for missed in facts.missed_deadlines:
        if missed.state != "failed":
            continue
        fix = "Correct the callback."
        if "UndefinedError" in missed.error:
            fix = (
                "Its templates get only `dag_run` and `deadline`. "
                "The run's id is `{{ dag_run.dag_run_id }}`."
            )
        elif missed.is_async:
            fix += " `lab logs triggerer` has the whole error."
        evidence = clip(missed.error, 300)
        what = "The run missed its deadline, but the deadline's callback failed."
        yield Diagnosis("deadline-callback", what, evidence, fix, Topic.LATE_RUNS)


@finds(
    Section.GREEN, "callback-called", "A function is called where it should be passed as a callback"
)
def called(facts: Facts) -> Iterator[Diagnosis]:
    for place in facts.source.called_callbacks() if "_callback" in facts.text else []:
        function = place.text.partition("(")[0]  # its arguments may hold a secret
        yield Diagnosis(
            "callback-called",
            f"The {place.name} never runs: `{function}` is called where it should be passed.",
            f"It is in {facts.file}, line {place.line}.\n"
            "So it runs each time that the file is parsed, and the callback is its result, None.",
            f"Pass `{function}` with no parentheses, or `functools.partial({function}, ...)` to "
            "give it arguments. Airflow adds the context as the last argument.",
            Topic.CALLBACKS,
        )


def notes(facts: Facts) -> Iterator[str]:
    if facts.callback_pending and "dag-processor" not in facts.stopped:
        yield f"The DAG's {kind_for(facts)} has not finished yet."
    if facts.is_remote or not (facts.calls or "_callback" in facts.text or _has_any(facts)):
        return
    account = alerts.account(facts)
    failed = facts.run.state == "failed" or facts.tasks_in("failed")
    if failed and not any(call.callback.kind == alerts.FAILURE for call in facts.calls):
        uncalled = [alert for alert in account if alert.kind == alerts.FAILURE and alert.calls == 0]
        yield from map(str, uncalled)
        yield from account.absent
    # One that raised has a diagnosis.
    raised = {call.callback.name for call in facts.calls if call.error}
    yield from (
        str(alert)
        for alert in account
        if alert.problems and alert.name not in raised and alert.level != "deadline"
    )


def _has_any(facts: Facts) -> bool:
    return bool(facts.version.callbacks) or any(t.callbacks for t in facts.definitions.values())


def kind_for(facts: Facts) -> str:
    return "on_failure_callback" if facts.run.state == "failed" else "on_success_callback"


def _diagnosis(facts: Facts, rule: str, subject: str, error: Raised) -> Diagnosis:
    what = f"{subject} raised an exception, so its alert may not have been sent."
    evidence = error.quote
    fix = "Correct the callback, then run the DAG again and check that the alert arrives."
    if cause := causes.of(facts, error):
        evidence += f"\n{cause.because[0].upper()}{cause.because[1:]}."
        fix = cause.fix
    return Diagnosis(rule, what, evidence, fix, Topic.FAILED_CALLBACK)
