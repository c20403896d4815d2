"""The pytest.ini beside a learner's tests, with which plain `pytest` runs them on their project."""

import configparser
import os
import shlex
from pathlib import Path

from lab.course import copies
from lab.course.layout import notebooks_of
from lab.dagfiles import backups
from lab.exercises.catalog import Spec
from lab.workspace import Workspace

NAME = "pytest.ini"
HEADER = "# Written by the lab, so that pytest runs the tests in this folder on {project}.\n"


def write(workspace: Workspace, spec: Spec, folder: Path) -> None:
    """Give the tests in `folder` the settings, modules and fixtures of check.py's REPOSITORY."""
    try:
        original = Path(spec.script()["REPOSITORY"]).resolve()
        own = configparser.ConfigParser(interpolation=None)
        own.read(original / NAME, encoding="utf-8-sig")
    except Exception:  # it names no project, or has a fault that the check will report
        return
    project = _learners_copy(workspace, spec, original)

    def relative(path: Path) -> str:  # so that it survives a move of the workspace
        return os.path.relpath(path.resolve(), folder.resolve())

    settings = dict(own["pytest"]) if own.has_section("pytest") else {}
    settings.pop("testpaths", None)
    paths = [project / entry for entry in shlex.split(settings.get("pythonpath", "."))]
    if (project / "tests" / "conftest.py").is_file():
        # By itself, pytest loads only a conftest.py that is beside or above the tests.
        paths.append(project / "tests")
        settings["addopts"] = f"{settings.get('addopts', '')} -p conftest".strip()
    settings["pythonpath"] = shlex.join(map(relative, paths))
    settings["airflow_lab_project"] = relative(project / settings.get("airflow_lab_project", "."))

    lines = [f"{key} = {value}".replace("\n", "\n    ") for key, value in settings.items()]
    text = HEADER.format(project=project.name) + "\n".join(["[pytest]", *lines, ""])
    backups.replace_file(workspace, folder / NAME, text.encode())


def _learners_copy(workspace: Workspace, spec: Spec, original: Path) -> Path:
    """The copy beside the learner's lesson, which they can break to see their tests fail."""
    notebooks = spec.folder.resolve().parents[1]
    if original.is_relative_to(notebooks):
        for lessons in (copies.folder_of(workspace), notebooks_of(workspace)):
            if (copy := lessons / original.relative_to(notebooks)).is_dir():
                return copy
    return original
