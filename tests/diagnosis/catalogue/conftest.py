import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lab.diagnosis.catalogue import Error
from lab.diagnosis.import_errors import error_in
from tests.diagnosis.catalogue.snippets import SNIPPETS


@pytest.fixture(scope="session")
def provoked(tmp_path_factory):
    """The error of each snippet and of its fixed form, by name. None where there was none."""
    folder = tmp_path_factory.mktemp("provoked")
    (folder / "dags").mkdir()
    for snippet in SNIPPETS:
        (folder / "dags" / f"{snippet.name}.py").write_text(snippet.file(), "utf-8")
        if snippet.has_fix:
            fixed = snippet.file(fixed=True)
            (folder / "dags" / f"{snippet.name}-fixed.py").write_text(fixed, "utf-8")
    env = os.environ | {
        "AIRFLOW_HOME": str(folder / "home"),
        "AIRFLOW__CORE__DAGBAG_IMPORT_ERROR_TRACEBACK_DEPTH": "20",
        "AIRFLOW__LOGGING__LOGGING_LEVEL": "CRITICAL",
    }
    command = [sys.executable, Path(__file__).with_name("provoke.py"), folder]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr[-3000:]

    def error(outcome):
        if "trace" in outcome:
            return error_in(outcome["trace"].replace(f"{folder}/", "").rstrip())
        return Error(**outcome)

    outcomes = json.loads((folder / "outcomes.json").read_text())
    return {name: outcome and error(outcome) for name, outcome in outcomes.items()}
