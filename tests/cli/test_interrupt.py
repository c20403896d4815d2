"""Ctrl-C before a command has begun."""

import signal
import subprocess
import sys

import pytest

INTERRUPTED_AT_AN_IMPORT = """
import signal, sys
from lab.cli import main

def interrupt(event, details):
    if event == "import" and details[0] == "httpx":
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
main()
"""


@pytest.mark.parametrize("args", [["status"], ["airflow", "version"]])
def test_ctrl_c_while_the_lab_loads_prints_nothing(tmp_path, args):
    command = [sys.executable, "-c", INTERRUPTED_AT_AN_IMPORT, *args]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, "")
