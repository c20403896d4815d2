"""Which folder the fixture `af` serves."""

import contextlib
import os
from pathlib import Path

import pytest

from lab.course import layout
from lab.errors import BadInput

OPTION = "airflow_lab_project"  # pytest_airflow_lab.py declares it


def root_of(config: pytest.Config) -> Path:
    """The folder that the ini option names, or else the project at pytest's root."""
    base = config.inipath.parent if config.inipath else config.rootpath
    if named := config.getini(OPTION):
        root = (base / Path(named).expanduser()).resolve()
    else:
        root = _project_around(config.rootpath)
    try:
        layout.require_dags(root)
    except BadInput as error:
        error.next_step = _how_to_name_it(config, base)
        raise
    return root


def _project_around(root: Path) -> Path:
    """With no file of settings, pytest's root is where it was started, which may be tests/."""
    if root.name == "tests" or not (root / "dags").is_dir():
        with contextlib.suppress(BadInput):
            return layout.find_workspace(root).root
    return root


def _how_to_name_it(config: pytest.Config, base: Path) -> str:
    candidates = (
        dags.parent
        for pattern in ("dags", "*/dags", "*/*/dags")
        for dags in sorted(base.glob(pattern))
        if dags.is_dir() and dags.parent.name != "tests"  # Astronomer's tests/ has a dags/ too
    )
    folder = next((os.path.relpath(candidate, base) for candidate in candidates), "FOLDER")
    if config.inipath is None:
        where = f"under `[pytest]` in a new file, {base / 'pytest.ini'}"
    else:
        where = f"to pytest's section of {config.inipath}"
    if config.inipath and config.inipath.suffix == ".toml":
        folder = f'"{folder}"'
    return f"Name the folder that holds dags/: add `{OPTION} = {folder}` {where}."
