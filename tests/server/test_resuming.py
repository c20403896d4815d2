"""The race that lab/server/patches/resuming.py mends, with its steps forced into the losing order."""

from uuid import uuid4

import pytest

from lab import runtime, wait

# The first poke gives up its slot, but its process stays, and so its report is held back.
DAG = """
import atexit, time
from airflow.sdk import DAG, task
from shop import DATA_DIR

def wait_for(file):
    while not file.exists():
        time.sleep(0.05)

with DAG("resumes_at_once"):
    @task.sensor(mode="reschedule", poke_interval=0)
    def poke(run_id, task_reschedule_count):
        if task_reschedule_count == 0:
            atexit.register(wait_for, DATA_DIR / f"{run_id}.second-poke")
            return False
        (DATA_DIR / f"{run_id}.second-poke").touch()
        wait_for(DATA_DIR / f"{run_id}.reported")
        return True
    poke()
"""


@pytest.mark.both_runtimes
def test_a_task_that_resumes_at_once_is_not_failed_on_the_report_of_its_leaving(af, add):
    run = add("resumes_at_once.py", DAG).trigger(run_id=uuid4().hex)

    def is_reported():
        lines = runtime.runtime_of(af.workspace).logs("scheduler", 200).splitlines()
        return any("TaskInstance Finished" in line and run.run_id in line for line in lines) or None

    try:
        wait.until(is_reported, timeout=60, give_up=AssertionError)
        assert (af.workspace.data / f"{run.run_id}.second-poke").exists()
    finally:
        (af.workspace.data / f"{run.run_id}.reported").touch()
    assert run.wait()["poke"].status == "success"
