"""What the gate refused without failing a task: in a subprocess, a mail, or an `except` block."""

import re
from collections.abc import Iterator

from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.failures import CALLBACK_FAILED, exception_of
from lab.diagnosis.explain.wording import listed

# As lab.server.guards.gate.rules words it.
REFUSAL = re.compile(
    r"The lab refused (?P<what>[\w ]+? \S+), since that host is not allowed\. "
    r"To allow it, run (?P<command>`lab up --allow-host \S+`)\."
)


def logged(facts: Facts) -> Iterator[Diagnosis]:
    senders: dict[tuple[str, ...], list[str]] = {}
    for task in facts.ordered:
        entries = facts.log(task)
        errors = [
            exception_of(facts, task),
            *(e.error for e in entries if e.event == CALLBACK_FAILED),
        ]
        explained = "\n".join(error.message for error in errors if error)
        for match in filter(None, (REFUSAL.search(entry.event) for entry in entries)):
            if match[0] not in explained:
                senders.setdefault(match.groups(), []).append(task.name)
    for match in filter(None, (REFUSAL.search(entry.event) for entry in facts.dag_callback)):
        if not any(entry.error for entry in facts.dag_callback):
            senders.setdefault(match.groups(), []).append("the DAG's callback")
    for (what, command), names in senders.items():
        yield Diagnosis(
            "host-refused",
            f"The lab refused {what}, so nothing was sent there.",
            f"It came from {listed(names)}.",
            f"If your code may reach that host, run {command}. Then run the DAG again.",
        )
