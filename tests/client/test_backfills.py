from datetime import UTC, datetime, timedelta
from textwrap import dedent

import pytest

import lab
from lab.client import add_dag

pytestmark = pytest.mark.both_runtimes

DAGS = """
    from datetime import timedelta
    import pendulum
    from airflow.sdk import DAG, task

    @task
    def work(ds):
        assert ds != "2022-08-02"
        return ds

    start = pendulum.datetime(2022, 11, 1, tz="Asia/Seoul")
    for name, schedule in [("seoul", "@daily"), ("delta", timedelta(days=1)), ("never", None),
                           ("minutely", "* * * * *")]:
        with DAG(f"fill_{name}", schedule=schedule, start_date=start, end_date=start):
            work()
"""


@pytest.fixture(scope="module", autouse=True)
def _dags(module_af):
    for dag in add_dag.add_text(module_af._local, "fills.py", dedent(DAGS)):
        if len(dag.runs()):
            dag.reset()


def test_bare_dates_are_whole_days_in_the_dags_zone(af):
    fill = af.backfill("fill_seoul", "2022-10-02", "2022-10-04").wait()
    assert fill.state == "success"
    assert fill.runs[0].logical_date == datetime(2022, 10, 1, 15, tzinfo=UTC)
    assert [run["work"].xcom() for run in fill.runs] == ["2022-10-01", "2022-10-02", "2022-10-03"]
    assert "--from-date 2022-10-02T00:00:00+09:00 --to-date 2022-10-04T23:59:59+09:00" in str(fill)
    assert "October 2022" in fill._repr_html_()


def test_airflows_own_api_does_not_tell_the_zone(af):
    """When this fails, the lab's /lab/zone call can go."""
    assert af.api.get("/dags/fill_seoul/details")["timezone"] == "UTC"


def test_the_command_shown_picks_the_same_dates(af):
    fill = af.backfill("fill_seoul", "2022-09-02", "2022-09-03", dry_run=True)
    assert (fill.state, len(fill.runs)) == ("dry run", 0)
    rows = [line for line in af.cli(fill.command).gist.splitlines() if line.startswith("| 2022")]
    assert [datetime.fromisoformat(row.split("|")[1].strip()) for row in rows] == list(fill.dates)
    assert len(fill.dates) == 2


def test_a_second_backfill_starts_at_once_and_explains_its_skips(af):
    first = af.backfill("fill_seoul", "2022-08-02", "2022-08-03").wait()
    assert [run.state for run in first.runs] == ["success", "failed"]
    second = af.backfill("fill_seoul", "2022-08-01T14:00", "2022-08-04").wait()
    assert [run.date for run in second.runs] == ["2022-08-04 00:00 KST"]
    reasons = [skip.reason for skip in second.skipped]
    assert "the range starts later" in reasons[0]
    assert 'has succeeded, and reprocess is "none"; "completed"' in reasons[1]
    assert 'has failed, and reprocess is "none"; "failed"' in reasons[2]
    assert af.backfill("fill_seoul", "2022-08-02", "2022-08-02").wait().state == "nothing to run"
    # A backfill that was cancelled to free the DAG would never start this run again.
    assert first.runs[0].clear().wait(timeout=60)["work"].tries == 2


def test_a_backfill_under_way_refuses_another(af):
    fill = af.backfill("fill_seoul", "2022-07-01", "2022-07-06", max_active_runs=1)
    af.dag("fill_seoul").pause()
    with pytest.raises(lab.Refused, match="one at a time"):
        af.backfill("fill_seoul", "2022-06-01", "2022-06-01")
    assert "its run is still" in str(af.backfill("fill_seoul", *fill.span, dry_run=True))
    af.dag("fill_seoul").unpause()
    assert fill.wait().state == "success"


def test_a_timedelta_schedule_counts_from_the_start_so_nothing_is_skipped(af):
    fill = af.backfill("fill_delta", "2022-10-02T14:00", "2022-10-04T00:00", dry_run=True)
    assert fill.dates == tuple(datetime(2022, 10, day, 5, tzinfo=UTC) for day in (2, 3))
    assert fill.skipped == ()


@pytest.mark.parametrize(
    ("dag_id", "start", "end", "options", "words"),
    [
        ("fill_seoul", "2022-10-05", "2022-10-02", {}, "reversed"),
        ("fill_seoul", "2022-10-02T01:00", "2022-10-02T02:00", {}, "range is empty"),
        ("fill_seoul", "2999-01-01", "2999-01-02", {}, "future"),
        ("fill_seoul", "2022-10-02", "2022-10-02", {"reprocess": "all"}, "completed, failed"),
        ("fill_seoul", "2022-10-02", "2022-10-02", {"max_active_runs": 0}, "1 or more"),
        ("fill_never", "2022-10-02", "2022-10-02", {}, "no repeating schedule"),
        ("fill_minutely", "2012-10-02", "2022-10-02", {}, "at most 2,000"),
    ],
)
def test_bad_ranges_are_refused(af, dag_id, start, end, options, words):
    with pytest.raises(lab.LabError, match=words):
        af.backfill(dag_id, start, end, **options)


