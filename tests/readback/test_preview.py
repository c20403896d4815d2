"""`dag.preview()`, on a real Airflow's timetables."""

from datetime import timedelta

import pytest

import lab

pytestmark = pytest.mark.both_runtimes


def due(preview):
    return [row[0] for row in preview.rows]


def test_a_cron_is_read_back_with_the_reason_for_its_zone(told):
    dag = told.dag("schedules", "minutes")
    words = "* 5 * * * (Every minute, between 05:00 and 05:59)"
    assert f"schedule: {words}, UTC" in str(dag)
    preview = dag.preview("2022-10-01", runs=2)
    assert (preview.words, due(preview)) == (
        words,
        ["Sat 2022-10-01 05:00 UTC", "Sat 2022-10-01 05:01 UTC"],
    )
    for view in (preview, dag.explain()):
        assert "UTC, Airflow's default, because its `start_date` has no time zone" in str(view)


def test_the_runs_across_a_change_of_the_clocks_are_those_that_airflow_would_make(told):
    dag = told.dag("schedules", "berlin")
    preview = dag.preview("2022-10-29", runs=3)
    made = told.af.api.backfills.dates_between(
        dag.dag_id, preview[0].logical_date, preview[2].logical_date
    )
    assert [run.logical_date for run in preview] == made
    assert due(preview)[::2] == ["Sat 2022-10-29 02:30 CEST", "Mon 2022-10-31 02:30 CET"]
    assert "in Europe/Berlin, the time zone of its `start_date`" in str(preview)


def test_intervals_in_a_timetables_own_zone(told):
    preview = told.dag("schedules", "intervals").preview(runs=10)
    assert len(preview) == 5  # its end date stops it
    assert preview.rows[-1] == (
        "Mon 2022-10-10 06:00 KST",
        "Fri 2022-10-07 06:00 KST",
        "Fri 2022-10-07 06:00 KST to Mon 2022-10-10 06:00 KST",
    )
    assert "in Asia/Seoul, which its timetable names" in str(preview)
    assert preview.notes[-1] == (
        "Due, with no run: 5 logical dates from Mon 2022-10-03 06:00 KST to "
        "Fri 2022-10-07 06:00 KST. The reason: the DAG is paused."
    )
    assert preview._repr_html_().count("◆") == 5
    # The last interval is a weekend, so it takes three of the seven days.
    assert round(preview.place(preview[-1].start)) == 57
    assert [day for _, day, _ in preview.ticks] == [
        "Mon Oct 3",
        "Wed Oct 5",
        "Fri Oct 7",
        "Mon Oct 10",
    ]
    assert {time for *_, time in preview.ticks} == {"06:00 KST"}


def test_dates_that_catchup_passed_over_are_named_unless_they_have_a_run(told):
    dag = told.dag("schedules", "berlin")
    [passed_over] = [note for note in dag.preview().notes if "`catchup` is False" in note]
    assert passed_over.startswith("Due, with no run: 9 logical dates")
    next_date = dag.preview()[0].logical_date
    earlier = dag.preview(next_date.date() - timedelta(days=3))[0].logical_date
    dag.trigger(logical_date=earlier, unpause=False).mark("failed")
    assert "Due, with no run: 8 logical dates" in str(dag.preview())


def test_a_timedelta_and_no_schedule(told):
    preview = told.dag("schedules", "delta").preview()
    assert preview.words == "1 day, 12:00:00 (Every 36 hours)"
    assert preview[1].run_after - preview[0].run_after == timedelta(hours=36)
    assert "Due, with no run" not in str(preview)
    assert str(told.dag("schedules", "by_hand").preview()) == (
        "Schedule of told_by_hand: none, so it runs only when it is triggered"
    )


@pytest.mark.parametrize(
    "name", ["minutes", "berlin", "intervals", "weekly", "looking_back", "once", "either"]
)
def test_the_first_run_is_the_schedulers_own_next_run(told, name):
    dag = told.dag("schedules", name)
    first, known = dag.preview()[0], told.af.api.dags.get(dag.dag_id)
    assert (first.logical_date, first.run_after) == (known.next_date, known.next_run_after)


def test_a_timedelta_with_catchup_keeps_to_the_days_of_its_start(told):
    preview = told.dag("schedules", "weekly").preview("2025-03-01", runs=1)
    assert due(preview) == ["Wed 2025-03-05 00:00 UTC"]


def test_a_schedule_of_time_and_assets_names_both(told):
    text = str(told.dag("schedules", "either").preview())
    assert "(At 06:00, or after an update of 'told_east')" in text
    assert "Its times are in UTC.\n" in text
    assert "An asset-triggered run waits for an update of 'told_east'." in text


def test_which_assets_are_needed_and_which_have_come(told):
    nested = "After an update of all of 'told_north', (one of 'told_south', 'told_east')"
    assert nested in str(told.dag("schedules", "nested"))
    waiting = told.dag("schedules", "all")
    assert "An asset's update does not count while the DAG is paused." in str(waiting.preview())
    waiting.unpause()
    told.run("schedules", "by_hand")
    text = str(waiting.preview())
    assert "all of 'told_north', 'told_south'" in text
    assert "waits for an update of 'told_south'. A list, or `&`, needs them all." in text
    assert "Updated since its last run: 'told_north'." in text


@pytest.mark.parametrize(
    "options", [{"runs": 0}, {"runs": 101}, {"runs": "3"}, {"start": "1/2/22"}]
)
def test_bad_input_is_named(told, options):
    with pytest.raises(lab.BadInput):
        told.dag("schedules", "minutes").preview(**options)


def test_a_start_date_that_moves_and_a_list_with_no_run(told):
    dag = told.dag("schedules", "moving")
    assert "Its `start_date` changes at every parse" in str(dag.preview())
    runs = dag.runs()
    assert "says why there is none" in str(runs)
    assert "says why there is none" in runs._repr_html_()
