"""The learner's own copies of the lessons, in my-lessons/.

The folder lies beside notebooks/, so that a lesson's relative links work from both.
"""

import itertools
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from lab.course import companion, install, learning_path, notebook_files
from lab.course.layout import notebooks_of, repository_of
from lab.course.learning_path import LearningPath
from lab.course.migrations import earlier_work
from lab.course.notebook_files import Notebook
from lab.course.record import hash_of
from lab.dagfiles import backups
from lab.errors import BadInput
from lab.workspace import Workspace
from lab.workspace.bundled import home
from lab.workspace.files import disk_errors, read_record, write_atomic, write_record

FOLDER = install.COPIES
DAGS_LINK = "my-dags"
NOT_FOR_LEARNERS = ("exercises", "conftest.py", Path(learning_path.FILE).name)
MAX_COPY_SIZE = 10 * 2**20  # a larger file beside the lessons is linked to, not copied
RECORD, RECORD_FORMAT = ".copies.json", 1


@dataclass(frozen=True)
class Record:
    files: dict[str, str] = field(default_factory=dict)  # each sample's hash, as last written
    carried: list[str] = field(default_factory=list)  # earlier work, which comes over only once


def folder_of(workspace: Workspace) -> Path:
    return (repository_of(workspace) or workspace).root / FOLDER


def has_lessons(workspace: Workspace) -> bool:
    """A repository's notebooks/ may be for other work."""
    return (workspace.root / learning_path.FILE).is_file() or any(
        workspace.project.has_course or b"import lab" in file.read_bytes()
        for file in notebooks_of(workspace).glob("*.ipynb")
    )


def update(workspace: Workspace) -> list[str]:
    """Make the copies that are missing, and renew those that were not typed in.

    Returns what the learner should be told. A project with no lessons gets no folder.
    """
    workspace = repository_of(workspace) or workspace
    if not has_lessons(workspace):
        return []
    folder, path = folder_of(workspace), learning_path.read(workspace)
    try:
        with workspace.lock("copies"), disk_errors(folder):
            return _update(workspace, folder, path)
    except OSError as error:
        raise BadInput(
            f"Your copies of the lessons cannot be written to {FOLDER}/.",
            evidence=f"{error.strerror}: {error.filename}",
            next_step="Move or rename what is in the way, then try again.",
        ) from None


def newer_version(copy: Path) -> Path | None:
    """The file that holds a newer version of a copy that was typed in."""
    beside = list(itertools.takewhile(Path.exists, _places(copy)))[1:]
    if not beside or copy.parent.name != FOLDER:
        return None
    own, newer = notebook_files.read(copy), notebook_files.read(beside[-1])
    is_behind = own and newer and not own.is_untouched_copy and own.copied_from != newer.copied_from
    return beside[-1] if is_behind else None


def last_worked_in(workspace: Workspace) -> Path | None:
    """The copy that was saved last, of those that the learner ran or typed in."""
    newest_first = sorted(
        filter(Path.is_file, folder_of(workspace).glob("*.ipynb")),
        key=lambda file: -file.stat().st_mtime,
    )
    for file in newest_first:
        notebook = notebook_files.read(file)
        if (
            notebook
            and notebook.copied_from
            and (notebook.was_run or not notebook.is_untouched_copy)
        ):
            return file
    return None


def about_newer(copy: Path, newer: Path) -> str:
    return (
        f"{copy.name} has a newer version: {newer.name}. Yours has your own changes, so it stays. "
        "If you rename yours, the newer one takes its place at the next start."
    )


def _update(workspace: Workspace, folder: Path, path: LearningPath | None) -> list[str]:
    folder.mkdir(exist_ok=True)
    if not (ignore_file := folder / ".gitignore").exists():
        write_atomic(ignore_file, b"*\n")
    workspace.added.mkdir(parents=True, exist_ok=True)
    _link(folder / DAGS_LINK, workspace.added)
    record = _load_record(folder)
    sources = notebooks_of(workspace)
    stashed = earlier_work.stashed(workspace.root) if install.is_checkout(workspace) else {}
    notes = []
    if install.is_from_first_version(workspace):
        notes.append("This lab has a newer course. Run `lab init .` to get it. Your work stays.")
    if path:
        notes += _follow_path(path, folder)
    elif (workspace.root / learning_path.FILE).is_file():
        notes.append(f"{learning_path.FILE} is not used: it is for a team's repository.")
    for source in sorted(filter(Path.is_file, sources.rglob("*"))):
        name = source.relative_to(sources)
        hidden = any(step.startswith((".", "__pycache__")) for step in name.parts)
        if hidden or name.parts[0] in NOT_FOR_LEARNERS:
            continue
        if source.suffix == ".ipynb":
            if path and source.parent == sources and source.stem not in path.lessons:
                continue
            lesson, work = _versions(workspace, source, stashed.get(str(name), []))
            notes += _carry_over(workspace, work, folder / name, record)
            notes += _copy_lesson(workspace, lesson, folder / name) if lesson else []
            if notebook_files.read(source) is None:
                notes.append(_about_damage(workspace, source))
        else:
            _copy_file(source, folder / name, name.as_posix(), record)
    write_record(folder / RECORD, RECORD_FORMAT, asdict(record))
    return notes


