from lab.exercises import Checker

# For each day: the previous day, and the growth. The second pair crosses the end of a month.
DAYS = {"2022-10-04": ("2022-10-03", 158 - 66), "2022-11-01": ("2022-10-31", 118 - 94)}


def check(it: Checker) -> None:
    runs = {day: it.start(logical_date=day) for day in DAYS}
    for day, (before, growth) in DAYS.items():
        task = it.finish(runs[day])["growth"]
        look = f"Subtract the revenue of the previous day, which is the string {before!r}."
        if it.returned(task, int) == 0:
            look = (
                "The run's day is compared with itself. `lab.scan` shows the line that causes it."
            )
        it.returns(task, growth, given=f"for {day}", look=look)
