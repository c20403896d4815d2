"""Where Airflow runs, and its life from start to stop."""

from lab.runtime.base import COMPONENTS, Runtime
from lab.runtime.lifecycle import (
    MAX_WORKERS,
    Status,
    down,
    reset,
    roll_back,
    runtime_of,
    status,
    up,
)

__all__ = [
    "COMPONENTS",
    "MAX_WORKERS",
    "Runtime",
    "Status",
    "down",
    "reset",
    "roll_back",
    "runtime_of",
    "status",
    "up",
]
