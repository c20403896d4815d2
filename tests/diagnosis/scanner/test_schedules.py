"""Old schedules: the scan reports the dates that changed, and the fix keeps them."""

import pytest

from lab import scan
from lab.diagnosis.scanner import Effect

DAG = """\
from datetime import datetime, timedelta, timezone
import pendulum
from airflow import DAG
from airflow.operators.bash import BashOperator
SEOUL = pendulum.timezone("Asia/Seoul")
with DAG("d", {}):
    BashOperator(task_id="t", bash_command="echo {}")
"""
START = "start_date=datetime(2024, 1, 1)"
CRON = 'schedule=CronDataIntervalTimetable("0 9 * * *", timezone="{}")'


def rules(findings):
    return {finding.rule for finding in findings} - {"AIR301", "deprecated-import"}


@pytest.mark.parametrize("name", ["schedule_interval", "schedule"])
@pytest.mark.parametrize(
    ("schedule", "start", "fixed"),
    [
        ("timedelta(days=1)", START, "schedule=DeltaDataIntervalTimetable(timedelta(days=1))"),
        ('"0 9 * * *"', START, CRON.format("UTC")),
        ('"0 9 * * *"', "start_date=datetime(2024, 1, 1, tzinfo=timezone.utc)", CRON.format("UTC")),
        ('"0 9 * * *"', "start_date=datetime(2024, 1, 1, tzinfo=SEOUL)", CRON.format("Asia/Seoul")),
        (
            '"0 9 * * *"',
            'default_args={"start_date": pendulum.datetime(2024, 1, 1, tz="Europe/Paris")}',
            CRON.format("Europe/Paris"),
        ),
    ],
)
def test_the_fix_keeps_the_dates(write, name, schedule, start, fixed):
    path = write(DAG.format(f"{name}={schedule}, {start}, catchup=False", "{{ ds }}"))
    [finding] = [one for one in scan(path).findings if one.rule == "data-interval"]
    assert (finding.effect, finding.fixable) == (Effect.SILENTLY_WRONG, True)
    assert fixed in finding.instead
    scan(path).fixes().apply()
    assert fixed in path.read_text() and "TODO" not in path.read_text()
    assert (
        f"from airflow.sdk import {fixed.removeprefix('schedule=').split('(')[0]}\n"
        in path.read_text()
    )
    assert scan(path).findings == ()


def test_the_fix_keeps_dates_that_the_file_does_not_read(write):
    """Another DAG's sensor, or a person, may go by them."""
    path = write(DAG.format(f'schedule_interval="0 9 * * *", {START}, catchup=False', "hello"))
    assert rules(scan(path).findings) == set()
    scan(path).fixes().apply()
    assert CRON.format("UTC") in path.read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        'schedule_interval="@daily", default_args=imported',
        'schedule_interval="@daily", start_date=datetime(2024, 1, 1, tzinfo=imported)',
        f"schedule_interval=settings['schedule'], {START}",
        f'schedule="@daily" if live else None, {START}',
    ],
)
def test_a_schedule_whose_dates_cannot_be_kept_is_left(write, arguments):
    path = write(DAG.format(f"{arguments}, catchup=False", "{{ data_interval_start }}"))
    fixes = scan(path).fixes()
    fixes.apply()
    assert arguments in path.read_text()
    assert rules(fixes.left) == rules(scan(path).findings) == {"data-interval"}


@pytest.mark.parametrize(
    ("arguments", "rule", "answer"),
    [
        (f'schedule_interval="@daily", {START}', "catchup-default", "catchup=False"),
        (f"schedule=timedelta(1), {START}", "catchup-default", "catchup=True"),
        (START, "no-schedule", "schedule=None"),
    ],
)
def test_a_changed_default_is_a_finding_until_the_user_settles_it(write, arguments, rule, answer):
    path = write(DAG.format(arguments, "hello"))
    assert rules(scan(path).findings) == {rule}
    fixes = scan(path).fixes()
    fixes.apply()
    assert rules(fixes.left) == rules(scan(path).findings) == {rule}
    assert scan(path).fixes().changes == ()
    path.write_text(path.read_text().replace(START, f"{START}, {answer}"))
    assert scan(path).findings == ()


@pytest.mark.parametrize("schedule", ["None", '"@once"'])
def test_a_schedule_with_no_period_is_only_renamed(write, schedule):
    path = write(DAG.format(f"schedule_interval={schedule}", "{{ ds }}"))
    assert scan(path).fixes().apply() and f"schedule={schedule})" in path.read_text()
    assert scan(path).findings == ()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("{{ ds }}", set()),
        ("{{ data_interval_start }} {{ data_interval_end }}", {"empty-interval"}),
    ],
)
def test_new_code_is_at_fault_only_if_it_reads_an_empty_interval(write, command, expected):
    text = DAG.format(f'schedule="@daily", {START}', command)
    report = scan(write(text.replace("from airflow import", "from airflow.sdk import")))
    assert rules(report.findings) == expected
    assert not any("Timetable" in change.text for change in report.fixes().changes)
