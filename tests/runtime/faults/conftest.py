import json
from textwrap import dedent

import pytest

import lab
from lab import runtime
from lab.client import add_dag
from lab.course.layout import notebooks_of, workspace_at

# `held` runs until the test lets go of it, so that a fault strikes while a task is running.
DAGS = """
    import os, time
    from datetime import datetime
    from pathlib import Path
    from airflow.sdk import DAG, task

    @task
    def step(value=0):
        return value + 1

    @task
    def held(value, run_id):
        folder = Path(os.environ["SHOP_DATA_DIR"])
        (folder / f"{run_id}.pid").write_text(str(os.getpid()))
        while not (folder / f"{run_id}.go").exists():
            time.sleep(0.1)
        return value + 1

    with DAG("chain"):
        step(step(step()))
    with DAG("holding"):
        step(held(step()))
    day = datetime(2020, 1, 1)
    with DAG("daily", schedule="@daily", start_date=day, end_date=day):
        step()
"""


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.faults)


@pytest.fixture(scope="session")
def boot():
    """Starts a workspace's Airflow with the DAGs above."""

    def boot(workspace):
        af = lab.start(workspace.root)
        add_dag.add_text(af._local, "faults.py", dedent(DAGS))
        return af

    return boot


@pytest.fixture(scope="module")
def abused(tmp_path_factory, boot):
    """A workspace whose Airflow the tests of one module may break, one after the other."""
    workspace = workspace_at(tmp_path_factory.mktemp("abused"))
    workspace.dags.mkdir()
    notebooks_of(workspace).mkdir()
    workspace.make_private()
    boot(workspace)
    yield workspace
    runtime.down(workspace)


@pytest.fixture(scope="session")
def pids():
    def pids(workspace):
        report = json.loads((workspace.history / "components" / "launcher.json").read_bytes())
        return report["pids"] | {"launcher": report["launcher"]}

    return pids
