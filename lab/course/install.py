"""Copies the course into a workspace, and later brings it up to date."""

import contextlib
import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from lab.course import earlier_work, notebook_files
from lab.course.layout import find_workspace, notebooks_of, project_at, workspace_at
from lab.dagfiles import backups, discovery
from lab.display.text import count
from lab.errors import BadInput, not_found
from lab.workspace import Workspace
from lab.workspace.bundled import home
from lab.workspace.files import disk_errors, read_record, write_atomic, write_record

PARTS = ("notebooks", "dags", "docker-compose.yaml", "Dockerfile")
DOCS = "docs"  # the lessons link to its pages, and those to each other
COPIES = "my-lessons"
EXERCISES = "notebooks/exercises"  # the course's are read from the package
CHECKOUT_FILES = ("lab/__init__.py", "requirements/lab.txt")  # no workspace has both
# The lab or its checks need these, so they come back when deleted. No other file does.
REQUIRED = {
    "docker-compose.yaml",
    "Dockerfile",
    "dags/shop.py",
    "dags/slack_alerts.py",
    "notebooks/conftest.py",
}

# Each file's hash as the lab last wrote it. It lies outside .lab/ so that a clone has it too.
RECORD = ".course.json"
RECORD_FORMAT = 1
# Version 0.1.0 kept it in .lab/, so a clone of such a workspace has none. This is what it held.
FIRST_RECORD = Path(__file__).with_name("course-0.1.0.json")

GITIGNORE = b".lab/\n.env\n.ipynb_checkpoints/\n__pycache__/\n"
FIRST_GITIGNORE = b".lab/\n.env\ndags/mine/\n.ipynb_checkpoints/\n__pycache__/\n"


def files() -> dict[str, bytes]:
    """What a workspace gets, by path."""
    found = {}
    for part in PARTS:
        top = home() / part
        for file in sorted([top, *top.rglob("*")]):
            name = file.relative_to(home())
            hidden = any(step.startswith((".", "__pycache__")) for step in name.parts)
            left_out = name.is_relative_to("dags/mine") or name.is_relative_to(EXERCISES)
            if file.is_file() and not hidden and not left_out:
                found[name.as_posix()] = file.read_bytes()
    pages = sorted((home() / DOCS).glob("*.md"))
    return found | {f"{DOCS}/{page.name}": page.read_bytes() for page in pages}


def is_checkout(workspace: Workspace) -> bool:
    return all((workspace.root / name).is_file() for name in CHECKOUT_FILES)


def is_from_first_version(workspace: Workspace) -> bool:
    """Whether the course in it is still the one that version 0.1.0 wrote."""
    if is_checkout(workspace) or (workspace.root / RECORD).exists():
        return False
    return bool(_load_record(workspace))


def destination(folder: Path) -> Workspace:
    """What `lab init` works on: a team's repository, or a course workspace, which may be new."""
    folder = folder.expanduser().resolve()
    existing = None
    with contextlib.suppress(BadInput):
        around = find_workspace(next(filter(Path.exists, (folder, *folder.parents))))
        # A terminal that JupyterLab opens is in my-lessons/, and no course belongs in there.
        parts = (around.dags, notebooks_of(around), around.root / COPIES)
        if folder == around.root or any(map(folder.is_relative_to, parts)):
            existing = around
    if existing is None and (folder / "dags").is_dir():
        existing = project_at(folder)
    if existing and existing.project.is_repository and not _has_only_course_files(existing):
        return existing
    return workspace_at(existing.root if existing else folder)


def _has_only_course_files(workspace: Workspace) -> bool:
    """As a workspace has whose notebooks/ was deleted, or a new folder with an empty dags/."""
    course = workspace_at(workspace.root)
    written = {course.root / name for name in _load_record(course)}
    return course.dags.is_dir() and all(
        file in written or file.is_relative_to(course.added)
        for folder in (course.dags, notebooks_of(course))
        for file in discovery.visible_files(folder)
    )


def lay_out(folder: Path, restore: Iterable[Path] = ()) -> str:
    """Write what is new, update what the learner never changed, and say what happened.

    The files in `restore` get the course's version even if they were changed or deleted.
    """
    workspace = workspace_at(folder.expanduser())
    if is_checkout(workspace):
        return "This checkout is the course itself. `git pull` brings it up to date."
    course = files()
    wanted = {_course_name(workspace, file, course) for file in restore}
    try:
        with disk_errors(workspace.root):
            written, notes = _update(workspace, course, wanted)
    except OSError as error:
        raise BadInput(
            f"The course cannot be written to {folder}.",
            evidence=f"{error.strerror}: {error.filename}",
            next_step="Name another folder, or move that out of the way.",
        ) from None
    summary = f"Wrote {count(written, 'file')} to {folder}."
    return "\n".join([summary, *notes, "Next: change to that folder and run `lab notebook`."])


def update_gitignore(workspace: Workspace) -> None:
    """Let git see dags/mine/, if the .gitignore is still the one that version 0.1.0 wrote."""
    file = workspace.root / ".gitignore"
    if file.is_file() and hash_of(FIRST_GITIGNORE) in _hashes(file):
        write_atomic(file, GITIGNORE)


