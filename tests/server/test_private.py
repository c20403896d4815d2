"""Each of these fails when Airflow changes something that lab/server/compat.py relies on."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

# Airflow is imported in a process of its own, with a home of its own.
PROBE = """
    import selectors, socket
    from datetime import UTC, datetime
    from types import SimpleNamespace

    import pendulum
    from airflow.dag_processing.manager import DagFileProcessorManager
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, Asset, CronTriggerTimetable
    from airflow.serialization.serialized_objects import DagSerialization
    from lab.server import compat

    def stored(**options):
        with DAG("probe", **options) as dag:
            EmptyOperator(task_id="a")
        return DagSerialization.to_dict(dag)

    def show(name, value):
        print(f"probe {name}={value}")

    ours, theirs = socket.socketpair()
    manager, heard = SimpleNamespace(selector=selectors.DefaultSelector()), []
    compat.watch_socket(manager.selector, ours, lambda: heard.append(ours.recv(1)))
    for byte in (b"1", b"2"):
        theirs.send(byte)
        DagFileProcessorManager._service_processor_sockets(manager, timeout=5)
    show("socket", heard)

    seoul = pendulum.datetime(2024, 1, 1, tz="Asia/Seoul")
    lisbon = CronTriggerTimetable("@daily", timezone="Europe/Lisbon")
    show("zones", [compat.time_zone(stored(start_date=seoul, schedule=s)) for s in (None, lisbon)])

    show("catchup", [compat.catches_up(stored(catchup=c)) for c in (True, False)])

    for kind in ("failure", "success"):
        dag = stored(**{f"on_{kind}_callback": print})
        show(kind, [compat.has_callback(dag, failed=failed) for failed in (True, False)])

    show("dependencies", [compat.has_dependencies(stored(schedule=s)) for s in (Asset("a"), None)])

    dag = stored(default_args={"end_date": datetime(2024, 1, 4, tzinfo=UTC)})
    show("latest", compat.time_restriction(DagSerialization.from_dict(dag)).latest.date())
"""


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    home = {"AIRFLOW_HOME": str(tmp_path_factory.mktemp("airflow"))}
    command = [sys.executable, "-c", dedent(PROBE)]
    done = subprocess.run(command, env=os.environ | home, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    lines = [line for line in done.stdout.splitlines() if line.startswith("probe ")]
    return dict(line.removeprefix("probe ").split("=", 1) for line in lines)


def test_the_processors_loop_calls_a_watched_socket_and_keeps_it(shown):
    assert shown["socket"] == "[b'1', b'2']"


def test_a_stored_dags_time_zone(shown):
    assert shown["zones"] == "['Asia/Seoul', 'Europe/Lisbon']"


def test_a_stored_dags_catchup(shown):
    assert shown["catchup"] == "[True, False]"


def test_a_stored_dags_callbacks(shown):
    assert (shown["failure"], shown["success"]) == ("[True, False]", "[False, True]")


def test_a_stored_dags_dependencies(shown):
    assert shown["dependencies"] == "[True, False]"


def test_the_dates_of_tasks_limit_a_dags_runs(shown):
    assert shown["latest"] == "2024-01-04"
