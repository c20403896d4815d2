from lab.exercises import Checker, NotYet

READER = "ex_sales_news"
SALES = {"2022-10-03": 66, "2022-10-04": 158}


def check(it: Checker) -> None:
    reader = it.af.dag(READER)
    if reader.schedule != "Asset":
        raise NotYet(
            f"`{READER}` should be scheduled by an asset. Its schedule is {reader.schedule}.",
            look="Set that DAG's `schedule` to a list that contains the asset.",
        )
    reader.unpause()
    for day, total in SALES.items():
        started = it.children(it.run({"day": day}))
        if [(run.dag_id, run.run_type) for run in started] != [(READER, "asset_triggered")]:
            seen = ", ".join(f"`{run.dag_id}` ({run.run_type})" for run in started) or "nothing"
            raise NotYet(
                f"A load should start one run of `{READER}`, through the asset. It started {seen}.",
                look="`load` must have the same asset in its outlets. Do not use a trigger task.",
            )
        it.returns(
            it.finish(started[0])["announce"],
            f"{day}: {total}",
            given=f"after {day} is loaded",
            look="An asset-triggered run has no conf. Put the values in the asset event's `extra`.",
        )