def test_partitions_are_backfilled_by_their_dates(af):
    code = """
        from datetime import datetime
        from airflow.sdk import DAG, CronPartitionTimetable
        from airflow.providers.standard.operators.empty import EmptyOperator

        nightly = CronPartitionTimetable("0 1 * * *", timezone="Asia/Seoul")
        with DAG("fill_parts", schedule=nightly, start_date=datetime(2999, 1, 1)):
            EmptyOperator(task_id="work")
    """
    add_dag.add_text(af._local, "fill_parts.py", dedent(code)).reset()
    fill = af.backfill("fill_parts", "2022-10-02", "2022-10-02T16:00:00+00:00").wait()
    assert fill.table == [(f"2022-10-0{day} 01:00 KST", "success", "") for day in (2, 3)]
    again = af.backfill("fill_parts", "2022-10-03", "2022-10-04", dry_run=True)
    assert [state for _, state, _ in again.table] == ["skipped", "would run"]
    ahead = af.backfill("fill_parts", datetime.now(UTC) - timedelta(2), "2999-01-01", dry_run=True)
    assert len(ahead.dates) == 2


def test_the_same_date_runs_again_straight_after_a_reset(af):
    for _ in range(2):
        [run] = af.backfill("fill_seoul", "2022-05-02", "2022-05-02").wait().runs
        assert (run.state, run["work"].tries) == ("success", 1)
        af.dag("fill_seoul").reset()


HELD = """
    import time
    from airflow.sdk import DAG, task
    from shop import DATA_DIR

    with DAG("fill_held", schedule="@daily"):

        @task
        def work():
            while (DATA_DIR / "fill_held").exists():
                time.sleep(0.1)

        work()
"""


@pytest.fixture
def held(af, add):
    """A backfill of two dates, and a function that lets its first run, now running, finish."""
    add("fill_held.py", HELD).reset()
    af.data_dir.mkdir(exist_ok=True)
    (hold := af.data_dir / "fill_held").touch()
    fill = af.backfill("fill_held", "2022-10-01", "2022-10-02", max_active_runs=1)
    first = fill.runs[0].wait_for("work", "running")

    def finish_first():
        hold.unlink()
        assert first.wait().state == "success"

    yield fill, finish_first
    hold.unlink(missing_ok=True)
    af.dag("fill_held").reset()


@pytest.mark.slow
def test_pausing_holds_back_only_the_backfills_queued_runs(af, held):
    fill, finish_first = held
    assert fill.pause().state == "paused"
    finish_first()
    # This also shows that the scheduler has had a chance to start the second date.
    assert af.trigger("fill_held").wait().state == "success"
    assert "paused (1 queued, 1 success)" in str(fill.refresh())
    with pytest.raises(lab.LabError, match="paused backfill"):
        fill.wait()
    assert fill.unpause().wait().state == "success"


@pytest.mark.slow
def test_cancelling_fails_the_queued_runs_and_only_a_new_backfill_starts_them(af, held):
    fill, finish_first = held
    assert [run.state for run in fill.cancel().runs] == ["running", "failed"]
    finish_first()
    again = fill.cancel()
    assert (again.state, again.rows[1][2]) == ("cancelled", "cancelled before it started")
    with pytest.raises(lab.Refused, match="was cancelled"):
        fill.unpause()
    cleared = again.runs[0].clear()
    assert af.trigger("fill_held").wait().state == "success"
    assert cleared.refresh().state == "queued"
    cleared.mark("success")
    redone = af.backfill("fill_held", *fill.span, reprocess="failed").wait()
    assert (redone.state, redone.dates) == ("success", fill.dates[1:])


@pytest.mark.slow
def test_a_backfill_that_has_ended_is_left_alone_so_that_its_runs_can_be_cleared(af):
    fill = af.backfill("fill_seoul", "2022-05-02", "2022-05-02", reprocess="completed")
    run = fill.runs[0].wait()  # unlike `fill.wait()`, this leaves the backfill open
    assert [call().state for call in (fill.pause, fill.cancel, fill.unpause)] == ["success"] * 3
    assert run.clear().wait().state == "success"
    with pytest.raises(lab.Refused, match="dry run"):
        af.backfill("fill_seoul", *fill.span, dry_run=True).cancel()


@pytest.mark.slow
def test_a_backfill_with_no_queued_run_is_not_paused(af, held):
    fill, finish_first = held
    fill.runs[1].mark("success")
    assert fill.pause().state == "running"
    finish_first()
    assert fill.wait().runs[0].clear().wait().state == "success"
