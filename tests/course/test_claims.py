"""What the lessons say of Airflow without showing it in a cell."""

import pytest

import lab

pytestmark = pytest.mark.slow


def test_only_a_required_param_catches_a_misspelt_key_and_task_regex_matches_any_part(af, add):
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

    for pattern, tries in (("^revenue$", 1), ("revenue", 2), ("^sum_revenue$", 3)):
        af.cli(["tasks", "clear", "claims", "--task-regex", pattern, "--yes"])
        assert run.wait()["sum_revenue"].tries == tries


def test_each_asset_event_gets_its_own_run_unless_the_dag_waits_for_several_assets(af, add):
    add(
        "claims_assets.py",
        """
        from airflow.sdk import DAG, Asset, task
        beans, milk = Asset("claims_beans"), Asset("claims_milk")

        @task
        def count(triggering_asset_events):
            return len(triggering_asset_events[beans])

        for dag_id, assets in {"claims_beans": [beans], "claims_both": [beans, milk]}.items():
            with DAG(dag_id, schedule=assets, max_active_runs=1):
                count()

        with DAG("claims_deliver"):
            deliver = task(lambda: None, task_id="beans", outlets=[beans])
            deliver_milk = task(lambda: None, task_id="milk", outlets=[milk])
            [deliver(), deliver(), deliver()] >> deliver_milk()
        """,
    )
    one_asset, two_assets = (af.dag(name).unpause() for name in ("claims_beans", "claims_both"))
    af.trigger("claims_deliver").triggered_runs().wait()
    assert [run["count"].xcom() for run in one_asset.wait()] == [1, 1, 1]
    assert [run["count"].xcom() for run in two_assets.wait()] == [3]


def test_a_trigger_task_remembers_its_child_until_the_task_itself_is_cleared(af, add):
    add(
        "claims_durable.py",
        """
        from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
        from airflow.sdk import DAG

        with DAG("claims_parent"):
            for name, durable in (("kept", True), ("fresh", False)):
                TriggerDagRunOperator(
                    task_id=name, trigger_dag_id=f"claims_{name}", durable=durable
                )
        kept, fresh = DAG("claims_kept"), DAG("claims_fresh")
        """,
    )
    children = [af.dag(f"claims_{name}").unpause() for name in ("kept", "fresh")]
    run = af.trigger("claims_parent").wait().clear().wait()
    assert [len(child.wait()) for child in children] == [1, 2]
    run["kept"].clear()
    run.wait()
    assert len(children[0].wait()) == 2
