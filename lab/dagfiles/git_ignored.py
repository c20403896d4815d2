"""Keeps the copy of a file that git ignores out of git's sight too. Such a file is often a key."""

import os
import re
import shutil
import subprocess
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from lab.display.status import notice
from lab.workspace import Workspace
from lab.workspace.files import write_atomic

HEADING = b"# Git ignores the originals of these copies. Delete a line to commit its file.\n"
MAX_NAMED = 5


def among(files: Iterable[Path]) -> set[Path]:
    """Those of these files that git ignores. A link also counts if git ignores its target."""
    places = {file: {file.parent.resolve() / file.name, file.resolve()} for file in files}
    by_top: defaultdict[Path, list[Path]] = defaultdict(list)
    for place in set().union(*places.values()):
        if top := _top_of(place):
            by_top[top].append(place)
    ignored = {place for top, group in by_top.items() for place in _ignored_under(top, group)}
    return {file for file in places if places[file] & ignored}


def hide(workspace: Workspace, copies: Sequence[Path]) -> None:
    """List files in the .gitignore of the folder for added DAGs. Call it before writing them."""
    if not copies or workspace.added.is_relative_to(workspace.personal):  # all of that is hidden
        return
    visible = set(copies) - among(copies)
    ignore_file = workspace.added / ".gitignore"
    content = ignore_file.read_bytes() if ignore_file.is_file() else HEADING
    patterns = {pattern for copy in copies for pattern in _patterns(copy, workspace.added)}
    if missing := sorted(patterns - set(content.splitlines())):
        write_atomic(ignore_file, b"\n".join([content.removesuffix(b"\n"), *missing, b""]))
    hidden = among(visible)
    if hidden:
        notice(
            f"Git ignores the original of {_named(workspace, hidden)}, so "
            f"{workspace.shown(ignore_file)} now makes it ignore the copy too."
        )
    if visible - hidden and shutil.which("git"):
        notice(
            f"Git ignores the original of {_named(workspace, visible - hidden)}, but it already "
            "tracks the copy. To stop that, run `git rm --cached` on the copy."
        )


def _top_of(file: Path) -> Path | None:
    """The top of the file's repository. In a download of one, its highest .gitignore shows that."""
    for folder in file.parents:
        if os.path.lexists(folder / ".git"):
            return folder
    return next((up for up in reversed(file.parents) if os.path.lexists(up / ".gitignore")), None)


def _ignored_under(top: Path, files: Sequence[Path]) -> set[Path]:
    if not shutil.which("git"):
        return set()
    # With "./" before it, git does not read a name that starts with a colon as an instruction.
    names = {b"./" + os.fsencode(file.relative_to(top)): file for file in files}

    def ask(*options: str) -> subprocess.CompletedProcess[bytes]:
        command = ["git", *options, "check-ignore", "--stdin", "-z"]
        return subprocess.run(command, cwd=top, input=b"\0".join(names), capture_output=True)

    answer = ask()
    if answer.returncode not in (0, 1):
        # It is no repository, or another user's. An empty one still reads the .gitignore files.
        with tempfile.TemporaryDirectory() as empty:
            subprocess.run(["git", "init", "--bare", empty], capture_output=True)
            answer = ask(f"--git-dir={empty}", "--work-tree=.")
    ignored = set(answer.stdout.split(b"\0"))
    return {file for name, file in names.items() if name in ignored}


def _patterns(file: Path, folder: Path) -> set[bytes]:
    """Lines that match just this file. On macOS, git compares names in their composed form."""
    name = re.sub(r"[\\*?\[ ]", r"\\\g<0>", file.relative_to(folder).as_posix())
    line = "/" + re.sub(r"[\r\n]", "?", name)
    return {os.fsencode(line), os.fsencode(unicodedata.normalize("NFC", line))}


def _named(workspace: Workspace, files: set[Path]) -> str:
    names = sorted(map(workspace.shown, files))
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more
