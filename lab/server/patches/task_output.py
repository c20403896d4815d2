"""Keeps the output of tasks out of the scheduler's log.

LocalExecutor repeats each line of each task there, whatever `[logging] task_logs_to_stdout` says.
"""

from typing import Any

from lab.server import compat

RUN_WORKLOAD = "airflow.executors.base_executor:BaseExecutor.run_workload"

VERSIONS = ("3.3", "3.4")
PROCESSES = ("scheduler", "worker")
TARGETS = (RUN_WORKLOAD,)


def install() -> None:
    compat.wrap(RUN_WORKLOAD, _without_copy)


def _without_copy(wrapped: Any, _executor: Any, args: Any, kwargs: Any) -> Any:
    return wrapped(*args, **kwargs | {"subprocess_logs_to_stdout": False})
