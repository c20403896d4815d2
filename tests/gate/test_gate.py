"""Runs the tests in inside/, in a network namespace where a mock is every other machine."""

import subprocess
import sys
from pathlib import Path

import pytest

from lab import course
from tests.gate.inside.mock import ADDRESSES, NAMES
from tests.tiers import lacks, program

pytestmark = pytest.mark.root  # where user namespaces are open to all, it needs no root
INSIDE = Path(__file__).with_name("inside")


def run_inside(file, tmp_path):
    namespace = [program("unshare"), "--map-root-user", "--net", "--mount"]
    if subprocess.run([*namespace, program("ip"), "link", "set", "lo", "up"]).returncode:
        lacks("a network namespace of its own, which only Linux can make")
    program("curl")
    hosts = tmp_path / "hosts"
    lines = "".join(f"{address} {name}\n" for name, address in NAMES.items())
    hosts.write_text(Path("/etc/hosts").read_text() + lines)
    steps = ["ip link set lo up", *(f"ip address add {address} dev lo" for address in ADDRESSES)]
    script = " && ".join([*steps, 'mount --bind "$0" /etc/hosts', 'exec "$@"'])
    tests = [sys.executable, "-m", "pytest", INSIDE / file, f"--basetemp={tmp_path / 'inside'}"]
    command = [*namespace, "sh", "-c", script, hosts, *tests, "-p", "no:cacheprovider"]
    done = subprocess.run(command, cwd=course.home(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_kind_of_client(tmp_path):
    run_inside("clients.py", tmp_path)


def test_a_repository_on_airflow(cold_start, tmp_path):
    run_inside("on_airflow.py", tmp_path)
