"""Task logs as Airflow writes them, damaged ones too."""

from textwrap import dedent

import pytest

from lab.api import logs
from lab.client import add_dag

pytestmark = pytest.mark.both_runtimes

DAG = """
    import os
    from airflow.providers.standard.sensors.python import PythonSensor
    from airflow.sdk import DAG, BaseOperator, task

    class Greet(BaseOperator):
        def execute(self, context):
            self.log.info("hello from my operator")

    def never():
        return False

    with DAG("logs_kinds"):
        @task
        def environment(dag_run):
            print(dict(os.environ), dag_run.conf)
            return dag_run.conf["words"]

        environment(), Greet(task_id="greet")
        PythonSensor(task_id="sensor", python_callable=never, poke_interval=0.1, timeout=0.5,
                     soft_fail=True)
"""


@pytest.fixture(scope="module")
def secrets(module_af):
    return list(vars(module_af.workspace.state.secrets).values())


@pytest.fixture(scope="module")
def run(module_af, secrets):
    add_dag.add_text(module_af._local, "logs_kinds.py", dedent(DAG))
    return module_af.trigger("logs_kinds", {"words": secrets}).wait()


def test_no_view_shows_a_secret_of_the_lab(run, secrets):
    log = run["environment"].log()
    assert "AIRFLOW_HOME" in log
    views = [run, log, run.xcoms()]
    shown = log.text + "".join(str(view) + view._repr_html_() for view in views)
    assert [secret for secret in secrets if secret in shown] == []


def test_a_sensor_shows_once_what_it_pokes_for(run):
    log = run["sensor"].log()
    assert log.text.count("Poking callable") > 1
    assert str(log).count("Poking callable: <function never>") == 1


def test_an_operator_of_ones_own_is_heard(run):
    assert str(run["greet"].log()) == "Log of greet, try 1\n  hello from my operator"


def test_a_torn_line_loses_only_itself(af, run, tmp_path):
    source = af._local.task_log(run["greet"], 1)
    [file] = source.sizes
    first, *others = file.read_bytes().splitlines(keepends=True)
    torn = tmp_path / "torn.log"
    for length in range(1, len(first) - 1):
        torn.write_bytes(b"".join([first[:length], *others, first[:length]]))
        read = logs.Source({torn: torn.stat().st_size}, source.redact).read()
        assert read.entries == source.read().entries[1:]


@pytest.mark.slow
def test_a_torn_line_does_not_take_a_long_one_with_it(af, run, tmp_path):
    source = af._local.task_log(run["greet"], 1)
    [file] = source.sizes
    [line] = (line for line in file.read_bytes().splitlines(keepends=True) if b"hello" in line)
    long_line = line.replace(b"hello", b"hello " * 50_000)
    torn = tmp_path / "torn.log"
    for length in range(1, len(line) - 1):
        torn.write_bytes(line[:length] + long_line + long_line[:-1])
        [entry] = logs.Source({torn: torn.stat().st_size}, source.redact)
        assert entry.event.endswith("hello  from my operator")
