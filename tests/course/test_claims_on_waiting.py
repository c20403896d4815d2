"""What the lessons on sensors and limits say of Airflow without showing it in a cell."""

from datetime import timedelta
from itertools import pairwise

import nbformat
import pytest

import lab
from lab import course

pytestmark = pytest.mark.slow


def test_the_defaults_and_that_a_sensors_timeout_is_not_retried(add):
    dag = add(
        "claims_defaults.py",
        """
        from airflow.sdk import DAG, task
        with DAG("claims_defaults"):
            @task.sensor
            def defaults(task, dag):
                from airflow.sdk import PokeReturnValue
                return PokeReturnValue(True, {
                    "poke_interval": task.poke_interval,
                    "timeout": task.timeout,
                    "retries": task.retries,
                    "retry_delay": task.retry_delay.total_seconds(),
                    "limits": [task.execution_timeout, task.max_active_tis_per_dag],
                    "max_active": [dag.max_active_runs, dag.max_active_tasks],
                })
            @task.sensor(timeout=0, retries=2, retry_delay=0)
            def late():
                return False
            defaults(), late()
        """,
    )
    run = dag.trigger().wait()
    assert run["defaults"].xcom() == {
        "poke_interval": 60,
        "timeout": timedelta(days=7).total_seconds(),
        "retries": 0,
        "retry_delay": 300,
        "limits": [None, None],
        "max_active": [16, 16],
    }
    assert (run["late"].state, run["late"].tries) == ("failed", 1)


def test_reschedule_repairs_the_lessons_deadlock(add):
    lesson = nbformat.read(course.home() / "notebooks/10_sensors.ipynb", as_version=4)
    [code] = [cell.source.partition("\n")[2] for cell in lesson.cells if cell.id == "deadlock-dag"]
    code = code.replace("@task.sensor(", '@task.sensor(mode="reschedule", ')
    dag = add("claims_crowded.py", code.replace("shop_crowded", "claims_crowded"))
    assert dag.trigger().wait().state == "success"


def test_what_each_max_active_setting_counts(af, add):
    """Each `meet` ends only once that of the other run has begun, so the two run side by side."""
    dag = add(
        "claims_active.py",
        """
        import pendulum
        from airflow.sdk import DAG, task
        day = pendulum.datetime(2022, 10, 1)
        with DAG("claims_active", schedule="@daily", start_date=day, end_date=day,
                 max_active_runs=1, max_active_tasks=1):
            @task.sensor(poke_interval=0.5, timeout=60)
            def meet(ti):
                states = ["running", "success"]
                return ti.get_ti_count("claims_active", task_ids=["meet"], states=states) == 2
            @task(max_active_tis_per_dag=1)
            def alone():
                pass
            meet() >> alone()
        """,
    ).reset()
    fill = af.backfill(dag.dag_id, "2022-09-01", "2022-09-02").wait()
    assert fill.state == "success"
    [(first, second)] = pairwise(sorted((r["alone"] for r in fill.runs), key=lambda t: t.ended_at))
    assert first.ended_at <= second.started_at


def test_depends_on_past_takes_a_skip_and_backfills_only_forwards_with_reprocess(af, add):
    dag = add(
        "claims_past.py",
        """
        import pendulum
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG
        day = pendulum.datetime(2022, 10, 1)
        with DAG("claims_past", schedule="@daily", start_date=day, end_date=day):
            BashOperator(task_id="skips", bash_command="exit 99", depends_on_past=True)
        """,
    ).reset()
    days = (dag.dag_id, "2022-09-01", "2022-09-02")
    for options in ({}, {"reprocess": "failed", "backwards": True}):
        with pytest.raises(lab.LabError, match="depends_on_past"):
            af.backfill(*days, **options)
    fill = af.backfill(*days, reprocess="failed").wait()
    assert [run["skips"].status for run in fill.runs] == ["skipped", "skipped"]


def test_dagrun_timeout_ends_a_run_that_hangs(add):
    dag = add(
        "claims_run_timeout.py",
        """
        from datetime import timedelta
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG
        with DAG("claims_run_timeout", dagrun_timeout=timedelta(seconds=1)):
            BashOperator(task_id="hang", bash_command="sleep 3600")
        """,
    )
    assert dag.trigger().wait().state == "failed"
