"""Unpausing, resetting and triggering a DAG."""

from textwrap import dedent

import pytest

import lab
from lab.client import add_dag

DAGS = """
    from datetime import datetime
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, CronPartitionTimetable, task

    start, end = datetime(2024, 1, 1), datetime(2024, 1, 4)
    nightly = {"schedule": "30 0 * * *", "catchup": True, "start_date": start}
    dates = {"start_date": start, "end_date": end}
    parts = CronPartitionTimetable("30 0 * * *", timezone="UTC")
    for name, options in {
        "default_args": {"start_date": None, "default_args": dates},
        "no_backfills": {"end_date": end, "allowed_run_types": ["scheduled"]},
        "partitions": {"end_date": datetime(2025, 1, 1), "schedule": parts},
        "year": {"end_date": datetime(2025, 1, 1)},
        "minutely": {"schedule": "* * * * *", "end_date": datetime(2024, 1, 11)},
    }.items():
        with DAG(f"dags_{name}", **nightly | options):
            EmptyOperator(task_id="work")

    with DAG("dags_plain"):
        task(task_id="work")(lambda: print("worked"))()
"""


@pytest.fixture(scope="module", autouse=True)
def _dags(module_af):
    for dag in add_dag.add_text(module_af._local, "dags_of_all_kinds.py", dedent(DAGS)):
        if not dag.paused:
            dag.reset()


@pytest.mark.parametrize("dag_id", ["dags_default_args", "dags_no_backfills"])
def test_the_catchup_count_is_what_airflow_then_starts(af, dag_id):
    assert af.api.plugin.count_catchup(dag_id) == (3, True)
    assert len(af.dag(dag_id).unpause().wait()) == 3


@pytest.mark.parametrize(
    ("dag_id", "words"),
    [("dags_year", "start 366"), ("dags_partitions", "start 366"), ("dags_minutely", "about 14,4")],
)
def test_a_flood_is_refused_with_its_size(af, dag_id, words):
    with pytest.raises(lab.Refused, match=words):
        af.dag(dag_id).unpause()


@pytest.mark.parametrize("run_id", ["r" * 300, "r" * 249, "~", ".", "a\n", "a/b", "주문", 7])
def test_a_run_id_that_airflow_cannot_serve_is_refused(af, run_id):
    with pytest.raises(lab.BadInput, match="run id"):
        af.trigger("dags_plain", run_id=run_id)


@pytest.mark.parametrize(("dag_id", "task_id"), [("주문" * 50, "a"), ("dags_dot", ".")])
def test_so_is_such_an_id_in_a_file(af, dag_id, task_id):
    code = f"from airflow.sdk import DAG, task\nwith DAG({dag_id!r}):\n"
    code += f"    task(task_id={task_id!r})(lambda: 1)()\n"
    with pytest.raises(lab.BadInput, match=r"Airflow cannot serve the (DAG|task) id"):
        add_dag.add_text(af._local, "dags_odd_id.py", code)
    (af.workspace.added / "dags_odd_id.py").unlink()


def test_the_longest_run_id_has_its_log(af):
    run = af.trigger("dags_plain", run_id="r" * 248).wait()
    assert "worked" in run["work"].log()
    assert af.dag("dags_plain").runs()[-1].run_id == run.run_id


def test_a_reset_without_the_file_says_so_and_forgets_nothing(af):
    code = "from airflow.sdk import DAG\ndag = DAG('dags_gone')\n"
    dag = add_dag.add_text(af._local, "dags_gone.py", code)
    run = dag.trigger().wait()
    (af.workspace.dags / dag.file).unlink()
    with pytest.raises(lab.NotFound, match=r"dags/mine/dags_gone\.py, is gone"):
        dag.reset()
    assert add_dag.add_text(af._local, "dags_gone.py", code).runs()[-1].run_id == run.run_id
