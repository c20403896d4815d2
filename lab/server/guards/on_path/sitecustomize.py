"""Closes the gate in a Python that a task starts, which may be one without the lab."""

import importlib.machinery
import importlib.util
import os
import sys
from pathlib import Path

HERE = Path(__file__).parent


def _run(spec: "importlib.machinery.ModuleSpec | None") -> None:
    if spec and spec.loader:
        sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


try:
    _run(importlib.util.spec_from_file_location("_lab_gate", HERE.parent / "gate" / "__init__.py"))
    sys.modules["_lab_gate"].install()
except Exception as error:  # Python itself would only print it, and go on with no gate
    print(
        f"The lab's gate needs Python 3.8 or later, and failed: {error!r}",
        file=sys.stderr,
        flush=True,
    )
    os._exit(1)
sys.modules["lab.server.guards.gate"] = sys.modules["_lab_gate"]  # so that Airflow shares this one
# This file hides that Python's own of the same name.
_run(importlib.machinery.PathFinder.find_spec(__name__, [p for p in sys.path if p != str(HERE)]))
