from lab.exercises import Checker, NotYet

ORDERS = {"2022-10-02": 7, "2022-10-03": 3}


def check(it: Checker) -> None:
    it.stage("`count_orders` runs after `fetch`")
    dag = it.dag
    names = ", ".join(f"`{name}`" for name in dag.operators) or "no task"
    if "count_orders" not in dag.operators:
        raise NotYet(
            f"The DAG should have a task named `count_orders`. It has {names}.",
            look="Defining the function is not enough: put `@task` above it, and call it inside "
            "the DAG's function. The function's name is the task's id.",
        )
    if "fetch__1" in dag.operators:
        raise NotYet(
            f"The DAG should fetch the orders only once. Its tasks are {names}.",
            look="Each call of fetch() adds a task. Call it once, and pass `orders` to both tasks.",
        )
    after_fetch = {"fetch"}
    for _ in dag.operators:
        after_fetch |= {second for first, second in dag.edges if first in after_fetch}
    if "count_orders" not in after_fetch:
        raise NotYet(
            "`count_orders` should run after `fetch`, but it does not depend on `fetch`.",
            look="Pass the return value of `fetch` to it, as `report(orders)` does.",
        )
    if "report" not in after_fetch:
        raise NotYet(
            "`report` should still run after `fetch`, but that dependency is missing.",
            look="Keep the line `report(orders)`, and add your call under it.",
        )

    it.stage("`count_orders` counts the orders of any day")
    runs = {day: it.start({"day": day}) for day in ORDERS}
    for day, count in ORDERS.items():
        it.returns(
            it.finish(runs[day])["count_orders"],
            count,
            given=f"for {day}",
            look="`orders` is a list. Return its length: printing it is not enough.",
        )
