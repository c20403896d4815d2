"""Puts a test run's Airflow back as it was before the first test.

This runs in the embedded scheduler, between two of its rounds. From anywhere else, deleting a run
that the scheduler holds would kill it, and it could start a task or a callback just afterwards.
"""

import contextlib
import os
import time
from collections.abc import Sequence
from pathlib import Path

import psutil
from airflow import settings
from sqlalchemy import Connection

from lab.server import tables
from lab.server.launch import running_triggers
from lab.server.plugin import reports, schedule_hold
from lab.workspace.server_requests import CLEAN_UP

# In an order that their foreign keys allow. Task instances, XComs and the like go with their run.
HISTORY_TABLES = (
    "dag_run",
    "backfill",
    "callback",
    "asset_watcher",  # Airflow makes those of a DAG that is not paused at its next parse
    "trigger",
    "asset_event",
    "asset_dag_run_queue",
    "asset_partition_dag_run",
    "partitioned_asset_key_log",
    "asset_alias_asset",
    "asset_state_store",
    "log",
)
SETTINGS_TABLES = ("variable", "connection", "slot_pool")
GRACE = 0.5  # seconds that a task gets to end by itself, and again to run its `on_kill`
PAUSE = 0.02


class CleanUp:
    def __init__(self) -> None:
        self._request = Path(os.environ["AIRFLOW_HOME"], CLEAN_UP)
        self._interrupted = False  # a task, which may be saying something to the API server

    def is_asked(self) -> bool:
        return self._request.exists()

    def step(self, unreported: Sequence[object]) -> None:
        """Call in each round until it is no longer asked, with the executor's unfinished work."""
        tables.create()
        with settings.get_engine().begin() as database:
            self._interrupted |= _holds(database, "task_instance", "state IN ('queued', 'running')")
            _restore(database)
            in_callback = _holds(database, "lab_callback", "NOT finished")
        # After the deletion, which keeps any other task from starting.
        ended = _end_tasks()
        self._interrupted |= ended
        # A finished task's report comes up to a second late, and is seldom worth waiting for.
        awaited = unreported if self._interrupted else reports.recurring(unreported)
        if in_callback or ended or awaited or running_triggers.exist():
            time.sleep(PAUSE)
            return
        with settings.get_engine().begin() as database:
            _restore(database)  # a task or a callback may have written something as it ended
        self._interrupted = False
        self._request.unlink()


def _restore(database: Connection) -> None:
    execute = database.exec_driver_sql
    execute("UPDATE dag SET is_paused = 1, exceeds_max_non_backfill = 0")
    schedule_hold.hold_all_for_good(database)
    for table in HISTORY_TABLES:
        execute(f'DELETE FROM "{table}"')
    for table in SETTINGS_TABLES:  # the first clean-up comes before the first test
        execute(f"CREATE TABLE IF NOT EXISTS lab_first_{table} AS SELECT * FROM {table}")
        execute(f"DELETE FROM {table}")
        execute(f"INSERT INTO {table} SELECT * FROM lab_first_{table}")


def _holds(database: Connection, table: str, condition: str) -> bool:
    return bool(database.exec_driver_sql(f"SELECT 1 FROM {table} WHERE {condition}").first())


def _end_tasks() -> bool:
    """Whether there was any. They are the children of the workers, which are the scheduler's."""
    tasks = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            tasks += [process] * (process.ppid() != os.getpid())
    ended = False
    for end in (psutil.Process.terminate, psutil.Process.kill):
        deadline = time.monotonic() + GRACE
        while (tasks := list(filter(_runs, tasks))) and time.monotonic() < deadline:
            time.sleep(PAUSE)
        for process in tasks:
            with contextlib.suppress(psutil.Error):
                end(process)
                ended = True
    return ended


def _runs(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