def _follow_path(path: LearningPath, folder: Path) -> list[str]:
    """Copy the path's lessons from the course, and remove unused copies of those that it lacks."""
    repository, notes = path.repository, []
    if path.of_course:
        added = companion.lay_out(repository).added
        added.mkdir(parents=True, exist_ok=True)
        _link(folder / companion.DAGS_LINK, added)
    for name in path.of_course:
        if lesson := companion.adapted(path, name):
            notes += _copy_lesson(repository, lesson, folder / f"{name}.ipynb")
    for sources in (notebooks_of(repository), home() / "notebooks"):
        for source in sources.glob("*.ipynb"):
            if source.stem not in path.lessons:
                copy = notebook_files.read(folder / source.name)
                if copy and copy.is_untouched_copy and not copy.was_run:
                    _replace(repository, folder / source.name, None)
    return notes


def _versions(
    workspace: Workspace, source: Path, stashed: list[Notebook]
) -> tuple[Notebook | None, list[Notebook]]:
    """The lesson as it is now, and what the learner typed into its first version."""
    name, lesson = source.name, notebook_files.read(source)
    if source.parent != notebooks_of(workspace) or name not in earlier_work.first_lessons():
        return lesson, []
    if install.is_checkout(workspace):
        current = earlier_work.committed(workspace.root, name)
    else:
        current = notebook_files.read(home() / "notebooks" / name)
    if current is None:
        return lesson, []
    old = [
        notebook
        for notebook in (lesson, *stashed)
        if notebook and earlier_work.comes_from_first(name, notebook, current)
    ]
    # Today's lessons need today's dags/, which a workspace has only after `lab init`.
    if (lesson is None or lesson in old) and not install.is_from_first_version(workspace):
        lesson = current
    return lesson, [notebook for notebook in old if not earlier_work.was_only_run(name, notebook)]


def _carry_over(
    workspace: Workspace, work: list[Notebook], copy: Path, record: Record
) -> list[str]:
    notes = []
    for notebook in work:
        if notebook.fingerprint not in record.carried:
            others = (copy.with_suffix(f".earlier{n}.ipynb") for n in itertools.count(1))
            place = next(filter(_is_free, itertools.chain([copy], others)))
            _replace(workspace, place, notebook.content)
            record.carried.append(notebook.fingerprint)
            notes.append(f"Your work in notebooks/{copy.name} is now in {FOLDER}/{place.name}.")
    return notes


def _copy_lesson(workspace: Workspace, lesson: Notebook, copy: Path) -> list[str]:
    """The lesson goes to the first of its places that holds nothing of the learner's."""
    places = _places(copy)
    for place in places:
        existing = notebook_files.read(place)
        if existing and lesson.fingerprint in (existing.copied_from, existing.fingerprint):
            break
        if _is_free(place):
            _replace(workspace, place, lesson.blank_copy())
            break
    for spare in itertools.takewhile(Path.exists, places):
        if _is_free(spare):
            _replace(workspace, spare, None)
    return [] if place == copy else [about_newer(copy, place)]


def _places(copy: Path) -> Iterator[Path]:
    yield copy
    yield copy.with_suffix(".new.ipynb")
    yield from (copy.with_suffix(f".new{n}.ipynb") for n in itertools.count(2))


def _is_free(place: Path) -> bool:
    if notebook := notebook_files.read(place):
        return notebook.is_untouched_copy or earlier_work.was_only_run(place.name, notebook)
    return not place.exists()


def _replace(workspace: Workspace, place: Path, content: bytes | None) -> None:
    if (notebook := notebook_files.read(place)) and notebook.content != notebook.blank_copy():
        backups.keep(workspace, place)  # it holds outputs that the learner may want
    if content is None:
        place.unlink()
    else:
        write_atomic(place, content)


def _copy_file(source: Path, copy: Path, name: str, record: Record) -> None:
    """A sample or a picture. One that the learner changed stays as it is."""
    if source.stat().st_size > MAX_COPY_SIZE:
        _link(copy, source)
        return
    content = source.read_bytes()
    on_disk = hash_of(copy.read_bytes()) if copy.is_file() else None
    if on_disk in (None, record.files.get(name), hash_of(content)):
        if on_disk != hash_of(content):
            write_atomic(copy, content, source.stat().st_mode & 0o777 | 0o200)
        record.files[name] = hash_of(content)


def _link(link: Path, target: Path) -> None:
    """Relative, so that it survives a move of the workspace."""
    if not link.exists() or (link.is_symlink() and link.resolve() != target.resolve()):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)  # a link that leads nowhere, or to an earlier place
        link.symlink_to(os.path.relpath(target, link.parent))


def _about_damage(workspace: Workspace, source: Path) -> str:
    name = source.relative_to(workspace.root)
    cure = "Fix the file, or delete it."
    if install.is_checkout(workspace):
        cure = f"`git restore --source=HEAD --staged --worktree {name}` brings it back."
    return f"{name} cannot be read as a notebook. {cure}"


def _load_record(folder: Path) -> Record:
    if not (folder / RECORD).exists():
        return Record()
    return read_record(
        folder / RECORD,
        RECORD_FORMAT,
        lambda stored: Record(dict(stored["files"]), list(stored["carried"])),
        if_damaged="Delete that file and try again. Nothing that you typed will be replaced.",
    )
