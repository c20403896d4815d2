"""What the rules find, and how it reads."""

from dataclasses import dataclass

from lab.diagnosis.topics import Topic
from lab.display import View
from lab.errors import LabError, Stuck

NOTHING = "Nothing to explain: the run succeeded, and no problem was found."
FACTS = "This is what happened in it:"


@dataclass(frozen=True)
class Diagnosis:
    rule: str  # a stable name: one in docs/explain.md, or that of a catalogue entry
    what: str
    evidence: str
    fix: str
    topic: Topic | None = None
    error: type[LabError] = Stuck  # what a wait raises, if this ends one
    lesson: str = ""  # the project's lesson on the topic, if it has one
    heading: str = ""  # in that lesson
    failed_task: str = ""  # the task's id, if this says why a task failed

    def as_error(self) -> LabError:
        return self.error(self.what, evidence=self.evidence, next_step=self.fix)

    def __str__(self) -> str:
        lines = [*self.evidence.splitlines(), f"Fix: {self.fix}"]
        if self.lesson:
            lines.append(f'Lesson: {self.lesson}, "{self.heading}"')
        return "\n".join([self.what, *(f"  {line}".rstrip() for line in lines)])


@dataclass(frozen=True, repr=False)
class Explanation(View):
    diagnoses: tuple[Diagnosis, ...]
    notes: tuple[str, ...] = ()  # facts that need not be faults
    unchecked: tuple[str, ...] = ()  # what this Airflow gave no facts for
    is_clear: bool = False  # no rule found anything, so the notes only say what happened

    template = "explanation"

    @property
    def heading(self) -> str:
        if not self.is_clear:
            return ""
        return f"{NOTHING} {FACTS}" if self.notes else NOTHING

    def __contains__(self, words: str) -> bool:
        return words in str(self)

    @property
    def caveat(self) -> str:
        if not self.unchecked:
            return ""
        start = "Not checked, since this Airflow does not show them to this login"
        return f"{start}: {'; '.join(self.unchecked)}."

    def __str__(self) -> str:
        parts = [self.heading, *map(str, self.diagnoses), *self.notes, self.caveat]
        return "\n".join(filter(None, parts))
