import re
from datetime import datetime
from zoneinfo import ZoneInfo

from lab import Run
from lab.exercises import Checker, NotYet

SEOUL = ZoneInfo("Asia/Seoul")
CLOCK = "%Y-%m-%d %H:%M"
# Files that learners began with version 0.1 say "till".
WORDING = re.compile(r"The (?:cash|till) count failed.*?(\d{4}-\d\d-\d\d \d\d:\d\d)", re.S)
DATES = ("2022-10-02T18:00:00+00:00", "2023-03-15T01:30:00+00:00")
TRIGGERED = ("2023-06-30T20:45:00+00:00", "2023-08-01T02:10:00+00:00")


def check(it: Checker) -> None:
    it.stage("The alert gives the logical date in Seoul time")
    check_alerts(
        it,
        [it.start(logical_date=date) for date in DATES],
        look="When the run has a logical date, convert that date to Seoul time.",
    )
    it.stage("A run with no logical date also sends an alert")
    check_alerts(
        it,
        [it.start_in_the_past(datetime.fromisoformat(moment)) for moment in TRIGGERED],
        look="A run can start and fail long after it was triggered, so neither the current time "
        "nor the run's `start_date` is right. Convert the run's `run_after`.",
    )


def check_alerts(it: Checker, started: list[Run], *, look: str) -> None:
    runs = [it.finish(run, expect="failed") for run in started]
    messages = it.af.slack.messages(since=started[0])
    said = {found[1] for message in messages if (found := WORDING.search(message.text))}
    moments = [run.logical_date or run.run_after for run in runs]
    right = [f"{when.astimezone(SEOUL):{CLOCK}}" for when in moments]
    for run, when, expected in zip(runs, moments, right, strict=True):
        if expected in said:
            continue
        it.last_url = run.url
        if (error := it.callback_error(run["count_till"])) or not said:
            raise NotYet(
                f"The run ({run.date}) should send an alert with a time in it. None arrived.",
                look=error
                or "Keep the callback in `default_args`, and keep its wording and its time format. "
                'If the connection was changed, run `af.connect_slack("slack_connection")`.',
            )
        # The messages do not name their runs, so report the times that match no run.
        seen = " or ".join(sorted(said - set(right) or said))
        if (utc := f"{when:{CLOCK}}") in said:
            seen = utc
            look = "That is still the UTC time. `replace(tzinfo=...)` does not convert a time."
        which = utc if run.logical_date else f"a run triggered at {utc}"
        raise NotYet(f"The alert for {which} UTC should say {expected}. It said {seen}.", look=look)
