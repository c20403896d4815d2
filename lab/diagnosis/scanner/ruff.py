"""Runs ruff's Airflow rules, and restates their findings as what happens on this Airflow."""

import ast
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from lab.diagnosis.scanner.edits import rename
from lab.diagnosis.scanner.finding import Effect, Problem, failure_at
from lab.diagnosis.scanner.installed import Status
from lab.diagnosis.scanner.rules.context import REMOVED_KEYS
from lab.diagnosis.scanner.rules.imports import is_guarded
from lab.diagnosis.scanner.scanned import ScannedCode
from lab.diagnosis.topics import Topic
from lab.errors import REINSTALL, LabFault

# The other AIR rules are about style. AIR321 needs --preview.
RULES = "AIR301,AIR302,AIR303,AIR311,AIR312,AIR321"
OPTIONS = [
    "--isolated",
    "--no-cache",
    "--ignore-noqa",
    "--no-respect-gitignore",
    "--preview",
    "--exit-zero",
]
RUFF_TIMEOUT = 120


@dataclass(frozen=True)
class Diagnostic:
    rule: str
    line: int
    subject: str
    message: str
    hint: str

    @property
    def new_name(self) -> str:
        """The full name that ruff suggests for a moved one."""
        moved = re.search(r"`(\w+)` (?:from|has been moved to) `([\w.]+)`", self.hint)
        return f"{moved[2]}.{moved[1]}" if moved else ""


def run_ruff(texts: Sequence[str]) -> list[list[Diagnostic]]:
    """Each text's diagnostics. Ruff sees copies, out of reach of the user's settings."""
    diagnostics: list[list[Diagnostic]] = [[] for _ in texts]
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(texts):
            Path(folder, f"{number}.py").write_bytes(text.encode())
        try:
            done = subprocess.run(
                [find_ruff_bin(), "check", *OPTIONS, f"--select={RULES}", "--output-format=json"],
                cwd=folder,
                env={},  # RUFF_OUTPUT_FILE and its like would apply even when isolated
                capture_output=True,
                check=True,
                timeout=RUFF_TIMEOUT,
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise LabFault(
                "The scan could not run ruff.",
                evidence=str(error),
                next_step=REINSTALL,
            ) from error
    for item in json.loads(done.stdout):
        subject = re.match(r"`(.+?)`", item["message"])
        if subject and (item["code"] or "").startswith("AIR"):
            hint = (item["fix"] or {}).get("message") or ""
            diagnostics[int(Path(item["filename"]).stem)].append(
                Diagnostic(item["code"], item["location"]["row"], subject[1], item["message"], hint)
            )
    return diagnostics


def first_syntax_error(text: str) -> tuple[int, str] | None:
    """Its line and message. Ruff reads every Python's syntax, and says which version brought it."""
    target = f"--target-version=py3{sys.version_info.minor}"
    try:
        done = subprocess.run(
            [
                find_ruff_bin(),
                "check",
                *OPTIONS,
                target,
                "--select=E9",
                "--output-format=json",
                "-",
            ],
            input=text.encode(),
            env={},
            capture_output=True,
            check=True,
            timeout=RUFF_TIMEOUT,
        )
    except (OSError, subprocess.SubprocessError):  # Python's own message then stands
        return None
    errors = ((item["location"]["row"], item["message"]) for item in json.loads(done.stdout))
    return min(errors, default=None)


def restate(code: ScannedCode, diagnostics: Sequence[Diagnostic]) -> Iterator[Problem]:
    if not diagnostics:
        return
    keywords = {(keyword.lineno, keyword.arg): keyword for keyword in code.all(ast.keyword)}
    attributes = {(node.end_lineno, node.attr): node for node in code.all(ast.Attribute)}
    calls = {call.lineno: call for call in code.all(ast.Call)}
    for item in diagnostics:
        if keyword := keywords.get((item.line, item.subject)):
            if not is_guarded(code, keyword):
                yield _argument(code, item, keyword)
        elif not _judged_by_our_rules(code, item):
            name = item.subject.rpartition(".")[2]
            node = attributes.get((item.line, name)) or calls.get(item.line) or code.tree
            is_broken = item.rule.startswith("AIR30")
            yield Problem(
                item.line,
                item.rule,
                name,
                failure_at(code, node) if is_broken else Effect.DEPRECATED,
                f"{item.message}." if is_broken else f"`{item.subject}` is deprecated.",
                f"{item.hint.rstrip('.')}."
                if item.hint
                else f"Look up `{name}` in the release notes of Airflow 3.0.",
                Topic.OLD_IMPORTS,
            )


def _judged_by_our_rules(code: ScannedCode, item: Diagnostic) -> bool:
    """Ruff marks each use of an old name, but Airflow fails or warns once, at its import.

    It also takes a task's own `conf` argument for the removed context key.
    """
    if item.rule == "AIR303":
        return False
    if item.subject.startswith("airflow."):
        resolution = code.airflow.resolve_import(item.subject)
        return resolution.name == item.subject or resolution.status is Status.MISSING
    return item.subject in REMOVED_KEYS or item.subject in code.imported


def _argument(code: ScannedCode, item: Diagnostic, keyword: ast.keyword) -> Problem:
    """A removed argument that the catalogue does not list."""
    renamed = re.fullmatch(r"Use `(\w+)` instead", item.hint)
    return Problem(
        item.line,
        item.rule,
        f"{item.subject}=",
        Effect.FAILS_TO_IMPORT,  # DAGs and operators are built when the file is imported
        f"The argument `{item.subject}` was removed.",
        f"Write `{renamed[1]}=`." if renamed else item.hint or "Delete it.",
        Topic.OLD_IMPORTS,
        rename(code, keyword, renamed[1]) if renamed else (),
    )
