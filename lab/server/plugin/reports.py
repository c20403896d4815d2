"""Whether the executor has yet to report the end of a task whose name can come round again.

The executor knows a task by its DAG, run id and try. After a reset, the same date gives the same
three, and the scheduler would fail the new task on the late report of the old one.
"""

import contextlib
import functools
import json
import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from airflow.models.taskinstance import TaskInstance
from airflow.models.taskinstancekey import TaskInstanceKey
from sqlalchemy import select
from sqlalchemy.orm import Session

from lab.errors import LabFault
from lab.workspace.files import write_atomic

# Airflow's own executors, which Compose runs, offer no signal. A finished task's supervisor
# lingers for one heartbeat, which is a second, and the scheduler then needs a round.
REPORTED_WITHIN = timedelta(seconds=2.5)
# A run id with the clock's microseconds in it never recurs.
FROM_THE_CLOCK = re.compile(r"(manual|asset_triggered)__[\d:T-]+\.\d{6}")


def publish(keys: Iterable[object]) -> None:
    """In the embedded executor, with the keys of the work whose end is still to be handled."""
    with contextlib.suppress(LabFault):  # a full disk must not stop the scheduler
        _write(frozenset(task.dag_id for task in recurring(keys)))


def recurring(keys: Iterable[object]) -> list[TaskInstanceKey]:
    tasks = [key for key in keys if isinstance(key, TaskInstanceKey)]
    return [task for task in tasks if not FROM_THE_CLOCK.match(task.run_id)]


def are_due(session: Session, dag_id: str) -> bool:
    """In the API server."""
    if _file().exists():
        return dag_id in json.loads(_file().read_bytes())
    recent = select(TaskInstance.run_id).where(
        TaskInstance.dag_id == dag_id, TaskInstance.end_date > datetime.now(UTC) - REPORTED_WITHIN
    )
    return not all(map(FROM_THE_CLOCK.match, session.scalars(recent)))


@functools.lru_cache(maxsize=1)  # so that only a change is written
def _write(dag_ids: frozenset[str]) -> None:
    write_atomic(_file(), json.dumps(sorted(dag_ids)).encode())


def _file() -> Path:
    return Path(os.environ["AIRFLOW_HOME"], "reports-due.json")
