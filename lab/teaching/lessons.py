"""Finding and reading lessons and exercises, and saying where in a lesson something failed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

from lab import course
from lab.course.layout import notebooks_of
from lab.errors import BadInput, LabError, not_found
from lab.workspace import Workspace

Notebook = Any  # nbformat's nodes have no types
# A team's notebooks/ may hold other notebooks, which must be neither run nor rewritten.
USES_LAB = re.compile(rb"\blab\.start\(|\bfrom lab import\b")
EXERCISE_FILES = ("exercise.toml", "starter.py", "solution.py", "check.py")
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
MAX_LINES_SHOWN = 60


class LessonFailed(LabError):
    """A cell raised an error, or gave another output than it should."""


@dataclass(frozen=True)
class Selection:
    lessons: list[Path]
    exercises: list[Path]  # their folders


def select(workspace: Workspace, names: Sequence[str] = ()) -> Selection:
    """What the names or paths stand for. With none, all that the workspace's author wrote."""
    notebooks = notebooks_of(workspace)
    lessons = {file.stem: file for file in sorted(notebooks.glob("*.ipynb"))}
    exercises = {file.parent.name: file.parent for file in _exercise_files(notebooks)}
    if not names:
        return Selection(
            [file for file in lessons.values() if _is_own_lesson(workspace, file)],
            [
                at
                for at in exercises.values()
                if is_own_checkout(workspace) or not is_shipped(at.name)
            ],
        )
    for path in map(Path, names):
        if path.parent.name and path.parent.resolve() not in (notebooks, notebooks / "exercises"):
            raise BadInput(
                f"{path} is not in this workspace's notebooks/.",
                next_step=f"Move it to {notebooks}, or give only its name.",
            )
    chosen = Selection([], [])
    for name in dict.fromkeys(Path(name).name.removesuffix(".ipynb") for name in names):
        if name not in lessons | exercises:
            raise not_found("lesson or exercise", name, lessons | exercises, "in notebooks/")
        chosen.lessons.extend([lessons[name]] if name in lessons else [])
        chosen.exercises.extend([exercises[name]] if name in exercises else [])
    return chosen


def is_own_checkout(workspace: Workspace) -> bool:
    """Whether it is the very checkout that this lab and its course come from."""
    return workspace.root == course.home().resolve()


def is_shipped(exercise: str) -> bool:
    return (course.home() / "notebooks" / "exercises" / exercise).is_dir()


def read(lesson: Path) -> Notebook:
    try:
        notebook = nbformat.reads(lesson.read_text(encoding="utf-8-sig"), as_version=4)
        nbformat.validate(notebook, relax_add_props=True)
    except (OSError, ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        raise BadInput(
            f"{lesson.name} cannot be read as a notebook.",
            evidence=str(error).partition("\n")[0],
            next_step="Look in it for git conflict markers, or get it back from git.",
        ) from None
    return notebook


def code_cells(notebook: Notebook) -> list[Notebook]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def failure(lesson: Path, index: int, what: str, detail: str, next_step: str) -> LessonFailed:
    """`index` counts the code cells from 0, and the message from 1, as Jupyter's prompts do."""
    notebook = read(lesson)
    cell = code_cells(notebook)[index]
    under = ""
    for earlier in notebook.cells:
        if earlier is cell:
            break
        if earlier.cell_type == "markdown":
            for heading in re.findall(r"^#{1,3} (.+)", earlier.source, re.M):
                under = f', under "{heading.strip()}",'
    code = [f"| {line}" for line in cell.source.splitlines()[:5]]
    said = COLOUR.sub("", detail).strip().splitlines()[-MAX_LINES_SHOWN:]
    return LessonFailed(
        f"{lesson.name}: code cell {index + 1}{under} {what}.",
        evidence="\n".join([*code, *said]),
        next_step=next_step,
    )


def _exercise_files(notebooks: Path) -> list[Path]:
    """Any of the four marks a folder, so that one which lacks another is not passed over."""
    return sorted(file for name in EXERCISE_FILES for file in notebooks.glob(f"exercises/*/{name}"))


def _is_own_lesson(workspace: Workspace, file: Path) -> bool:
    """A lesson of the course counts only in the checkout: rewritten, it would get no upgrade."""
    if is_own_checkout(workspace):
        return True
    of_course = (course.home() / "notebooks" / file.name).exists()
    return not of_course and file.is_file() and bool(USES_LAB.search(file.read_bytes()))
