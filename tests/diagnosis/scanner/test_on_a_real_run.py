"""What the scan foresees and what its fixes keep, held against runs of the real Airflow."""

from pathlib import Path

import pytest

from lab import scan
from lab.diagnosis.scanner import Effect

FAILING = Path(__file__).parents[2] / "samples" / "failing_tasks.py"
OLD = """\
from datetime import datetime, timedelta
import pendulum
from airflow import DAG
from airflow.operators.bash import BashOperator

with DAG("{dag_id}", {schedule}, start_date={start}, end_date=datetime(2022, 10, 3), catchup=True):
    BashOperator(
        task_id="dates",
        bash_command="echo {{{{ ds }}}} {{{{ data_interval_start | ts_nodash }}}} "
        "{{{{ data_interval_end | ts_nodash }}}}",
    )
"""
# A schedule and its start, and what the first run got on Airflow 2: ds and the interval, in UTC.
SCHEDULES = {
    "scan_keeps_delta": (
        "schedule_interval=timedelta(days=1)",
        "datetime(2022, 10, 2, 6)",
        "2022-10-02 20221002T060000 20221003T060000",
    ),
    "scan_keeps_cron": (
        'schedule_interval="0 7 * * *"',
        'pendulum.datetime(2022, 10, 3, tz="Asia/Seoul")',
        "2022-10-02 20221002T220000 20221003T220000",
    ),
}


@pytest.fixture(scope="module")
def failing(module_af, tmp_path_factory):
    """Starts every run of this module, so that they go side by side."""
    folder = tmp_path_factory.mktemp("scan") / "scanned"
    folder.mkdir()
    for dag_id, (schedule, start, _) in SCHEDULES.items():
        text = OLD.format(dag_id=dag_id, schedule=schedule, start=start)
        (folder / f"{dag_id}.py").write_text(text)
    fixes = scan(folder).fixes()
    fixes.apply()
    assert fixes.left == ()
    (folder / FAILING.name).write_bytes(FAILING.read_bytes())
    module_af.add_dag(folder)
    for dag_id in SCHEDULES:
        module_af.dag(dag_id).unpause()
    return module_af.trigger("scan_foresees").wait()


@pytest.mark.usefixtures("failing")
@pytest.mark.parametrize("dag_id", SCHEDULES)
def test_a_fixed_schedule_keeps_its_dates(af, dag_id):
    [run] = af.dag(dag_id).wait()
    assert run["dates"].xcom() == SCHEDULES[dag_id][2]


def test_what_is_said_to_fail_fails(failing):
    foreseen = [one for one in scan(FAILING).findings if one.effect is Effect.FAILS_WHEN_RUN]
    failed = ["session", "find", "instances", "following", "mix", "reserved", "script", "undefined"]
    assert len(foreseen) == len(failed)
    assert {failing[name].state for name in failed} == {"failed"}


def test_what_is_said_to_be_silently_wrong_is_green_and_wrong(failing):
    rules = [one.rule for one in scan(FAILING).findings if one.effect is Effect.SILENTLY_WRONG]
    assert rules == ["eaten-braces", "not-templated"]
    assert (failing["eaten"].xcom(), failing["raw"].xcom()) == ("sales/{ ds }", "{{ ds }}")
