from lab.exercises import Checker

ORDERS = {"2022-10-03": 3, "2022-10-04": 5}


def check(it: Checker) -> None:
    runs = {day: it.start({"day": day}) for day in ORDERS}
    for day, count in ORDERS.items():
        report = it.finish(runs[day])["report"]
        seen = it.returned(report, str)
        if "None" in seen:
            look = (
                "The pull found nothing, so it returned `None`. It must name both the task that "
                "pushed the value and the value's key."
            )
        elif seen.startswith("["):
            look = "With a list of task ids, a pull returns a list. Pass one id as `task_ids`."
        else:
            look = "Build the string from the pulled count, which differs from day to day."
        it.returns(report, f"{count} orders", given=f"for {day}", look=look)
