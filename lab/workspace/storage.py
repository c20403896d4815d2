"""Finds the two troubles that no restart cures: a full disk and a damaged database."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

from lab.errors import LabFault
from lab.workspace.files import disk_full
from lab.workspace.workspace import Workspace

MIN_FREE_BYTES = 4 * 2**20  # a first start writes about this much


def has_room(folder: Path) -> bool:
    return shutil.disk_usage(folder).free >= MIN_FREE_BYTES


def require_room(workspace: Workspace) -> None:
    if not has_room(workspace.private):
        raise disk_full(workspace.private)


def check(workspace: Workspace) -> None:
    """Raise if either is there. Call this before blaming Airflow for a failure."""
    require_room(workspace)
    if workspace.state.runtime == "embedded" and (damage := _damage(workspace.database)):
        raise LabFault(
            f"Airflow's database, {workspace.shown(workspace.database)}, is damaged.",
            evidence=f"SQLite says: {damage}",
            next_step="Run `lab reset`, which deletes Airflow's history. "
            "Your DAG files, notebooks and progress stay.",
        )


def _damage(file: Path) -> str:
    try:
        with contextlib.closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
            (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        # A database that is busy, or not yet made, is not damaged.
        damaged = error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
        return str(error) if damaged else ""
    return "" if verdict == "ok" else str(verdict).splitlines()[-1]
