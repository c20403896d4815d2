"""Lets the clean-up between two tests see whether the triggerer still runs a trigger.

Airflow's database cannot tell: a trigger runs on for a while after its row is deleted.
"""

import contextlib
import os
from pathlib import Path
from typing import Any

from lab.server import compat

UPDATE_TRIGGERS = "airflow.jobs.triggerer_job_runner:TriggerRunnerSupervisor.update_triggers"


def publish() -> None:
    """In the triggerer, as it starts."""

    def update_triggers(wrapped: Any, supervisor: Any, args: Any, kwargs: Any) -> None:
        requested_ids = args[0] if args else kwargs["requested_trigger_ids"]
        with contextlib.suppress(OSError):  # a full disk must not end the triggerer
            if not (requested_ids or supervisor.running_triggers or supervisor.creating_triggers):
                _mark().unlink(missing_ok=True)
            elif not _mark().exists():
                _mark().touch()
        wrapped(*args, **kwargs)

    compat.wrap(UPDATE_TRIGGERS, update_triggers)


def exist() -> bool:
    return _mark().exists()


def _mark() -> Path:
    return Path(os.environ["AIRFLOW_HOME"], "triggers.running")
