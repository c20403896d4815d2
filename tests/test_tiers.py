"""The tiers, on a small suite that uses this one's plugin."""

import os
import subprocess
import sys

import pytest

from lab import course

SUITE = """
import pytest
import lab

@pytest.fixture
def workspace(): ...
@pytest.fixture
def af(workspace): ...

def test_plain(): ...
def test_shared(af): ...
def test_own(af, cold_start): ...
def test_browser(chromium): ...
@pytest.mark.compose
def test_docker(): ...
@pytest.mark.release
def test_variant(af): ...

def test_forgets_to_say_so(tmp_path):
    (tmp_path / "dags").mkdir()
    lab.start(project=tmp_path)
"""
CONFTEST = """
def pytest_collection_finish(session):
    for item in session.items:
        tiers = filter(item.get_closest_marker, ("unit", "live", "ci", "release"))
        print("TIER", item.name, *tiers)
"""


@pytest.fixture
def run(tmp_path):
    """Runs it on a machine that has no program but Python."""
    (tmp_path / "test_suite.py").write_text(SUITE)
    (tmp_path / "conftest.py").write_text(CONFTEST)

    def run(*args, ci=""):
        command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-ptests.tiers"]
        env = os.environ | {"PATH": str(tmp_path), "PYTHONPATH": str(course.home()), "CI": ci}
        options = {"cwd": tmp_path, "env": env, "capture_output": True, "text": True}
        return subprocess.run([*command, "-qra", *args], **options).stdout

    return run


def test_each_test_is_in_one_tier_and_a_quick_one_starts_no_airflow(run):
    output = run("-m", "not compose")
    assert [line.split()[1:] for line in output.splitlines() if line.startswith("TIER")] == [
        ["test_plain", "unit"],
        ["test_shared", "live"],
        ["test_own", "ci"],
        ["test_browser", "ci"],
        ["test_variant", "release"],
        ["test_forgets_to_say_so", "unit"],
    ]
    assert "must use the fixture `cold_start`" in output


@pytest.mark.parametrize(("ci", "outcome"), [("", "2 skipped"), ("true", "2 errors")])
def test_a_missing_program_is_named_and_in_ci_that_is_a_failure(run, ci, outcome):
    output = run("-m", "browser or compose", ci=ci)
    assert outcome in output
    assert "This test needs `chromium` on the PATH" in output
    assert "This test needs `docker` on the PATH" in output
