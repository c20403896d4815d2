"""What a date given to a helper means. A date with no offset is in the DAG's own time zone."""

import contextlib
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from lab.errors import BadInput

When = date | datetime | str
Span = tuple[datetime, datetime]


class ServerTime(datetime):
    """A time read from the clock of Airflow and its inbox, which may be ahead of ours or behind."""

    @classmethod
    def of(cls, moment: datetime) -> "ServerTime":
        return cls.fromisoformat(moment.isoformat())

    def __repr__(self) -> str:
        return repr(datetime.combine(self.date(), self.timetz()))


def first_moment(when: When, zone: tzinfo | None) -> datetime:
    """That time, or the start of that day."""
    return _moment(when, zone, time.min)


def span(start: When, end: When, zone: tzinfo | None) -> Span:
    """From `start` to `end`, both included; a bare date stands for its whole day."""
    first = first_moment(start, zone)
    last = _moment(end, zone, time(23, 59, 59, fold=1))
    if first > last:
        raise BadInput(
            "The date range is reversed: it ends before it starts.",
            evidence=f"From {first.isoformat()} to {last.isoformat()}",
            next_step="Give the earlier date first. To run the newest first, add backwards=True.",
        )
    return first, last


def label(moment: datetime, zone: tzinfo | None) -> str:
    """A moment as the DAG's own clock shows it, such as "2022-10-02 09:00 KST"."""
    local = moment.astimezone(zone or UTC)
    return f"{local:%Y-%m-%d %H:%M}{f':{local:%S}' if local.second else ''} {local.tzname()}"


def _moment(when: When, zone: tzinfo | None, time_of_bare_date: time) -> datetime:
    value = _parse(when) if isinstance(when, str) else when
    if not isinstance(value, date):
        raise BadInput(
            f"{when!r} is not a date.",
            next_step='Give a date, a datetime or a string, such as "2022-10-02".',
        )
    if zone is None and getattr(value, "tzinfo", None) is None:
        raise BadInput(
            f"{value} could be in any time zone, and the lab cannot tell which time zone this DAG "
            "uses.",
            evidence="Neither Airflow's API nor the DAG's file gives the time zone.",
            next_step=f'Give a time with its offset, as in "{value:%Y-%m-%dT%H:%M}+00:00".',
        )
    if not isinstance(value, datetime):
        value = datetime.combine(value, time_of_bare_date, zone)
    elif value.tzinfo is None:
        value = value.replace(tzinfo=zone, fold=0)
        if value.utcoffset() != value.replace(fold=1).utcoffset():
            raise BadInput(
                f"{value:%Y-%m-%d %H:%M} is ambiguous in {zone}.",
                evidence="The clocks change then, so that time occurs twice or not at all.",
                next_step=f'Add the offset that you mean, as in "{value.isoformat()}".',
            )
    # A fixed offset: Python compares two times of one zone by the wall clock, ignoring changes.
    return value.astimezone(timezone(value.utcoffset() or timedelta()))


def _parse(text: str) -> date | datetime:
    text = text.strip()
    with contextlib.suppress(ValueError):
        return date.fromisoformat(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError as error:
        cause = str(error)
        if "isoformat" in cause:
            cause = "Only year-month-day is read, because 10/02/2022 could be October or February."
        raise BadInput(
            f"{text!r} cannot be read as a date.",
            evidence=cause,
            next_step='Write it as "2022-10-02", or with a time as "2022-10-02T14:00:00+09:00".',
        ) from None
