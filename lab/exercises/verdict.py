"""What a check found."""

from dataclasses import dataclass
from typing import Literal

from lab.display import View

Word = Literal["not_started", "not_yet", "passed", "lab_fault"]
HEADLINES: dict[Word, str] = {
    "not_started": "not started",
    "not_yet": "not yet",
    "passed": "passed",
    "lab_fault": "not checked, because of a fault in the lab and not in your work",
}


class NotYet(Exception):
    """The learner's DAG does not yet do what the exercise asks.

    `reason` says what should happen and what did, as a person would. `look` says where to look.
    """

    def __init__(self, reason: str, *, look: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.look = look


class TimedOut(NotYet):
    """One of the learner's tasks did not end in its time."""


@dataclass(frozen=True, repr=False)
class Verdict(View):
    name: str
    verdict: Word
    reason: str = ""  # why it is not a pass
    details: tuple[tuple[str, str], ...] = ()  # labelled, such as ("Next", "Save the file.")
    stages: tuple[tuple[str, bool], ...] = ()  # those that were reached, and whether each passed
    url: str = ""  # of the run to look at
    scan: object = None  # of a file that does not import
    tally: str = ""  # after a pass: how many of all the exercises are passed
    next_step: str = ""  # after a pass
    next_link: str = ""

    template = "verdict"

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    @property
    def headline(self) -> str:
        return HEADLINES[self.verdict]

    def __str__(self) -> str:
        lines = [f"Exercise {self.name}: {self.headline}"]
        lines += [f"  [{'done' if done else 'to do'}] {title}" for title, done in self.stages]
        lines += [f"  {line}" for line in self.reason.splitlines()]
        lines += [f"  {label}: " + text.replace("\n", "\n    ") for label, text in self.details]
        lines += [f"  {line}" for line in str(self.scan or "").splitlines()]
        if self.tally:
            lines += [f"  Exercises: {self.tally}.", f"  Next: {self.next_step}"]
        return "\n".join(lines)
