"""Makes the embedded lab's database, or brings it up to this Airflow's version."""

import os
from importlib.metadata import version
from pathlib import Path

from lab import wait
from lab.errors import LabFault

MIGRATION_TIMEOUT = 3600


def migrate() -> None:
    from airflow import settings
    from airflow.utils import db

    if _was_made():
        db.upgradedb()
    else:
        # Never finished, so never used: a first start was interrupted, and left half a schema.
        for leftover in ("migrated-to", "airflow.db", "airflow.db-wal", "airflow.db-shm"):
            _file(leftover).unlink(missing_ok=True)
        db.initdb()
    _file("migrated-to").write_text(version("apache-airflow-core"))
    settings.get_engine().dispose()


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
    return _was_made() and _file("migrated-to").read_text() == version("apache-airflow-core")


def _was_made() -> bool:
    database = _file("airflow.db")
    return _file("migrated-to").exists() and database.exists() and database.stat().st_size > 0


def _file(name: str) -> Path:
    return Path(os.environ["AIRFLOW_HOME"], name)


if __name__ == "__main__":
    migrate()
