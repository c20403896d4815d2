"""What the lessons on trigger tasks and on assets say of Airflow without showing it in a cell."""

import pytest

pytestmark = pytest.mark.slow


def test_a_retry_gets_a_new_child_only_if_the_awaited_child_failed(af, add):
    add(
        "claims_retry.py",
        """
        from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
        from airflow.sdk import DAG, task

        with DAG("claims_waits"):
            TriggerDagRunOperator(
                task_id="start", trigger_dag_id="claims_fails", wait_for_completion=True,
                poke_interval=1, retries=1, retry_delay=0,
            )
            TriggerDagRunOperator(
                task_id="dated", trigger_dag_id="claims_fails", logical_date="{{ logical_date }}"
            )
        with DAG("claims_fails"):
            task(lambda: 1 / 0, task_id="fail")()
        """,
    )
    child = af.dag("claims_fails").reset().unpause()
    run = af.trigger("claims_waits").wait()
    assert (run["start"].tries, len(child.wait())) == (2, 2)
    assert "'logical_date' is undefined" in run["dated"].log()


def test_a_paused_consumer_misses_an_event_and_an_asset_triggered_run_has_no_ds(af, add):
    add(
        "claims_paused.py",
        """
        from datetime import datetime
        from airflow.sdk import DAG, Asset, AssetOrTimeSchedule, CronTriggerTimetable, task

        tea = Asset("claims_tea")
        with DAG("claims_brew"):
            task(lambda: None, task_id="brew", outlets=[tea])()

        daily = CronTriggerTimetable("0 6 * * *", timezone="UTC")
        schedule = AssetOrTimeSchedule(timetable=daily, assets=tea)
        past = datetime(2022, 1, 1)
        with DAG("claims_drink", schedule=schedule, start_date=past, end_date=past):
            @task
            def drink(triggering_asset_events, **context):
                return [len(triggering_asset_events[tea]), "ds" in context]
            drink()
        """,
    )
    consumer = af.dag("claims_drink").reset()
    af.trigger("claims_brew").wait()
    consumer.unpause()
    af.trigger("claims_brew").wait()
    assert [run["drink"].xcom() for run in consumer.wait()] == [[1, False]]


def test_a_partition_runs_again_after_new_events_from_both_assets_or_a_clear(af, add):
    add(
        "claims_again.py",
        """
        from airflow.sdk import DAG, Asset, PartitionedAssetTimetable, PartitionedAtRuntime, task

        cups, lids = Asset("claims_cups"), Asset("claims_lids")
        with DAG("claims_count", schedule=PartitionedAtRuntime()):
            task(lambda: None, task_id="count", outlets=[cups, lids])()
        with DAG("claims_order", schedule=PartitionedAssetTimetable(assets=cups & lids)):
            @task
            def order(partition_key, **context):
                return [partition_key, "ds" in context]
            order()
        """,
    )
    consumer = af.dag("claims_order").reset().unpause()
    for _ in range(2):
        af.trigger("claims_count", partition_key="monday").triggered_runs().wait()
    first, second = consumer.wait()
    again = first.clear().wait()
    assert again["order"].tries == 2
    assert again["order"].xcom() == second["order"].xcom() == ["monday", False]
