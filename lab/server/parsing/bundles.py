"""The folders in which Airflow looks for DAGs, and one name for a file in any of them.

A file's name is its path from the DAG folder. For a file that was added to a repository, and so
lies in the state folder, that starts with "..".
"""

import os
from pathlib import Path

from airflow.configuration import conf

from lab.workspace import ADDED_BUNDLE, DAGS_BUNDLE


def dags_folder() -> Path:
    return Path(conf.get("core", "dags_folder"))


def added_folder() -> Path:
    return Path(os.path.normpath(dags_folder() / os.environ["LAB_ADDED_FOLDER"]))


def folders() -> dict[str, Path]:
    """By the bundle's name."""
    dags, added = dags_folder(), added_folder()
    return {DAGS_BUNDLE: dags} | ({} if added.is_relative_to(dags) else {ADDED_BUNDLE: added})


def name_of(bundle: str | None, relative: str | Path | None) -> str:
    prefix = f"{os.environ['LAB_ADDED_FOLDER']}/" if bundle == ADDED_BUNDLE else ""
    return f"{prefix}{relative}"


def locate(name: str) -> tuple[str, str]:
    """The reverse of `name_of`."""
    if name.startswith("../"):
        return ADDED_BUNDLE, name.removeprefix(name_of(ADDED_BUNDLE, ""))
    return DAGS_BUNDLE, name
