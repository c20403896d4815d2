"""What a check found."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from lab.client.runs import Run
from lab.diagnosis.explain import Explanation
from lab.display import View, jupyterlab
from lab.exercises import run_explanation
from lab.exercises.solution import Solution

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
    With `run`, the verdict also shows that run's `explain()`. It leaves out the failures of the
    tasks in `planned`, which the check caused on purpose.
    """

    def __init__(
        self, reason: str, *, look: str = "", run: Run | None = None, planned: Collection[str] = ()
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.look = look
        # Now, since the end of the check stops the run, or deletes it.
        self.explanation = None if run is None else run_explanation.of(run, planned)


class NotStarted(NotYet):
    """Nothing has happened yet in an exercise whose answer is actions in Airflow."""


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
    solution: Solution | None = None  # after a pass
    explanation: Explanation | None = None  # of the run that went wrong
    link: str = ""  # to the learner's file
    unchanged: str = ""  # says so, if the last check was of the same file

    template = "verdict"

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    @property
    def headline(self) -> str:
        return HEADLINES[self.verdict]

    def __str__(self) -> str:
        lines = [f"Exercise {self.name}: {self.headline}"]
        lines += [f"  {self.unchanged}"] if self.unchanged else []
        lines += [f"  [{'done' if done else 'to do'}] {title}" for title, done in self.stages]
        lines += [f"  {line}" for line in self.reason.splitlines()]
        lines += [f"  {label}: " + text.replace("\n", "\n    ") for label, text in self.details]
        for attached in filter(None, (self.explanation, self.scan)):
            lines += [f"  {line}" for line in str(attached).splitlines()]
        if self.tally:
            lines += [f"  Exercises: {self.tally}.", f"  Next: {self.next_step}"]
        return "\n".join(lines)

    def _ipython_display_(self) -> None:
        """Both the card and the cell below it can check, and only the newest verdict is true."""
        if not jupyterlab.server_root():
            raise NotImplementedError  # IPython then shows it as it shows any view
        jupyterlab.show(self, place=f"verdict on {self.name}")
