"""A script that runs one file of tests on several variants of the project in the current folder.

All rounds share this process, because importing Airflow takes longer than the tests do.
"""

import gc
import json
import linecache
import os
import sys
from pathlib import Path
from typing import Any

import pytest

# Load the fixture `af`. Leave out pytest's plugin that would collect garbage after each round.
PLUGINS = ("-p", "pytest_airflow_lab", "-p", "no:unraisableexception")


class Recorder:
    def __init__(self) -> None:
        self.passed = 0
        self.failed: dict[str, str] = {}  # the error, by the test's name

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.passed and report.when == "call":
            self.passed += 1
        self.pytest_collectreport(report)

    def pytest_collectreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if report.failed:
            lines = report.longreprtext.splitlines()
            errors = [line[1:].strip() for line in lines if line.startswith("E ")]
            name = report.nodeid.rpartition("::")[2] or report.nodeid
            self.failed[name] = "\n".join(errors or lines)


def run_round(tests: str, changes: dict[str, str]) -> dict[str, Any]:
    before = {name: Path(name).read_bytes() for name in changes}
    for name, text in changes.items():
        Path(name).write_text(text, encoding="utf-8")
    recorder = Recorder()
    # With -s, since Airflow's loggers keep the streams that they find in the first round.
    pytest.main([tests, "-x", "-s", *PLUGINS], plugins=[recorder])
    for name, content in before.items():
        Path(name).write_bytes(content)
    _unload_project_modules()
    return vars(recorder)


def _unload_project_modules() -> None:
    """conftest.py stays loaded, because it has set Airflow up for the life of this process."""
    for name, module in list(sys.modules.items()):
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "/")
        if file.is_relative_to(Path.cwd()) and file.name != "conftest.py":
            del sys.modules[name]
            package, _, attribute = name.rpartition(".")
            getattr(sys.modules.get(package), "__dict__", {}).pop(attribute, None)
    linecache.clearcache()


def main() -> None:
    gc.set_threshold(100_000)  # collections while Airflow is imported only cost time
    job, results = json.load(sys.stdin), []
    for changes in job["changes"]:
        results.append(result := run_round(job["tests"], changes))
        all_passed = result["passed"] and not result["failed"]
        as_required = result["failed"] if changes else all_passed
        if not as_required:  # the verdict is settled
            break
    Path(job["results"]).write_text(json.dumps(results))
    os._exit(0)  # a thread that a test left running must not hold up the verdict


if __name__ == "__main__":
    main()
