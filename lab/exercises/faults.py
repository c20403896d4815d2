"""Mutation testing: the learner's tests must pass on a project, and fail on each broken copy."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab.course import locked_python
from lab.display.status import Progress
from lab.display.text import clip
from lab.errors import LabFault
from lab.exercises.checker import Checker
from lab.exercises.verdict import NotYet, TimedOut

TIMEOUT = 240  # for all rounds; a right answer needs a small part of it
MAX_ERROR_LENGTH = 800


@dataclass(frozen=True)
class Fault:
    """One way to break a project: in `file`, the text `old` becomes `new`."""

    when: str  # completes "Your tests should fail when ..."
    file: str
    old: str
    new: str
    look: str


def check_tests(it: Checker, project: Path, faults: Sequence[Fault]) -> None:
    """Run the learner's file in a copy of `project`, in place of the tests that it has."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder).resolve() / "project"
        shutil.copytree(project, copy, ignore=shutil.ignore_patterns("test_*.py", "__pycache__"))
        for file in copy.rglob("*.py"):  # a test that compares the files' text must not pass
            file.write_text(f"{_read(file)}\n# Copied to {copy.parent.name!r}.\n", encoding="utf-8")
        shutil.copyfile(it.file, tests := copy / "tests" / it.file.name)
        changes = [{}, *({fault.file: _apply_fault(copy, fault)} for fault in faults)]
        right, *broken = _run_rounds(locked_python.of(it.af.workspace), copy, tests, changes)

    it.stage("Your tests pass on the correct repository")
    if right["failed"]:
        name, error = next(iter(right["failed"].items()))
        raise NotYet(
            f"Your tests should pass on the correct repository. `{name}` failed.",
            look=clip(error.replace(f"{copy}/", ""), MAX_ERROR_LENGTH),
        )
    if not right["passed"]:
        raise NotYet(
            "The file should contain at least one test, but pytest ran none.",
            look="A test is a function whose name starts with `test_`.",
        )
    for fault, result in zip(faults, broken, strict=False):
        it.stage(f"They fail when {fault.when}")
        if not result["failed"]:
            raise NotYet(
                f"Your tests should fail when {fault.when}. They all passed.", look=fault.look
            )


def _apply_fault(project: Path, fault: Fault) -> str:
    text = _read(project / fault.file)
    if fault.old not in text:
        raise LabFault(
            f"The exercise's project has been changed: {fault.file} has no {fault.old!r}.",
            next_step="Undo your edit of that file.",
        )
    return text.replace(fault.old, fault.new)


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig")


def _run_rounds(
    python: str, project: Path, tests: Path, changes: list[dict[str, str]]
) -> list[dict[str, Any]]:
    """The result of each round, up to the first one that settles the verdict."""
    results = project.parent / "results.json"
    job = {"tests": str(tests), "changes": changes, "results": str(results)}
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST", "AIRFLOW"))}
    isolated = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "AIRFLOW_HOME": str(project.parent / "home")}
    try:
        with Progress("Running your tests") as progress:
            progress.show()
            process = subprocess.run(
                # Run as a script, so that it does not spend time importing this package.
                [python, "-B", "-P", str(Path(__file__).with_name("pytest_rounds.py"))],
                input=json.dumps(job).encode(),
                cwd=project,
                env=inherited | isolated | {"TMPDIR": str(project.parent)},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=TIMEOUT,
            )
    except subprocess.TimeoutExpired:
        raise TimedOut(
            f"Your tests should finish. They were still running after {TIMEOUT} s.",
            look="Look for a loop or a wait that never ends.",
        ) from None
    if not results.exists():
        raise NotYet(
            f"Your tests should let pytest finish. Python stopped with code {process.returncode}.",
            look="Look for `exit()` or `os._exit()` in your file.",
        )
    return list(json.loads(results.read_bytes()))
