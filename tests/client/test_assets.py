"""The helpers with partitions, asset-gated schedules and the asset state store."""

from datetime import date

import pytest

import lab

pytestmark = pytest.mark.slow

PARTITIONS = """
    import pendulum
    from airflow.sdk import (
        DAG, Asset, CronPartitionTimetable, PartitionedAssetTimetable, RollupMapper,
        StartOfWeekMapper, WeekWindow, task,
    )

    days = Asset("parts_days")
    nightly = CronPartitionTimetable("0 0 * * *", timezone="UTC", key_format="%Y-%m-%d")
    past = pendulum.datetime(2022, 11, 1)
    with DAG("parts_load", schedule=nightly, start_date=past, end_date=past, params={"ok": True}):
        @task(outlets=[days])
        def load(params):
            assert params["ok"]
        load()

    week = RollupMapper(
        upstream_mapper=StartOfWeekMapper(input_format="%Y-%m-%d"), window=WeekWindow()
    )
    schedules = {
        "parts_daily": PartitionedAssetTimetable(assets=days),
        "parts_weekly": PartitionedAssetTimetable(assets=days, default_partition_mapper=week),
        "parts_plain": [days],
    }
    for dag_id, schedule in schedules.items():
        with DAG(dag_id, schedule=schedule):
            task(lambda: None, task_id="read")()
"""


@pytest.fixture
def load(af, add):
    add("parts.py", PARTITIONS)
    return af.dag("parts_load").reset()


def test_a_key_names_the_run_and_leads_to_the_consumers_run(af, load):
    daily, plain = (af.dag(f"parts_{name}").reset().unpause() for name in ("daily", "plain"))
    run = af.trigger("parts_load", partition_key="2022-10-03")
    [child] = run.triggered_runs().wait()
    assert (child.dag_id, child.partition_key) == ("parts_daily", "2022-10-03")
    assert str(child).startswith("Run of parts_daily (partition 2022-10-03): success")
    assert (len(load.runs("2022-10-03")), len(load.runs("2022-10-04"))) == (1, 0)
    assert "partition 2022-11-01" in str(load.preview("2022-11-01"))
    assert len(plain.wait()) == 0
    assert "has a partition key, so parts_plain ignores it" in str(plain.explain())

    assert len(load.trigger().triggered_runs().wait()) == 1
    assert (len(daily.wait()), len(plain.wait())) == (1, 1)
    assert "has no partition key, so parts_daily ignores it" in str(daily.explain())
    assert "ignores" not in str(plain.explain())


def test_a_key_that_cannot_be_used_is_refused(af, load):
    with pytest.raises(lab.BadInput, match="is a string"):
        load.trigger(partition_key=date(2022, 10, 3))
    with pytest.raises(lab.LabError, match="key_format"):
        load.trigger(partition_key="Monday")
    with pytest.raises(lab.LabError, match="not a partitioned"):
        af.trigger("parts_plain", partition_key="2022-10-03")
    with pytest.raises(lab.Refused, match="cannot backfill"):
        af.backfill("parts_daily", "2022-10-03", "2022-10-03")


def test_a_rollup_waits_for_all_its_keys_and_a_reset_deletes_those_that_came(af, load):
    weekly = af.dag("parts_weekly").reset().unpause()
    load.trigger(partition_key="2022-10-09").wait()
    weekly.reset().unpause()
    af.backfill("parts_load", "2022-10-03", "2022-10-08").wait()
    assert len(weekly.wait()) == 0
    assert "is still waiting for 'parts_days' (2022-10-09)." in str(weekly.explain())
    load.trigger(partition_key="2022-10-09").wait()
    assert [run.partition_key for run in weekly.wait()] == ["2022-10-03 (W40)"]


def test_a_reprocessed_partition_is_judged_by_its_new_run(af, load):
    day = ("parts_load", "2022-10-03", "2022-10-03")
    assert af.backfill(*day, conf={"ok": False}).wait().state == "failed"
    fill = af.backfill(*day, reprocess="failed").wait()
    assert [state for _, state, _ in fill.table] == ["success"]
    assert [state for _, state, _ in af.backfill(*day, dry_run=True).table] == ["skipped"]
    assert len(load.runs()) == 2


def test_no_wait_hangs_on_a_run_that_needs_both_its_time_and_an_asset(af, add):
    add(
        "gated.py",
        """
        from datetime import datetime
        from airflow.sdk import DAG, Asset, AssetAndTimeSchedule, CronTriggerTimetable, task

        beans = Asset("gated_beans")
        with DAG("gated_load"):
            task(lambda: None, task_id="load", outlets=[beans])()

        daily = CronTriggerTimetable("0 6 * * *", timezone="UTC")
        for dag_id, year in [("gated_due", 2022), ("gated_later", 2999)]:
            schedule = AssetAndTimeSchedule(timetable=daily, assets=beans)
            dates = {"start_date": datetime(year, 1, 1), "end_date": datetime(year, 1, 3)}
            with DAG(dag_id, schedule=schedule, catchup=True, **dates):
                task(lambda ds: ds, task_id="read")()
        """,
    )
    due, later = (af.dag(f"gated_{name}").reset().unpause() for name in ("due", "later"))
    assert len(due.wait(timeout=20)) == 0
    assert "the run waits for its assets" in str(due.preview())
    [child] = af.trigger("gated_load").triggered_runs().wait(timeout=20)
    assert (child.dag_id, child["read"].xcom()) == ("gated_due", "2022-01-01")
    assert (len(due.wait(timeout=20)), len(later.wait(timeout=20))) == (1, 0)


def test_state_outlives_a_clear_but_not_a_reset(af, add):
    dag = add(
        "counted.py",
        """
        from airflow.sdk import DAG, Asset, task
        with DAG("counted"):
            @task(outlets=[Asset("counted")])
            def count(asset_state_store):
                asset_state_store.set("runs", asset_state_store.get("runs", default=0) + 1)
                return asset_state_store.get("runs")
            count()
        """,
    ).reset()
    assert dag.trigger().wait().clear().wait()["count"].xcom() == 2
    assert dag.reset().trigger().wait()["count"].xcom() == 1
