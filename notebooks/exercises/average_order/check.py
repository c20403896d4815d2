from lab.exercises import Checker, NotYet

# For each day: its sales, and its number of orders.
DAYS = {"2022-10-05": (32, 3), "2022-10-13": (144, 7)}


def check(it: Checker) -> None:
    it.stage("`headline` gets the total")
    started = {day: it.start({"day": day}) for day in DAYS}
    runs = {day: it.finish(run, expect=None) for day, run in started.items()}
    for day, (total, _) in DAYS.items():
        look = "Pass only the total to `headline`, from the return value of `summarize`."
        it.returns(runs[day]["headline"], f"Sales: {total}", given=f"for {day}", look=look)

    it.stage("`average` divides the total by the number of orders")
    if "average" not in it.dag.operators:
        raise NotYet(
            "The DAG should have a task named `average`, but it does not.",
            look="A `@task` function becomes a task only when you call it inside the DAG.",
        )
    for day, (total, count) in DAYS.items():
        task = runs[day]["average"]
        seen = it.returned(task, int)
        if seen == total / count:
            look = "The division is right. Now round the result with `round(..., 2)`."
        elif seen == round(count / total, 2):
            look = "That is the count divided by the total. Check the order of the arguments."
        else:
            look = (
                f"Use the values from `summarize`. On this day, the average is {total} / {count}."
            )
        it.returns(task, round(total / count, 2), given=f"for {day}", look=look)
