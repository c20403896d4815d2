"""CeleryExecutor with two workers."""

import subprocess
import sys

import pytest

import lab
from lab import course, runtime, wait
from lab.course.layout import workspace_at

pytestmark = [pytest.mark.compose, pytest.mark.release]

# Each task leaves its host's name in the shared folder, and stays until it is let go.
HOLDING = """
import socket
import time

from airflow.sdk import dag, task
from shop import DATA_DIR

@dag
def holding():
    @task(retries=1, retry_delay=1)
    def hold(number):
        (DATA_DIR / f"held-{number}-{socket.gethostname()}").touch()
        while not (DATA_DIR / "let-go").exists():
            time.sleep(0.2)
        return socket.gethostname()
    hold.expand(number=list(range(5)))  # one more than a worker takes at once

holding()
"""


@pytest.fixture(scope="module")
def celery(tmp_path_factory):
    workspace = workspace_at(tmp_path_factory.mktemp("workers") / "내 lab")
    course.lay_out(workspace.root)
    (workspace.dags / "holding.py").write_text(HOLDING)
    try:
        yield lab.start(workspace.root, runtime="compose", workers=2)
    finally:
        runtime.reset(workspace)


@pytest.mark.parametrize("lesson", ["01_slack_alerts", "02_xcom", "04_backfill"])
def test_a_lesson_gives_its_saved_outputs(celery, lesson):
    command = [sys.executable, "-m", "pytest", "-q", "--nbval", "--nbval-current-env"]
    command += ["--nbval-cell-timeout=240", "--color=no", f"notebooks/{lesson}.ipynb"]
    done = subprocess.run(command, cwd=celery.workspace.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert celery.workspace.state.workers == 2


def test_every_health_check_passes(celery, docker):
    def health():
        return docker("compose", "ps", "--format={{.Health}}", cwd=celery.workspace.root).split()

    wait.until(
        lambda: health() == ["healthy"] * 9 or None,
        timeout=120,
        give_up=lambda: AssertionError(health()),
    )


def test_both_workers_take_tasks_and_a_run_outlives_one_of_them(celery, docker):
    workspace = celery.workspace
    ids = docker("compose", "ps", "--quiet", "worker", cwd=workspace.root).split()
    victim, survivor = (container[:12] for container in ids)  # which is also its host's name

    def held():
        return [file.name.split("-")[1:] for file in workspace.data.glob("held-*")]

    run = celery.trigger("holding")
    wait.until(
        lambda: len(held()) == 5 or None, timeout=120, give_up=lambda: AssertionError(held())
    )
    assert {host for _, host in held()} == {victim, survivor}
    lost = {f"hold[{number}]" for number, host in held() if host == victim}

    docker("kill", victim)
    (workspace.data / "let-go").touch()
    run = run.wait(timeout=240)
    assert run.state == "success"
    assert {task.xcom() for task in run} == {survivor}
    assert {task.name for task in run if task.tries == 2} == lost
    assert not runtime.status(workspace).healthy
