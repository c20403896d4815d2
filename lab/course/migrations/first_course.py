"""The step from the course that version 0.1.0 wrote, which has no .course.json, to format 1."""

import shutil
from pathlib import Path, PurePosixPath

from lab.course import record
from lab.course.record import EXERCISES, GITIGNORE, hash_of, hashes_of
from lab.dagfiles import backups
from lab.display.text import count
from lab.workspace import Workspace
from lab.workspace.files import write_atomic

# Version 0.1.0 kept its record in .lab/, so a clone of such a workspace has none. This is a copy.
FIRST_RECORD = Path(__file__).with_name("course-0.1.0.json")
FIRST_GITIGNORE = b".lab/\n.env\ndags/mine/\n.ipynb_checkpoints/\n__pycache__/\n"


def written_files(workspace: Workspace) -> dict[str, str]:
    """The hashes of what that version wrote here. Empty, if it wrote nothing."""
    if (file := workspace.personal / "course.json").exists():
        return record.read(file)
    first = record.read(FIRST_RECORD)
    is_clone = any(
        digest in hashes_of(workspace.root / name)
        for name, digest in first.items()
        if name.startswith(f"{EXERCISES}/")
    )
    return first if is_clone else {}


def migrate(workspace: Workspace, written: dict[str, str]) -> list[str]:
    """Take the exercises out of `written`, save it as the new record, and say what changed."""
    record.save(workspace, written)  # first, since the exercises are what tells a clone
    notes = _let_git_see_own_dags(workspace) + _remove_exercise_copies(workspace, written)
    record.save(workspace, written)
    (workspace.personal / "course.json").unlink(missing_ok=True)
    return notes


def is_due(written: dict[str, str]) -> bool:
    """Only that version wrote exercises into a workspace."""
    return any(name.startswith(f"{EXERCISES}/") for name in written)


def update_gitignore(workspace: Workspace) -> None:
    """Let git see dags/mine/, if the .gitignore is still the one that version 0.1.0 wrote."""
    file = workspace.root / ".gitignore"
    if file.is_file() and hash_of(FIRST_GITIGNORE) in hashes_of(file):
        write_atomic(file, GITIGNORE)


def _let_git_see_own_dags(workspace: Workspace) -> list[str]:
    """A .gitignore of the user's own stays as it is, but for a line that version 0.1.0 put in."""
    update_gitignore(workspace)
    file = workspace.root / ".gitignore"
    content = file.read_bytes().replace(b"\r\n", b"\n") if file.exists() else b""
    if FIRST_GITIGNORE not in content:
        return []
    copy = backups.keep(workspace, file).relative_to(workspace.root)
    write_atomic(file, content.replace(FIRST_GITIGNORE, GITIGNORE))
    return [f"Git now sees your files in dags/mine/. Your .gitignore is kept as {copy}."]


def _remove_exercise_copies(workspace: Workspace, written: dict[str, str]) -> list[str]:
    """Remove the folders that version 0.1.0 copied, unless anything in them is the user's."""
    copied = {name: written.pop(name) for name in list(written) if name.startswith(f"{EXERCISES}/")}
    removed, changed = 0, []
    for name in sorted({PurePosixPath(name).parent for name in copied}):
        folder = workspace.root / name
        if not folder.is_dir() or folder.is_symlink():
            continue
        if all(
            copied.get(file.relative_to(workspace.root).as_posix()) in hashes_of(file)
            for file in folder.rglob("*")
            if file.is_file() and file.parent.name != "__pycache__"
        ):
            shutil.rmtree(folder)
            removed += 1
        else:
            changed.append(f"  {name}/")
    if removed and not any((workspace.root / EXERCISES).iterdir()):
        (workspace.root / EXERCISES).rmdir()
    notes = [f"Removed {count(removed, 'unchanged exercise folder')}."] if removed else []
    if changed:
        notes += ["Kept but not used (rename one to make it your own exercise):", *changed]
    return ["The course's exercises now come with the lab itself.", *notes] if notes else []
