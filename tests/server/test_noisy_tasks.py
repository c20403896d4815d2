"""A task whose log passes the limit is stopped, wherever Airflow keeps that log."""

import shutil

import pytest

from lab import wait

pytestmark = pytest.mark.slow

# The logs grow by a hole, which takes no room.
DAG = """
    import os, time
    from pathlib import Path
    from airflow.sdk import DAG, task, task_group

    @task
    def noisy(item=None, *, ti, loop=None):
        if loop is None or loop.index == 2:
            logs = Path(os.environ["AIRFLOW__LOGGING__BASE_LOG_FOLDER"], "dag_id=noisy")
            own = logs.glob(f"*/task_id={ti.task_id}/**/*.log")
            os.truncate(max(own, key=str), 251_000_000)
            time.sleep(120)

    with DAG("noisy"):
        noisy()
        noisy.override(task_id="mapped").expand(item=[0])

        @task_group
        def loop():
            noisy()

        @task_group
        def mapped_loop():
            noisy.expand(item=[0])

        loop.loop(max_iterations=2)
        mapped_loop.loop(max_iterations=2)
"""


def test_plain_mapped_and_looped_tasks_are_stopped(af, add):
    def stopped():
        events = af.api.get("/eventLogs", dag_id="noisy", event="lab log limit")["event_logs"]
        return {e["task_id"]: e["map_index"] for e in events} if len(events) == 4 else None

    run = add("noisy.py", DAG).trigger()
    try:
        map_indexes = wait.until(stopped, timeout=90, give_up=AssertionError)
        assert map_indexes == {"noisy": -1, "mapped": 0, "loop.noisy": -1, "mapped_loop.noisy": 0}
    finally:
        af.api.patch(f"/dags/noisy/dagRuns/{run.run_id}", {"state": "failed"})
        shutil.rmtree(af.workspace.logs / "dag_id=noisy")
