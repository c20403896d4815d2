import json
import os
import subprocess
import sys
from textwrap import dedent

import pytest


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    """Runs code that imports Airflow, in a process of its own. Gives what it passed to `show`."""

    def probe(code, **variables):
        home = {"AIRFLOW_HOME": str(tmp_path_factory.mktemp("airflow"))}
        show = "import json\ndef show(**facts): print('probe', json.dumps(facts, default=str))\n"
        command = [sys.executable, "-c", show + dedent(code)]
        environment = os.environ | home | variables
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
        assert done.returncode == 0, done.stdout + done.stderr
        facts = {"output": done.stdout}
        for line in done.stdout.splitlines():
            if line.startswith("probe "):
                facts |= json.loads(line.removeprefix("probe "))
        return facts

    return probe
