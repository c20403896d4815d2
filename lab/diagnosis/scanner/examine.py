"""Runs every rule over some files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lab.diagnosis.scanner import syntax
from lab.diagnosis.scanner.files import File, is_python, split_lines
from lab.diagnosis.scanner.finding import Finding, Problem
from lab.diagnosis.scanner.installed import Installation
from lab.diagnosis.scanner.ruff import Diagnostic, restate, run_ruff
from lab.diagnosis.scanner.rules import GENERAL_RULES, RULES, assets, imports, jinja, schedules
from lab.diagnosis.scanner.scanned import ScannedCode
from lab.lesson import Lesson

MAX_CHARACTERS_SHOWN = 200
BATCH = 50  # files whose trees are in memory at once
SIGNS_OF_AGE = {"removed-import", "deprecated-import", "slack-import", "subdag", "AIR301"}
# A comment in Python, a shell script or SQL, with or without the names of rules.
NOQA = re.compile(r"(?:#|-- )\s*noqa(?:\s*:(?P<rules>[\w\s,-]*)|\s|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Options:
    airflow: Installation
    lessons: Mapping[str, Lesson] = field(default_factory=dict)  # by topic
    ignore: frozenset[str] = frozenset()  # the names of rules
    obey_noqa: bool = True


@dataclass(frozen=True)
class Examined:
    file: File
    problems: tuple[Problem, ...]
    excused: int  # how many more have a `noqa` comment

    def findings(self, lessons: Mapping[str, Lesson]) -> list[Finding]:
        lines = dict(enumerate(split_lines(self.file.text), start=1)) if self.problems else {}
        return [
            Finding(
                path=self.file.name,
                line=problem.line,
                rule=problem.rule,
                message=problem.message,
                effect=problem.effect,
                instead=problem.instead,
                lesson=lesson.name if (lesson := lessons.get(problem.topic or "")) else "",
                code=lines.get(problem.line, "").strip()[:MAX_CHARACTERS_SHOWN],
                fixable=bool(problem.edits),
                heading=lesson.heading if lesson else "",
            )
            for problem in self.problems
        ]


def examine(files: Sequence[File], options: Options) -> list[Examined]:
    by_file: list[list[Problem]] = []
    mentions: list[list[assets.Mention]] = []
    for start in range(0, len(files), BATCH):
        parsed = [_parse(file, options.airflow) for file in files[start : start + BATCH]]
        diagnostics = run_ruff([code.text if code else "" for code, _ in parsed])
        for (code, problems), from_ruff in zip(parsed, diagnostics, strict=True):
            by_file.append(problems + (_check(code, from_ruff) if code else []))
            mentions.append(list(assets.mentions(code)) if code else [])
    unmatched = assets.unmatched([mention for own in mentions for mention in own])
    for problems, own in zip(by_file, mentions, strict=True):
        problems += assets.typos(own, *unmatched)
    return [_select(*pair, options) for pair in zip(files, by_file, strict=True)]


def _select(file: File, problems: list[Problem], options: Options) -> Examined:
    wanted = [problem for problem in _once_each(problems) if problem.rule not in options.ignore]
    lines = dict(enumerate(split_lines(file.text), start=1)) if wanted and options.obey_noqa else {}
    kept = [problem for problem in wanted if not _excuses(lines.get(problem.line, ""), problem)]
    return Examined(file, tuple(kept), len(wanted) - len(kept))


def _excuses(line: str, problem: Problem) -> bool:
    return any(
        comment["rules"] is None or problem.rule in re.split(r"[\s,]+", comment["rules"])
        for comment in NOQA.finditer(line)
    )


def _parse(file: File, airflow: Installation) -> tuple[ScannedCode | None, list[Problem]]:
    if file.encoding is None:
        return None, [syntax.not_utf8(file)]
    if is_python(file):
        return syntax.read(file, airflow)
    return None, list(jinja.in_template(airflow, file.text))


def _check(code: ScannedCode, diagnostics: list[Diagnostic]) -> list[Problem]:
    suggested = {item.subject: item.new_name for item in diagnostics}
    problems = list(imports.old_imports(code, suggested))
    problems += [problem for rule in RULES for problem in rule(code)]
    problems += restate(code, diagnostics)
    has_old_code = any(problem.rule in SIGNS_OF_AGE for problem in problems)
    problems += schedules.changed_defaults(code, has_old_code)
    return problems + [problem for rule in GENERAL_RULES for problem in rule(code)]


def _once_each(problems: list[Problem]) -> tuple[Problem, ...]:
    """Ours come before ruff's, and say more, so the first report of a problem is kept."""
    first: dict[tuple[int, str], Problem] = {}
    for problem in problems:
        first.setdefault((problem.line, problem.subject or problem.rule), problem)
    return tuple(sorted(first.values(), key=lambda problem: problem.line))
