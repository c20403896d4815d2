"""Learn Apache Airflow by driving a real one: `af = lab.start()`."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from lab.errors import (
    BadInput,
    DagImportError,
    LabError,
    LabFault,
    NotFound,
    NotRunning,
    Refused,
    Stuck,
)

if TYPE_CHECKING:
    from lab.client.add_dag import Added
    from lab.client.airflow_cli import CommandResult
    from lab.client.backfills import Backfill
    from lab.client.connections import Connection
    from lab.client.dags import Dag
    from lab.client.import_errors import ImportErrors, ImportFailure
    from lab.client.inbox import Message, Messages
    from lab.client.logs import Log
    from lab.client.pools import Pool
    from lab.client.run_lists import Runs
    from lab.client.runs import Run, Triggered
    from lab.client.tasks import Task
    from lab.client.timeline import Timeline
    from lab.client.variables import Variable
    from lab.client.xcoms import XComs
    from lab.course.scan import scan
    from lab.course.session import Airflow, connect, start
    from lab.diagnosis.explain import Explanation
    from lab.display.source import Source
    from lab.display.table import Table
    from lab.exercises import exercise
    from lab.notebook.magics import expect_error
    from lab.notebook.progress import progress

__all__ = [
    "Added",
    "Airflow",
    "Backfill",
    "BadInput",
    "CommandResult",
    "Connection",
    "Dag",
    "DagImportError",
    "Explanation",
    "ImportErrors",
    "ImportFailure",
    "LabError",
    "LabFault",
    "Log",
    "Message",
    "Messages",
    "NotFound",
    "NotRunning",
    "Pool",
    "Refused",
    "Run",
    "Runs",
    "Source",
    "Stuck",
    "Table",
    "Task",
    "Timeline",
    "Triggered",
    "Variable",
    "XComs",
    "connect",
    "exercise",
    "expect_error",
    "progress",
    "scan",
    "start",
]

# Loaded at first use, since the servers import this package too and need none of it.
_MODULE_OF = {
    "Added": "lab.client.add_dag",
    "Backfill": "lab.client.backfills",
    "CommandResult": "lab.client.airflow_cli",
    "Connection": "lab.client.connections",
    "Dag": "lab.client.dags",
    "Explanation": "lab.diagnosis.explain",
    "ImportErrors": "lab.client.import_errors",
    "ImportFailure": "lab.client.import_errors",
    "Log": "lab.client.logs",
    "Message": "lab.client.inbox",
    "Messages": "lab.client.inbox",
    "Pool": "lab.client.pools",
    "Run": "lab.client.runs",
    "Runs": "lab.client.run_lists",
    "Source": "lab.display.source",
    "Table": "lab.display.table",
    "Task": "lab.client.tasks",
    "Timeline": "lab.client.timeline",
    "Triggered": "lab.client.runs",
    "Variable": "lab.client.variables",
    "XComs": "lab.client.xcoms",
    "Airflow": "lab.course.session",
    "connect": "lab.course.session",
    "start": "lab.course.session",
    "expect_error": "lab.notebook.magics",
    "exercise": "lab.exercises",
    "progress": "lab.notebook.progress",
    "scan": "lab.course.scan",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'lab' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    importlib.import_module("lab.notebook.magics").register(_shell)
