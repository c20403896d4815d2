"""What a rule reports, and what the learner sees of it."""

import ast
from dataclasses import dataclass
from enum import StrEnum

from lab.diagnosis.catalogue import cause_named
from lab.diagnosis.source.code import Code
from lab.diagnosis.topics import Topic


class Effect(StrEnum):
    """What happens on Airflow 3, the worst first."""

    FAILS_TO_IMPORT = "fails to import"
    FAILS_WHEN_RUN = "fails when run"
    SILENTLY_WRONG = "silently wrong"
    DEPRECATED = "deprecated"


def failure_at(code: Code, node: ast.AST) -> Effect:
    """When an exception raised here would strike."""
    return Effect.FAILS_TO_IMPORT if code.runs_at_import(node) else Effect.FAILS_WHEN_RUN


@dataclass(frozen=True, order=True)
class Edit:
    """Replace the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Problem:
    """A rule's verdict on one place. It has edits only if they are certain to keep the meaning."""

    line: int
    rule: str
    subject: str  # the name at fault: one line and one subject are one problem, whoever finds it
    effect: Effect
    message: str
    instead: str
    topic: Topic | None = None
    edits: tuple[Edit, ...] = ()


def catalogued(
    line: int, rule: str, subject: str, effect: Effect, entry: str, detail: str = "", **values: str
) -> Problem:
    """A problem in the words of the catalogue's entry for the error that it would raise.

    `detail` is code to quote, where the entry cannot name what is at fault.
    """
    cause = cause_named(entry, **values)
    message = cause.because[0].upper() + cause.because[1:]
    message += f": `{detail}`." if detail else "."
    return Problem(line, rule, subject, effect, message, cause.fix, cause.topic)


@dataclass(frozen=True)
class Finding:
    path: str
    line: int
    rule: str
    message: str
    effect: Effect
    instead: str
    lesson: str  # empty where the project has none on this
    code: str  # the offending line
    fixable: bool
    heading: str = ""  # in the lesson

    def __str__(self) -> str:
        lesson = f" (lesson {self.lesson})" if self.lesson else ""
        return (
            f"{self.path}:{self.line}: {self.effect}: {self.message} [{self.rule}]\n"
            f"    Instead: {self.instead}{lesson}"
        )
