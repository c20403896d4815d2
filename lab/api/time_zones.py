"""Works out a DAG's time zone. Airflow's API reports its own default zone for every DAG."""

import contextlib
import re
from datetime import datetime, time
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

QUOTED_ZONE = re.compile(r"""["']([A-Z][A-Za-z]+(?:/[A-Z][\w+-]+){1,2})["']""")
# Two zones that agree on both of these dates give the same result for our purposes.
WINTER, SUMMER = datetime(2025, 1, 15), datetime(2025, 7, 15)


def infer(
    code: str,
    default: str | None,
    start_date: datetime | None,
    schedule: str | None,
    next_run: datetime | None,
) -> str | None:
    """The default zone, or one that the code names, if only that one fits the DAG's dates.

    None where several fit, or none: the zone may come from another module.
    """
    # Only here, since it is slow to import.
    from croniter import croniter  # type: ignore[import-untyped]

    zones = _existing([default or "UTC", *QUOTED_ZONE.findall(code)])
    if schedule and next_run and croniter.is_valid(schedule):
        fitting = [zone for zone in zones if croniter.match(schedule, next_run.astimezone(zone))]
        names_an_hour = schedule.split()[1:2] not in (["*"], [])
        if not fitting or (names_an_hour and _agree(fitting)):
            return fitting[0].key if fitting else None
        zones = fitting
    # A DAG takes its zone from its start date, which people write as a midnight.
    if start_date:
        zones = [zone for zone in zones if start_date.astimezone(zone).time() == time.min]
    elif not (schedule and croniter.is_valid(schedule) and "timezone" in code):
        # Only a cron timetable can have a zone of its own, by that argument.
        zones = zones[:1]
    return zones[0].key if _agree(zones) else None


def _existing(names: list[str]) -> list[ZoneInfo]:
    zones = []
    for name in dict.fromkeys(names):
        with contextlib.suppress(ZoneInfoNotFoundError, ValueError, OSError):
            zones.append(ZoneInfo(name))
    return zones


def _agree(zones: list[ZoneInfo]) -> bool:
    return len({(zone.utcoffset(WINTER), zone.utcoffset(SUMMER)) for zone in zones}) == 1
