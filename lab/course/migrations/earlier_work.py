"""Finds what learners typed into notebooks/, where version 0.1.0 had them work."""

import functools
import json
from pathlib import Path

from lab.course import notebook_files
from lab.course.notebook_files import Notebook
from lab.workspace import git

FIRST_LESSONS = Path(__file__).with_name("lessons-0.1.0.json")  # the digests of their cells


@functools.cache
def first_lessons() -> dict[str, tuple[str, ...]]:
    stored = json.loads(FIRST_LESSONS.read_bytes())
    return {name: tuple(cells.split()) for name, cells in stored.items()}


def was_only_run(name: str, notebook: Notebook | None) -> bool:
    """Whether it is the first version's lesson, with nothing typed in."""
    return notebook is not None and notebook.cells == first_lessons().get(name)


def comes_from_first(name: str, notebook: Notebook, current: Notebook) -> bool:
    """Whether it has more in common with the first version's lesson than with today's."""
    cells = set(notebook.cells)
    return len(cells & set(first_lessons()[name])) > len(cells & set(current.cells))


def committed(checkout: Path, name: str, commit: str = "HEAD") -> Notebook | None:
    return notebook_files.parse(git.output(checkout, "show", f"{commit}:./notebooks/{name}"))


def stashed(checkout: Path) -> dict[str, list[Notebook]]:
    """The lessons in git's stash, newest first. `git pull` tells a learner to put them there."""
    by_name: dict[str, list[Notebook]] = {}
    for stash in git.output(checkout, "stash", "list", "--format=%H").decode().split():
        changed = git.output(checkout, "diff", "--name-only", f"{stash}^", stash, "--", "notebooks")
        for name in first_lessons():
            if name.encode() in changed and (notebook := committed(checkout, name, stash)):
                by_name.setdefault(name, []).append(notebook)
    return by_name
