from lab.exercises import Checker, NotYet

# Lists of two lengths, with the best day neither always last nor always the latest.
TAKINGS = [
    {"2022-10-03": 66, "2022-10-04": 158, "2022-10-05": 32},
    {"2022-10-09": 146, "2022-10-02": 74},
]


def check(it: Checker) -> None:
    if missing := {"day_total", "best"} - set(it.dag.operators):
        raise NotYet(
            expected="the DAG has the tasks day_total and best",
            seen=f"it lacks {' and '.join(sorted(missing))}",
            look="A @task function becomes a task only when you call it, or its .expand().",
        )
    for takings in TAKINGS:
        days = list(takings)
        run = it.run({"days": days})
        mapped = [task for task in run if task.task_id == "day_total" and task.map_index >= 0]
        it.equal(
            sorted(task.xcom() for task in mapped),
            sorted(takings.values()),
            what=f"the sorted list of what the instances of day_total return for {days}",
            look='Expand day_total over the result of a task that returns params["days"].',
        )
        seen = run["best"].xcom()
        if seen == max(takings.values()):
            look = "That is the highest total. Return the day that it belongs to."
        else:
            look = "Pair each day with its total, and compare the totals, not the days."
        best = max(days, key=takings.__getitem__)
        it.equal(seen, best, what=f"what best returns for {days}", look=look)
