import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from lab import Run
from lab.exercises import Checker, NotYet

SEOUL = ZoneInfo("Asia/Seoul")
WEEK = ("2022-10-03T00:00:00+09:00", "2022-10-09T23:59:59+09:00")
# At the first time, UTC is still on the previous day. At the second, it is on the same day.
MOMENTS = {
    "2022-11-01T08:30:00+09:00": "Before 09:00 in Seoul, UTC is still on the previous day. "
    "Convert with `.in_timezone` first, and then subtract a day.",
    "2023-03-15T15:00:00+09:00": "Calculate the day from the run's logical date. `ds` is the day "
    "in UTC, which is Seoul's previous day only until 09:00.",
}
TRIGGERED = ("2023-07-01T05:45:00+09:00", "2023-08-10T11:10:00+09:00")
RUN_AFTER = "This run has no `ds` or `logical_date`, but every run has `dag_run.run_after`."


def check(it: Checker) -> None:
    it.stage("The DAG runs on weekdays at 08:30 in Seoul")
    check_schedule(it)
    dated = {moment: it.start(logical_date=moment) for moment in MOMENTS}
    dateless = {when: it.start_in_the_past(datetime.fromisoformat(when)) for when in TRIGGERED}

    it.stage("It reports on the previous day, at any hour")
    for moment, look in MOMENTS.items():
        check_day(it, it.finish(dated[moment]), moment, look)

    it.stage("It works in a run with no logical date")
    for moment, started in dateless.items():
        run = it.finish(started, expect=None)
        if run.state != "success":
            raise NotYet(
                "A run with no logical date should succeed, but it failed.",
                look=RUN_AFTER,
                run=run,
            )
        look = f"{RUN_AFTER} Convert that time to Seoul's time zone, and then subtract a day."
        check_day(it, run, f"a run triggered at {moment}", look)


def check_schedule(it: Checker) -> None:
    if not it.dag.periodic or it.dag.catchup:
        seen = "Catchup is on" if it.dag.periodic else f"Its schedule is {it.dag.schedule}"
        raise NotYet(
            f"The DAG should have a repeating schedule, without catchup. {seen}.",
            look="Give `@dag` a cron `schedule` and a `start_date`. Leave `catchup` out.",
        )
    planned = it.af.backfill(it.dag_id, *WEEK, dry_run=True).dates
    it.equal(
        [f"{when.astimezone(SEOUL):%a %H:%M}" for when in planned],
        [f"{day} 08:30" for day in ("Mon", "Tue", "Wed", "Thu", "Fri")],
        what="the list of a week's runs, in Seoul's time,",
        look="The cron fields are minute, hour, day of month, month and day of week. "
        "They are read in the time zone of `start_date`.",
    )


def check_day(it: Checker, run: Run, which: str, look: str) -> None:
    if not run.tasks:
        raise NotYet(
            f"`report_day` should run for {run.date}. The run succeeded without any tasks.",
            look="Set `start_date` to 2022-10-01, and leave out `end_date`.",
        )
    day = it.returned(run["report_day"], object)
    now = datetime.now(SEOUL)
    if not isinstance(day, str) or not re.fullmatch(r"\d{4}-\d\d-\d\d", day):
        look = "Return the day as a `YYYY-MM-DD` string, for example with `.to_date_string()`."
    elif day in [day_before(now + timedelta(days=days)) for days in (-1, 0, 1)]:
        look = (
            "That day comes from the clock, but a run may start long after it was triggered. "
            "Use `dag_run.logical_date or dag_run.run_after`."
        )
    elif b".astimezone(" in it.file.read_bytes():
        look += " A pendulum time that `.astimezone` converted loses its zone when you subtract."
    expected = day_before(run.logical_date or run.run_after)
    it.returns(run["report_day"], expected, given=f"for {which}", look=look)


def day_before(moment: datetime) -> str:
    return (moment.astimezone(SEOUL).date() - timedelta(days=1)).isoformat()
