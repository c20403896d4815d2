"""Code that calls Airflow's REST API from outside: its login, and running a learner's script."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

from lab import masking, wait
from lab.client.connect import PASSWORD, USERNAME
from lab.course.session import Airflow
from lab.display.text import clip
from lab.errors import LabFault
from lab.exercises import waiting
from lab.exercises.checker import Checker
from lab.exercises.verdict import TimedOut
from lab.workspace import state

URL = "AIRFLOW_API_URL"
IDLE_TIMEOUT = 15  # seconds that a script may go on while none of the DAG's runs is under way
LINES_SHOWN = 4


@dataclass(frozen=True)
class ScriptResult:
    exit_code: int
    output: str  # the last lines, masked


def api_login(af: Airflow) -> dict[str, str]:
    """Environment variables with the address and the login of the lab's Airflow.

    They are what a team's deployment would give to a program that calls the REST API:

        os.environ.update(api_login(lab.start()))
    """
    stored = af.workspace.state
    masking.add([stored.secrets.password])
    # Else `requests` and curl would send the login to a company's proxy.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if direct != "*" and state.LOOPBACK not in direct.split(","):
        direct = f"{direct},{state.LOOPBACK}".lstrip(",")
    return {
        URL: stored.url,
        USERNAME: state.USERNAME,
        PASSWORD: stored.secrets.password,
        "no_proxy": direct,
    }


def run_script(it: Checker, *args: str) -> ScriptResult:
    """Run the learner's file with these arguments and `api_login`, until it exits."""
    busy_at = time.monotonic()

    def exit_code() -> int | None:
        nonlocal busy_at
        if it.af.api.runs.unfinished(it.dag_id):
            busy_at = time.monotonic()
        elif process.poll() is None and time.monotonic() - busy_at > IDLE_TIMEOUT:
            raise TimedOut(
                f"With the arguments `{' '.join(args)}`, the script should exit when its run has "
                f"ended. No run was under way for {IDLE_TIMEOUT} s, so the check stopped it.",
                look="Poll every second or two, and stop at `failed` as well as at `success`.",
            )
        return process.poll()

    late = LabFault("Airflow did not finish the script's run.", next_step=waiting.CHECK_AGAIN)
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            [sys.executable, "-u", it.file, *args],
            env=os.environ | api_login(it.af) | {"PYTHON_COLORS": "0"},
            cwd=it.file.parent,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        ) as process,
    ):
        try:
            code = wait.until(exit_code, timeout=waiting.MAX_WAIT, give_up=lambda: late)
        finally:
            process.kill()
        output.seek(0)
        text = it.af.workspace.masker()(output.read().decode(errors="replace"))
    last_lines = "\n".join(text.strip().splitlines()[-LINES_SHOWN:])
    return ScriptResult(code, clip(it.af.workspace.shortener()(last_lines), 800))
