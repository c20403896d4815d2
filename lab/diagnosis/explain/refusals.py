"""What the gate refused without failing a task: in a subprocess, a mail, or an `except` block."""

from collections.abc import Iterable, Iterator

from lab.diagnosis import catalogue
from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.failures import CALLBACK_FAILED, exception_of
from lab.diagnosis.explain.wording import listed
from lab.rest.logs import Entry, Error

BEGINNINGS = ("The lab refused ", "The lab withholds ")  # as lab.server.guards words them


def is_refusal(entry: Entry) -> bool:
    return entry.event.startswith(BEGINNINGS)


def logged(facts: Facts) -> Iterator[Diagnosis]:
    senders: dict[catalogue.Cause, list[str]] = {}

    def add(
        sender: str, entries: Iterable[Entry], errors: list[Error | catalogue.Error | None]
    ) -> None:
        explained = "\n".join(error.message for error in errors if error)  # by other rules
        for entry in filter(is_refusal, entries):
            cause = catalogue.cause_of(catalogue.Error("", entry.event))
            if cause and entry.event not in explained:
                senders.setdefault(cause, []).append(sender)

    for task in facts.ordered:
        entries = facts.log(task)
        in_callbacks = [entry.error for entry in entries if entry.event == CALLBACK_FAILED]
        add(task.name, entries, [exception_of(facts, task), *in_callbacks])
    add("the DAG's callback", facts.dag_callback, [entry.error for entry in facts.dag_callback])
    for cause, names in senders.items():
        what = f"{cause.because[0].upper()}{cause.because[1:]}."
        yield Diagnosis(cause.rule, what, f"That stopped a call in {listed(names)}.", cause.fix)
