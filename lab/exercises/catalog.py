"""The exercises: the course's, which ship with the package, and a workspace's own."""

import runpy
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from lab.course import home
from lab.course.layout import notebooks_of
from lab.errors import LabFault, not_found
from lab.workspace import Workspace


@dataclass(frozen=True)
class Spec:
    """An exercise.toml, and the folder that holds it."""

    folder: Path
    title: str
    lesson: str
    order: int  # within its lesson
    # The DAGs that the learner's file must define, the main one first. With none, it holds tests.
    dag_ids: list[str]
    task: str
    hints: list[str]  # from a nudge to nearly the answer
    # A check starts by deleting the DAGs' runs, unless those runs are part of the answer.
    keeps_history: bool = False
    explanation: str = ""  # why the solution is written as it is; shown with it
    # A "script" calls Airflow from outside, and `dag_ids` are then the DAGs that it starts.
    # "actions" are what the learner does in Airflow. The file needs no edit, and solution.py is a
    # script that does them. They go with `keeps_history`.
    answer: Literal["file", "script", "actions"] = "file"

    @property
    def name(self) -> str:
        return self.folder.name

    def code(self, which: str) -> bytes:
        """The "starter" or the "solution"."""
        return (self.folder / f"{which}.py").read_text(encoding="utf-8-sig").encode()

    def script(self) -> dict[str, Any]:
        """What check.py defines: `check(it)`; with history, `prepare(it)` and `is_prepared(it)`."""
        return runpy.run_path(str(self.folder / "check.py"))


def load(workspace: Workspace, name: str) -> Spec:
    folders = _folders(workspace)
    if name not in folders:
        raise not_found("exercise", name, folders)
    try:
        text = (folders[name] / "exercise.toml").read_text(encoding="utf-8-sig")
        return Spec(folders[name], **tomllib.loads(text))
    except (ValueError, TypeError) as error:
        raise LabFault(
            f"notebooks/exercises/{name}/exercise.toml cannot be read.",
            evidence=str(error),
            next_step="Fix it, or move its folder away.",
        ) from None


def load_all(workspace: Workspace) -> list[Spec]:
    specs = [load(workspace, name) for name in _folders(workspace)]
    return sorted(specs, key=lambda spec: (spec.lesson, spec.order))


def names(workspace: Workspace) -> list[str]:
    return list(_folders(workspace))


def notebook_folders(workspace: Workspace) -> list[Path]:
    """The course's folder is last, so it overrides an earlier release's copies in a workspace."""
    course = [home() / "notebooks"] if workspace.project.has_course else []
    return [notebooks_of(workspace), *course]


def _folders(workspace: Workspace) -> dict[str, Path]:
    return {
        file.parent.name: file.parent
        for notebooks in notebook_folders(workspace)
        for file in notebooks.glob("exercises/*/exercise.toml")
    }
