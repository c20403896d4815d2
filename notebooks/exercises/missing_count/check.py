from lab.exercises import Checker

ORDERS = {"2022-10-03": 3, "2022-10-04": 5}


def check(it: Checker) -> None:
    for day, count in ORDERS.items():
        seen = it.run({"day": day})["report"].xcom()
        if "None" in str(seen):
            look = (
                "The pull found nothing. It must name both the task that pushed the value "
                "and the key that it used."
            )
        else:
            look = "Build the text from the value that report pulls: it differs from day to day."
        it.equal(seen, f"{count} orders", what=f"what report returns for {day}", look=look)
