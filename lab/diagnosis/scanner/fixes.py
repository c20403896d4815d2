"""Plans and applies the changes that are certain to keep a file's meaning."""

import difflib
import itertools
import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lab.diagnosis.scanner import syntax
from lab.diagnosis.scanner.edits import add_comment
from lab.diagnosis.scanner.examine import Examined, Options, examine
from lab.diagnosis.scanner.files import File, split_lines
from lab.diagnosis.scanner.finding import Finding
from lab.diagnosis.scanner.rules.schedules import DEPENDS_ON_AGE, PORTED_NOTE
from lab.display import View
from lab.display.text import count
from lab.errors import BadInput
from lab.workspace.files import write_atomic

GIT_TIMEOUT = 10


@dataclass(frozen=True)
class Change:
    file: File
    text: str

    @property
    def diff(self) -> list[str]:
        old, new = (
            [line.rstrip("\r\n") for line in split_lines(text)]
            for text in (self.file.text, self.text)
        )
        name = self.file.name
        return list(difflib.unified_diff(old, new, name, f"{name} (fixed)", n=1, lineterm=""))

    def encode(self, text: str) -> bytes:
        return text.encode(self.file.encoding or "utf-8")


@dataclass(frozen=True, repr=False)
class Applied(View):
    backups: dict[str, Path | None]  # each changed file's name, and its copy unless git has one

    def __str__(self) -> str:
        lines = [
            f"Fixed {name}. The original is {copy.name if copy else 'in git'}."
            for name, copy in self.backups.items()
        ]
        return "\n".join(lines) or "No file was changed."


@dataclass(frozen=True, repr=False)
class Fixes(View):
    changes: tuple[Change, ...]
    left: tuple[Finding, ...]  # with the line numbers of the fixed files

    template = "scan_fixes"

    @property
    def summary(self) -> str:
        if not self.changes:
            return "There is no change that is certain to keep the meaning."
        return f"These changes to {count(len(self.changes), 'file')} keep the meaning:"

    def apply(self) -> Applied:
        """Write the files. An original that git does not have stays beside it, as NAME.orig."""
        try:
            pending = [change for change in self.changes if _is_pending(change)]
            return Applied({change.file.name: _write(change) for change in pending})
        except OSError as error:
            raise BadInput(
                f"Could not write the fixes: {error.strerror}.",
                evidence=str(error.filename or ""),
                next_step="Check that you may write to the file and its folder, then fix again.",
            ) from error

    def __str__(self) -> str:
        lines = [self.summary, *(line for change in self.changes for line in change.diff)]
        if self.left:
            lines += ["", f"Left for you ({len(self.left)}):", *map(str, self.left)]
        else:
            lines += ["", "Nothing is left to do by hand."]
        return "\n".join(lines)


def fixes_for(files: Sequence[File], options: Options) -> Fixes:
    after = examine(files, options)
    # Edits that overlap wait for the next pass. Each edit removes a problem, so this ends.
    while (edited := [_edited(one) for one in after]) != [one.file for one in after]:
        after = examine(edited, options)
    pairs = zip(files, edited, strict=True)
    return Fixes(
        changes=tuple(Change(old, new.text) for old, new in pairs if old != new),
        left=tuple(finding for one in after for finding in one.findings(options.lessons)),
    )


def _edited(examined: Examined) -> File:
    text, pieces, done = examined.file.text, [], 0
    edits = {edit for problem in examined.problems for edit in problem.edits}
    if not edits:
        return examined.file
    is_open = any(one.rule in DEPENDS_ON_AGE and not one.edits for one in examined.problems)
    if is_open and PORTED_NOTE not in text and (code := syntax.read(examined.file)[0]):
        edits.add(add_comment(code, PORTED_NOTE))
    for edit in sorted(edits):
        if edit.start >= done:
            pieces += [text[done : edit.start], edit.text]
            done = edit.end
    edited = replace(examined.file, text="".join(pieces) + text[done:])
    return edited if syntax.read(edited)[0] else examined.file


def _is_pending(change: Change) -> bool:
    """False if the change is already made, as when a cell is run twice."""
    now = change.file.path.read_bytes()
    if now not in (change.encode(change.file.text), change.encode(change.text)):
        raise BadInput(
            f"{change.file.name} was edited after it was scanned, so no file was changed.",
            next_step="Scan it again, and apply the new fixes.",
        )
    return now != change.encode(change.text)


def _write(change: Change) -> Path | None:
    path = change.file.path.resolve()
    backup = None if _is_committed(path) else _keep_original(path)
    write_atomic(path, change.encode(change.text), path.stat().st_mode & 0o777)
    return backup


def _is_committed(path: Path) -> bool:
    """Whether git's last commit gives back exactly these bytes."""
    if not any((folder / ".git").exists() for folder in path.parents):
        return False  # on a Mac without developer tools, running git opens a dialog
    command = ["git", "cat-file", "--filters", f"HEAD:./{path.name}"]
    try:
        done = subprocess.run(command, cwd=path.parent, capture_output=True, timeout=GIT_TIMEOUT)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0 and done.stdout == path.read_bytes()


def _keep_original(path: Path) -> Path:
    """Airflow loads only .py files and zip archives, so it passes over the copy."""
    names = (f"{path.name}.orig{number if number > 1 else ''}" for number in itertools.count(1))
    backup = next(path.with_name(n) for n in names if not os.path.lexists(path.with_name(n)))
    with backup.open("xb") as copy:
        shutil.copymode(path, backup)
        copy.write(path.read_bytes())
    return backup
