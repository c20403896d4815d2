"""Makes the embedded lab's database. lab.runtime.database upgrades one before the launcher runs."""

import os
import sys
from importlib.metadata import version
from pathlib import Path

from lab import wait
from lab.errors import LabFault
from lab.server.launch import airflow_command
from lab.workspace.files import write_atomic

MIGRATION_TIMEOUT = 3600


def migrate() -> None:
    """Call only if `is_migrated` is false."""
    # Never finished, so never used: a first start was interrupted, and left half a schema.
    for leftover in ("migrated-to", "airflow.db", "airflow.db-wal", "airflow.db-shm"):
        _file(leftover).unlink(missing_ok=True)
    sys.argv = ["airflow", "db", "migrate"]
    airflow_command.load()()
    write_atomic(_file("migrated-to"), version("apache-airflow-core").encode())


def wait_until_migrated() -> None:
    """A connection that is opened any sooner may be to a file that `migrate` deletes."""
    if not is_migrated():
        print("Waiting for the database", flush=True)
    wait.until(
        lambda: is_migrated() or None,
        timeout=MIGRATION_TIMEOUT,
        give_up=lambda: LabFault("The database was not made.", next_step="Read `lab logs`."),
        max_pause=0.02,
    )


def is_migrated() -> bool:
    database = _file("airflow.db")
    return _file("migrated-to").exists() and database.exists() and database.stat().st_size > 0


def _file(name: str) -> Path:
    return Path(os.environ["AIRFLOW_HOME"], name)


if __name__ == "__main__" and not is_migrated():
    migrate()
