"""Copies the course into a workspace, and later brings it up to date."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from lab.course import notebook_files, record
from lab.course.layout import find_workspace, notebooks_of, project_at, workspace_at
from lab.course.migrations import earlier_work, first_course
from lab.course.record import EXERCISES, GITIGNORE, hash_of, hashes_of
from lab.dagfiles import backups, discovery
from lab.display.text import count
from lab.errors import BadInput, not_found
from lab.workspace import Workspace
from lab.workspace.bundled import home
from lab.workspace.files import disk_errors, write_atomic

PARTS = ("notebooks", "dags", "docker-compose.yaml", "Dockerfile")
DOCS = "docs"  # the lessons link to its pages, and those to each other
COPIES = "my-lessons"
CHECKOUT_FILES = ("lab/__init__.py", "requirements/lab.txt")  # no workspace has both
# The lab or its checks need these, so they come back when deleted. No other file does.
REQUIRED = {
    "docker-compose.yaml",
    "Dockerfile",
    "dags/shop.py",
    "dags/slack_alerts.py",
    "notebooks/conftest.py",
}


def files() -> dict[str, bytes]:
    """What a workspace gets, by path."""
    contents = {}
    for part in PARTS:
        top = home() / part
        for file in sorted([top, *top.rglob("*")]):
            name = file.relative_to(home())
            hidden = any(step.startswith((".", "__pycache__")) for step in name.parts)
            left_out = name.is_relative_to("dags/mine") or name.is_relative_to(EXERCISES)
            if file.is_file() and not hidden and not left_out:
                contents[name.as_posix()] = file.read_bytes()
    pages = sorted((home() / DOCS).glob("*.md"))
    return contents | {f"{DOCS}/{page.name}": page.read_bytes() for page in pages}


def is_checkout(workspace: Workspace) -> bool:
    return all((workspace.root / name).is_file() for name in CHECKOUT_FILES)


def is_from_first_version(workspace: Workspace) -> bool:
    """Whether the course in it is still the one that version 0.1.0 wrote."""
    if is_checkout(workspace) or (workspace.root / record.NAME).exists():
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
    if existing and not existing.project.has_course and not _has_only_course_files(existing):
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


def _update(
    workspace: Workspace, course: dict[str, bytes], restore: set[str]
) -> tuple[int, list[str]]:
    """How many files were written, and lines about the others."""
    hashes = _load_record(workspace)
    workspace.make_private()
    notes = first_course.migrate(workspace, hashes) if first_course.is_due(hashes) else []
    # Saved first too, so that a run which is cut short is not taken for a clone with no record.
    record.save(workspace, hashes)
    if not hashes and not (ignore_file := workspace.root / ".gitignore").exists():
        write_atomic(ignore_file, GITIGNORE)
    written, changed, deleted = 0, [], []
    for name, content in course.items():
        target = workspace.root / name
        target.parent.mkdir(parents=True, exist_ok=True)
        on_disk = hashes_of(target)
        if not on_disk and name in hashes and name not in REQUIRED | restore:
            deleted.append(name)
            continue
        if hash_of(content) not in on_disk:
            if on_disk and hashes.get(name) not in on_disk:
                only_run = earlier_work.was_only_run(target.name, notebook_files.read(target))
                if name not in restore and not only_run:
                    changed.append(name)
                    continue
                notes.append(_back_up(workspace, target))
            write_atomic(target, content)
            written += 1
        hashes[name] = hash_of(content)
    for heading, names in (
        ("Not updated, because you changed them:", changed),
        ("Left deleted:", deleted),
    ):
        notes += _listing(heading, names)
    if changed or deleted:
        notes.append("For the course's version of one, add `--restore FILE`. Yours is backed up.")
    record.save(workspace, hashes)
    return written, notes


def _load_record(workspace: Workspace) -> dict[str, str]:
    if not any((workspace.root / part).exists() for part in PARTS):
        return {}  # in a folder that was emptied, the course starts afresh
    file = workspace.root / record.NAME
    return record.read(file) if file.exists() else first_course.written_files(workspace)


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
