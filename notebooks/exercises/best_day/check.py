from lab.exercises import Checker, NotYet

# Lists of two lengths, with the best day in another place each time, also once they are sorted.
SALES = [
    {"2022-10-04": 158, "2022-10-03": 66, "2022-10-05": 32},
    {"2022-10-05": 32, "2022-10-02": 74},
]


def check(it: Checker) -> None:
    if missing := {"day_total", "best"} - set(it.dag.operators):
        raise NotYet(
            "The DAG should have the tasks `day_total` and `best`, "
            f"but it is missing `{'` and `'.join(sorted(missing))}`.",
            look="A `@task` function becomes a task only when you call it or call its `.expand()`.",
        )
    runs = [it.start({"days": list(sales)}) for sales in SALES]
    for sales, started in zip(SALES, runs, strict=True):
        days = list(sales)
        run = it.finish(started)
        mapped = [task for task in run if task.task_id == "day_total" and task.map_index >= 0]
        totals = [it.returned(task, int) for task in mapped]
        if sorted(totals) != sorted(sales.values()):
            raise NotYet(
                f"The instances of `day_total` should return {list(sales.values())} for {days}. "
                + (f"They returned {totals}." if mapped else "It has no mapped instances."),
                look='Expand `day_total` over the result of a task that returns `params["days"]`.',
            )
        seen = it.returned(run["best"], object)
        if seen == max(sales.values()):
            look = "That is the highest total. Return the day that it belongs to."
        elif seen in days:
            look = "Pair each day with its total, and compare the totals, not the days."
        else:
            look = "Return one of the strings in the param `days`, and nothing else."
        best = max(days, key=sales.__getitem__)
        it.returns(run["best"], best, given=f"for {days}", look=look)
