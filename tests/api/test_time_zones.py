"""A stock Airflow reports its default zone for every DAG, so the DAG's own is worked out."""

from datetime import UTC, datetime

import pytest

import lab
from lab.api import dates, time_zones

SEOUL = 'start_date=pendulum.datetime(2022, 10, 1, tz="Asia/Seoul")'
MIDNIGHT_IN_SEOUL = datetime(2022, 9, 30, 15, tzinfo=UTC)
MIDNIGHT = datetime(2022, 10, 1, tzinfo=UTC)
SEVEN_IN_SEOUL = datetime(2026, 1, 1, 22, tzinfo=UTC)
SEVEN = datetime(2026, 1, 1, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    ("code", "start", "schedule", "next_run", "zone"),
    [
        ("", None, None, None, "UTC"),
        ("", MIDNIGHT, "0 7 * * *", SEVEN, "UTC"),
        (SEOUL, MIDNIGHT_IN_SEOUL, "0 7 * * *", SEVEN_IN_SEOUL, "Asia/Seoul"),
        (SEOUL, MIDNIGHT_IN_SEOUL, "1 day, 0:00:00", SEVEN, "Asia/Seoul"),
        (SEOUL, MIDNIGHT_IN_SEOUL, "0 * * * *", SEVEN, "Asia/Seoul"),
        # The zone is named for another DAG of the file, or for a task.
        (SEOUL, MIDNIGHT, "0 7 * * *", SEVEN, "UTC"),
        (SEOUL, MIDNIGHT, None, None, "UTC"),
        ('alert(timezone="Asia/Seoul")', None, None, None, "UTC"),
        (
            'CronTriggerTimetable(timezone="Asia/Seoul")',
            None,
            "0 7 * * *",
            SEVEN_IN_SEOUL,
            "Asia/Seoul",
        ),
        ('open("Sales/Today"), "America/../x"', MIDNIGHT, None, None, "UTC"),
        # It comes from another module, or two zones fit.
        ("tz=KST", MIDNIGHT_IN_SEOUL, "0 7 * * *", SEVEN_IN_SEOUL, None),
        ("tz=KST", MIDNIGHT_IN_SEOUL, None, None, None),
        ('"Europe/London"', datetime(2022, 1, 1, tzinfo=UTC), "0 7 * * *", SEVEN, None),
    ],
)
def test_a_zone_is_taken_only_if_it_alone_fits(code, start, schedule, next_run, zone):
    assert time_zones.infer(code, "UTC", start, schedule, next_run) == zone


def test_without_a_zone_a_date_needs_its_offset():
    with pytest.raises(lab.BadInput, match="could be in any time zone"):
        dates.span("2022-10-02", "2022-10-03", None)
    assert dates.first_moment("2022-10-01T09:00+09:00", None) == MIDNIGHT
