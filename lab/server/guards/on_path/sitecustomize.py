"""Closes the gate in a Python that a task starts, which may be one without the lab."""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path

HERE = Path(__file__).parent
GATE = "lab.server.guards.gate"


def _run(spec: "importlib.machinery.ModuleSpec | None") -> None:
    if spec and spec.loader:
        sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


# Under its usual name, so that a Python that has the lab does not load it twice.
_run(importlib.util.spec_from_file_location(GATE, HERE.parent / "gate" / "__init__.py"))
sys.modules[GATE].install()
# This file hides that Python's own of the same name.
_run(importlib.machinery.PathFinder.find_spec(__name__, [p for p in sys.path if p != str(HERE)]))
