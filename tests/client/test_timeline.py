"""Timelines of real runs."""

import re

import pytest

import lab
from lab.client import timeline

pytestmark = pytest.mark.both_runtimes


def lines(view):
    return [re.sub(r"  +", " | ", line.strip()) for line in str(view).splitlines()[1:]]


@pytest.mark.slow
def test_order_overlaps_a_pool_a_retry_and_a_skip(af, add):
    af.api.post("/pools", {"name": "timeline_<oven>", "slots": 1})
    add(
        "timeline_kitchen.py",
        """
        from airflow.sdk import DAG, task
        from airflow.sdk.exceptions import AirflowSkipException

        with DAG("timeline_kitchen"):
            nothing = task(lambda: None)
            weigh, sift = (nothing.override(task_id=name)() for name in ("weigh", "sift"))
            bakes = [
                nothing.override(task_id=name, pool="timeline_<oven>", priority_weight=weight)()
                for name, weight in (("tart", 9), ("bread", 1))
            ]

            @task(retries=1, retry_delay=1)
            def pack(ti):
                if ti.try_number == 1:
                    raise ValueError
                raise AirflowSkipException

            for bake in bakes:
                [weigh, sift] >> bake
            bakes >> pack() >> nothing.override(task_id="sell")()
        """,
    )
    try:
        run = af.trigger("timeline_kitchen").wait()
        af.set_pool("timeline_<oven>", 5)
        view = run.timeline()
        assert af.cli("pools set timeline_<oven> 0 ''").exit_code == 0
        assert run.timeline().rows == view.rows
    finally:
        af.api.delete("/pools/timeline_<oven>")
    assert run.timeline().rows == view.rows
    assert lines(view) == [
        "1 | sift | success",
        "1 | weigh | success",
        "2 | tart | success | waited for sift, weigh",
        "3 | bread | success | waited for sift, weigh, then a slot in the pool `timeline_<oven>`",
        "4 | pack | skipped, try 2 | waited for bread, tart; "
        "failed 1 time, and waited for `retry_delay`",
        "- | sell | skipped | did not run",
        "Tasks with the same number overlapped.",
    ]
    assert [state for state, _, _ in view.bars(view[4])] == [
        *("waiting", "failed", "up_for_retry", "skipped")
    ]
    assert all(sum(gap + width for _, gap, width in view.bars(row)) <= 100.01 for row in view)
    assert "timeline_&lt;oven&gt;" in view._repr_html_()


@pytest.mark.slow
def test_how_each_sensor_waited(af, add):
    add(
        "timeline_sensors.py",
        """
        from datetime import timedelta
        from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger
        from airflow.sdk import DAG, BaseOperator, task

        class Nap(BaseOperator):
            def execute(self, context):
                self.defer(trigger=TimeDeltaTrigger(timedelta(0)), method_name="wake")

            def wake(self, context, event):
                pass

        with DAG("timeline_sensors"):
            poking = task.sensor(lambda: True, task_id="poking")()

            @task.sensor(mode="reschedule", poke_interval=1)
            def rescheduled(task_reschedule_count):
                return task_reschedule_count > 0

            poking >> rescheduled() >> Nap(task_id="deferred")
        """,
    )
    run = af.trigger("timeline_sensors").wait()
    assert [row.notes for row in run.timeline()] == [
        ("held its slot while it poked",),
        ("released its slot between pokes",),
        ("released its slot while deferred",),
    ]
    run["deferred"].clear()
    assert lines(run.wait().timeline()) == [
        "1 | deferred | success, try 2 | waited for rescheduled; released its slot while deferred",
        "- | poking | success | ended before the run was cleared",
        "- | rescheduled | success | ended before the run was cleared",
    ]


def test_a_backfill_shows_its_order_and_its_limit(af, add, monkeypatch):
    add(
        "timeline_days.py",
        """
        from datetime import datetime
        from airflow.sdk import DAG, task

        day = datetime(2022, 1, 1)
        with DAG("timeline_days", schedule="@daily", start_date=day, end_date=day):
            task(lambda: None, task_id="load")()
        """,
    )
    dry = af.backfill("timeline_days", "2021-03-01", "2021-03-02", dry_run=True)
    assert lines(dry.timeline()) == ["(no tasks)"]
    fill = af.backfill(
        "timeline_days", "2021-03-01", "2021-03-02", backwards=True, max_active_runs=1
    ).wait()
    first, second = fill.timeline()
    assert (first.name[:10], first.step, first.limits) == ("2021-03-02", 1, ())
    assert (second.name[:10], second.step) == ("2021-03-01", 2)
    assert second.limits == ("its run's turn (`max_active_runs`)",)
    assert lines(fill.timeline())[-1] == "At most 1 task held a slot at once."
    monkeypatch.setattr(timeline, "MAX_TASKS", 1)
    with pytest.raises(lab.BadInput, match="than a timeline shows, which is 1"):
        fill.timeline()
