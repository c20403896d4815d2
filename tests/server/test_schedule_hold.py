"""Every way to pause, drain or unpause a DAG ends the hold on its schedule."""

import pytest

DAG = """
    from datetime import datetime
    from airflow.sdk import DAG, task

    with DAG("held_schedule", schedule="@yearly", start_date=datetime(2100, 1, 1)):
        task(lambda: 1, task_id="t")()
"""
ONE, MANY = "/dags/held_schedule", "/dags?dag_id_pattern=held_schedule"


@pytest.mark.parametrize("path", [ONE, MANY])
@pytest.mark.parametrize(
    "change",
    [
        {"is_paused": False},
        {"is_paused": True},
        {"scheduling_state": "active"},
        {"scheduling_state": "draining"},
    ],
    ids=str,
)
def test_a_change_of_state_gives_a_held_dag_its_next_run_back(af, add, path, change):
    def next_run():
        return af.api.get(ONE)["next_dagrun_run_after"]

    add("held_schedule.py", DAG)
    af.api.patch(ONE, {"is_paused": True})
    af.api.plugin.unpause_and_hold("held_schedule")
    add("held_schedule.py", DAG + "        # read again\n")
    assert (af.api.get(ONE)["is_paused"], next_run()) == (False, None)
    af.api.patch(path, change)
    assert next_run().startswith("2100-01-01")
