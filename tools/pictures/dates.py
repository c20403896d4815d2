"""Which runs a schedule and a backfill make."""

from dataclasses import dataclass

from tools.pictures.kit import NORMAL, Box, Picture


@dataclass(frozen=True)
class Run:
    """Each time is the midnight that starts this day of October 2022."""

    logical_date: int
    interval: tuple[int, int]
    run_after: int


# The first two runs of "0 0 * * *", from a start_date of October 1.
RUNS = {
    "CronTriggerTimetable": [Run(1, (1, 1), 1), Run(2, (2, 2), 2)],
    "CronDataIntervalTimetable": [Run(1, (1, 2), 2), Run(2, (2, 3), 3)],
}
MEANINGS = ["a plain cron string: “run at this time”", "“run when this interval has ended”"]

# The state of each date's run before the backfill, and the states that each behavior runs again.
EXISTING = {2: "success", 3: "failed", 4: "success", 5: "success", 6: None}
RUNS_AGAIN = {"none": [], "failed": ["failed"], "completed": ["failed", "success"]}
IN_THE_UI = ["Missing Runs", "Missing and Errored Runs", "All Runs"]


def data_intervals() -> Picture:
    p = Picture('The same cron expression, `"0 0 * * *"`, under two timetables', 478)

    def x_of(day: int) -> float:
        return 262 + (day - 1) * 192

    for panel, ((timetable, runs), meaning) in enumerate(zip(RUNS.items(), MEANINGS, strict=True)):
        top = 54 + panel * 194
        p.frame(Box(24, top, 712, 182), f"**`{timetable}`**")
        p.text((722, top + 20), meaning, "quiet", anchor="end")
        p.arrow((190, top + 150), (722, top + 150))
        for day in (1, 2, 3):
            p.line((x_of(day), top + 42), (x_of(day), top + 155), colour="edge", weight=1)
            p.text((x_of(day), top + 167), f"Oct {day}, 00:00", "quiet")
        for row, run in enumerate(runs):
            y = top + 66 + row * 50
            start, end = map(x_of, run.interval)
            p.text((38, y - 9), f"**Run {row + 1}**", anchor="start")
            p.text((38, y + 9), f"`ds` is 2022-10-0{run.logical_date}", "quiet", anchor="start")
            if start < end:
                p.rect(Box(start, y - 16, end - start, 32), "blue-tint", "blue", radius=0)
                p.text(((start + end) / 2, y), "data interval")
                p.dot((x_of(run.logical_date), y), "blue")
                p.text((start - 12, y), "**logical date**", "blue", anchor="end")
                p.diamond((x_of(run.run_after), y), "orange")
                p.text((end + 12, y), "**run_after**", "orange", anchor="start")
            else:
                p.dot((x_of(run.logical_date), y - 9), "blue")
                p.text((start - 12, y - 9), "**logical date**", "blue", anchor="end")
                p.diamond((x_of(run.run_after), y + 9), "orange")
                p.text((start - 12, y + 9), "**run_after**", "orange", anchor="end")
                p.text((end + 14, y), "the data interval is empty", "quiet", anchor="start")
    p.note(
        "The **logical date** is the time that a run stands for. "
        "**run_after** is the time from which it may start."
    )
    return p


def backfill_dates() -> Picture:
    p = Picture("Which dates a backfill runs, for each reprocess behavior", 356)

    def cell(column: int, y: float) -> Box:
        return Box(222 + column * 102, y, 94, 34)

    p.text((38, 101), "**Before the backfill**", anchor="start", size=NORMAL)
    for column, (day, state) in enumerate(EXISTING.items()):
        box = cell(column, 84)
        p.text((box.centre[0], 68), f"**Oct {day}**")
        if state:
            p.state(box, state)
        else:
            p.card(box, "no run", dashed=True)
    for row, (behavior, label) in enumerate(zip(RUNS_AGAIN, IN_THE_UI, strict=True)):
        y = 134 + row * 62
        p.frame(Box(24, y, 712, 54))
        default = " (the default)" if behavior == "none" else ""
        p.text((38, y + 18), f"**`{behavior}`**{default}", anchor="start", size=NORMAL)
        p.text((38, y + 37), label, "quiet", anchor="start")
        for column, state in enumerate(EXISTING.values()):
            box = cell(column, y + 10)
            if state is None or state in RUNS_AGAIN[behavior]:
                p.card(box, "**runs again**" if state else "**runs**", tone="blue")
            else:
                p.text(box.centre, "left as it is", "quiet")
    p.note("A date whose run is still queued or running is always left as it is.")
    return p
