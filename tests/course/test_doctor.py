import os
import platform
from types import SimpleNamespace

import psutil
import pytest

from lab import LabFault
from lab.course import doctor


def test_a_good_machine_passes_and_the_report_holds_no_secret(cold_start, tmp_path, command):
    # Port 0 can be no server's, so nothing could be sent to this proxy.
    shell = os.environ | {"HTTPS_PROXY": "http://me:hunter2@127.0.0.1:0"}
    done = command(tmp_path, "doctor", env=shell)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "ok   A real run" in done.stdout
    assert "HTTPS_PROXY" in done.stdout
    assert "hunter2" not in done.stdout + done.stderr
    assert list(tmp_path.iterdir()) == []


def test_no_docker_fails_only_for_compose(tmp_path, command):
    shell = os.environ | {"PATH": os.get_exec_path()[0]}
    done = command(tmp_path, "doctor", "--runtime", "compose", env=shell)
    assert done.returncode == 1
    assert "FAIL Docker: Docker is not installed." in done.stdout
    assert "Next: Install Docker" in done.stdout


@pytest.mark.parametrize(
    ("module", "name", "value", "cure"),
    [
        (platform, "system", "Windows", "WSL2"),
        (platform, "release", "4.4.0-19041-Microsoft", "set-version"),
        (psutil, "virtual_memory", SimpleNamespace(available=10**8), "Close other programs"),
    ],
)
def test_a_failure_has_its_fix(monkeypatch, module, name, value, cure):
    monkeypatch.setattr(module, name, lambda: value)
    [failure] = [result for result in doctor.examine("embedded") if not result.ok]
    assert cure in str(failure)


def test_a_password_in_a_failures_evidence_is_hidden(monkeypatch):
    def failing(_runtime):
        raise LabFault("No.", evidence="via http://me:hunter2@proxy:3128/x", next_step="Yes.")

    monkeypatch.setattr(doctor, "CHECKS", {"Any": failing})
    [result] = doctor.examine("embedded")
    assert "http://me:***@proxy:3128/x" in result.words
