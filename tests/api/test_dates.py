from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab import BadInput
from lab.api import dates

SEOUL, NEW_YORK = ZoneInfo("Asia/Seoul"), ZoneInfo("America/New_York")
# Santiago and Havana change their clocks at midnight; Lord Howe by half an hour.
ZONES = ["UTC", "Asia/Seoul", "America/Santiago", "America/Havana", "Australia/Lord_Howe"]
DAYS = st.dates(date(2015, 1, 1), date(2030, 1, 1)) | st.sampled_from(
    [date(2022, 4, 2), date(2022, 9, 11), date(2022, 3, 13), date(2022, 11, 5), date(2022, 11, 6)]
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(DAYS, st.sampled_from(ZONES))
def test_a_bare_date_is_that_whole_day_and_no_more(day, name):
    zone, second = ZoneInfo(name), timedelta(seconds=1)
    first, last = dates.span(day.isoformat(), day, zone)
    assert first.astimezone(zone).date() == last.astimezone(zone).date() == day
    assert (first - second).astimezone(zone).date() < day < (last + second).astimezone(zone).date()


@pytest.mark.parametrize(
    "when",
    [
        "2022-10-02T09:00",
        " 2022-10-02 09:00:00 ",
        "2022-10-02T00:00:00Z",
        datetime(2022, 10, 2, 9),
        datetime(2022, 10, 2, tzinfo=UTC),
    ],
)
def test_a_time_without_an_offset_is_in_the_dags_zone(when):
    assert dates.first_moment(when, SEOUL) == datetime(2022, 10, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ("10/02/2022", "October or February"),
        ("2022-02-30", "day"),
        ("", "year-month-day"),
        (2022 - 10 - 2, "a datetime or a string"),
        ("2022-11-06T01:30", "twice or not at all"),
        ("2022-03-13T02:30", "twice or not at all"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(when, cause):
    with pytest.raises(BadInput, match=cause):
        dates.first_moment(when, NEW_YORK)


def test_a_reversed_range_is_refused():
    with pytest.raises(BadInput, match="reversed"):
        dates.span("2022-10-05", "2022-10-02", UTC)
