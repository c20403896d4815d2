"""Lets the clean-up between two tests see whether the triggerer still runs a trigger.

Airflow's database cannot tell: a trigger runs on for a while after its row is deleted.
"""

import contextlib
import os
from pathlib import Path

from lab.server import compat


def publish() -> None:
    """In the triggerer, as it starts."""

    def show(has_any: bool) -> None:
        with contextlib.suppress(OSError):  # a full disk must not end the triggerer
            if not has_any:
                _mark().unlink(missing_ok=True)
            elif not _mark().exists():
                _mark().touch()

    compat.before_triggers_update(show)


def exist() -> bool:
    return _mark().exists()


def _mark() -> Path:
    return Path(os.environ["AIRFLOW_HOME"], "triggers.running")
