"""Plans and applies the changes that are certain to keep a file's meaning."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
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
            return "There is no change that is certain to be safe."
        return f"These changes to {count(len(self.changes), 'file')} are safe:"

    def apply(self) -> Applied:
        """Write the files. An original that git does not have stays beside it, as NAME.orig."""
        try:
            pending = [change for change in self.changes if change.file.needs_saving(change.text)]
            return Applied({change.file.name: change.file.save(change.text) for change in pending})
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
    while (edited := [_edited(result, options) for result in after]) != [
        result.file for result in after
    ]:
        after = examine(edited, options)
    pairs = zip(files, edited, strict=True)
    return Fixes(
        changes=tuple(Change(old, new.text) for old, new in pairs if old != new),
        left=tuple(finding for result in after for finding in result.findings(options.lessons)),
    )


def _edited(examined: Examined, options: Options) -> File:
    text, pieces, done = examined.file.text, [], 0
    edits = {edit for problem in examined.problems for edit in problem.edits}
    if not edits:
        return examined.file
    is_open = any(
        problem.rule in DEPENDS_ON_AGE and not problem.edits for problem in examined.problems
    )
    if (
        is_open
        and PORTED_NOTE not in text
        and (code := syntax.read(examined.file, options.airflow)[0])
    ):
        edits.add(add_comment(code, PORTED_NOTE))
    for edit in sorted(edits):
        if edit.start >= done:
            pieces += [text[done : edit.start], edit.text]
            done = edit.end
    edited = examined.file.with_text("".join(pieces) + text[done:])
    return edited if syntax.read(edited, options.airflow)[0] else examined.file
