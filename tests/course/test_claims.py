"""What the lessons say of Airflow without showing it in a cell."""

import pytest

import lab

pytestmark = pytest.mark.slow


def test_only_a_required_param_catches_a_misspelt_key_and_task_regex_is_plain_text(af, add):
    dag = add(
        "claims.py",
        """
        from airflow.sdk import DAG, Param, task
        with DAG("claims", params={"day": Param(type="string"), "min_orders": Param(3)}):
            @task
            def sum_revenue(params):
                return params["min_orders"]
            sum_revenue()
        """,
    ).reset()
    with pytest.raises(lab.Refused):
        dag.trigger({"dya": "2022-10-02"})
    run = dag.trigger({"day": "2022-10-02", "min_ordres": 9}).wait()
    assert run["sum_revenue"].xcom() == 3

    for text, tries in (("^sum", 1), ("revenue", 2)):
        af.cli(["tasks", "clear", "claims", "--task-regex", text, "--yes"])
        assert run.wait()["sum_revenue"].tries == tries