def _update(
    workspace: Workspace, course: dict[str, bytes], restore: set[str]
) -> tuple[int, list[str]]:
    """How many files were written, and lines about the others."""
    record = _load_record(workspace)
    workspace.make_private()
    # Saved first too, so that a run which is cut short is not taken for a clone with no record.
    _save_record(workspace, record)
    notes = _write_gitignore(workspace, is_new=not record)
    written, changed, deleted = 0, [], []
    for name, content in course.items():
        target = workspace.root / name
        target.parent.mkdir(parents=True, exist_ok=True)
        found = _hashes(target)
        if not found and name in record and name not in REQUIRED | restore:
            deleted.append(name)
            continue
        if hash_of(content) not in found:
            if found and record.get(name) not in found:
                only_run = earlier_work.was_only_run(target.name, notebook_files.read(target))
                if name not in restore and not only_run:
                    changed.append(name)
                    continue
                notes.append(_back_up(workspace, target))
            write_atomic(target, content)
            written += 1
        record[name] = hash_of(content)
    for heading, names in (("Left as you changed them:", changed), ("Left deleted:", deleted)):
        notes += _listing(heading, names)
    if changed or deleted:
        notes.append("For the course's version of one, add `--restore FILE`. Yours is backed up.")
    notes += _remove_exercise_copies(workspace, record)
    _save_record(workspace, record)
    return written, notes


def _write_gitignore(workspace: Workspace, *, is_new: bool) -> list[str]:
    """A .gitignore of the user's own stays as it is, but for a line that version 0.1.0 put in."""
    update_gitignore(workspace)
    file = workspace.root / ".gitignore"
    if not file.exists():
        if is_new:
            write_atomic(file, GITIGNORE)
    elif FIRST_GITIGNORE in (content := file.read_bytes().replace(b"\r\n", b"\n")):
        note = _back_up(workspace, file)
        write_atomic(file, content.replace(FIRST_GITIGNORE, GITIGNORE))
        return [f"Git now sees your files in dags/mine/. {note}"]
    return []


def _remove_exercise_copies(workspace: Workspace, record: dict[str, str]) -> list[str]:
    """Remove the folders that version 0.1.0 copied, unless anything in them is the user's."""
    copied = {name: record.pop(name) for name in list(record) if name.startswith(f"{EXERCISES}/")}
    removed, changed = 0, []
    for name in sorted({PurePosixPath(name).parent for name in copied}):
        folder = workspace.root / name
        if not folder.is_dir() or folder.is_symlink():
            continue
        if all(
            copied.get(file.relative_to(workspace.root).as_posix()) in _hashes(file)
            for file in folder.rglob("*")
            if file.is_file() and file.parent.name != "__pycache__"
        ):
            shutil.rmtree(folder)
            removed += 1
        else:
            changed.append(f"{name}/")
    if removed and not any((workspace.root / EXERCISES).iterdir()):
        (workspace.root / EXERCISES).rmdir()
    notes = [f"Removed {count(removed, 'unchanged exercise folder')}."] if removed else []
    notes += _listing("Kept but not used (rename one to make it your own exercise):", changed)
    return ["The course's exercises now come with the lab itself.", *notes] if notes else []


def _load_record(workspace: Workspace) -> dict[str, str]:
    for file in (workspace.root / RECORD, workspace.personal / "course.json"):
        if file.exists():
            record = _read_record(file)
            # In a folder that was emptied, the course starts afresh.
            return record if any((workspace.root / part).exists() for part in PARTS) else {}
    first = _read_record(FIRST_RECORD)
    is_clone = any(
        digest in _hashes(workspace.root / name)
        for name, digest in first.items()
        if name.startswith(f"{EXERCISES}/")
    )
    return first if is_clone else {}


def _read_record(file: Path) -> dict[str, str]:
    return read_record(
        file,
        RECORD_FORMAT,
        lambda stored: dict(stored["files"]),
        if_damaged="Delete it and run `lab init` again. No file that you changed will be replaced.",
    )


def _save_record(workspace: Workspace, record: dict[str, str]) -> None:
    write_record(workspace.root / RECORD, RECORD_FORMAT, {"files": dict(sorted(record.items()))})
    (workspace.personal / "course.json").unlink(missing_ok=True)


def _course_name(workspace: Workspace, file: Path, course: dict[str, bytes]) -> str:
    """`file` may be given from the workspace or from the current folder."""
    for name in course:
        if workspace.root / name in (workspace.root / file, file.expanduser().resolve()):
            return name
    raise not_found("file", str(file), course, "in the course")


def _back_up(workspace: Workspace, file: Path) -> str:
    copy = backups.keep(workspace, file).relative_to(workspace.root)
    return f"Your {file.relative_to(workspace.root)} is kept as {copy}."


def _listing(heading: str, names: list[str]) -> list[str]:
    return [heading, *(f"  {name}" for name in names)] if names else []


def _hashes(file: Path) -> set[str]:
    """Of a file as it is, and without the Windows line ends that git may give it in a clone."""
    if not file.exists():
        return set()
    content = file.read_bytes()
    return {hash_of(content), hash_of(content.replace(b"\r\n", b"\n"))}


def hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
