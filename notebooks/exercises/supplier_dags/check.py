from lab import Run
from lab.exercises import Checker, NotYet

# For each DAG and day: the sales of the supplier's items, in ascending order.
SALES = {
    ("ex_supplier_bakery", "2022-10-10"): [15, 42],
    ("ex_supplier_roastery", "2022-10-10"): [16, 72],
    ("ex_supplier_bakery", "2022-10-17"): [5, 14],
    ("ex_supplier_roastery", "2022-10-17"): [0, 12],
}
TAGS = {"lesson-11", "supplier"}


def check(it: Checker) -> None:
    it.stage("Each supplier has a DAG, with its tasks and tags")
    for dag_id in dict.fromkeys(dag_id for dag_id, _ in SALES):
        check_dag(it, dag_id)

    it.stage("Each DAG adds up its own items")
    started = {(dag_id, day): it.start({"day": day}, dag_id=dag_id) for dag_id, day in SALES}
    for (dag_id, day), sales in SALES.items():
        run = it.finish(started[dag_id, day])
        check_items(it, run, day)
        look = "Give `total` the results of `item_sales`, and return their sum."
        it.returns(run["total"], sum(sales), given=f"in `{dag_id}` for {day}", look=look)


def check_dag(it: Checker, dag_id: str) -> None:
    dag = it.af.dag(dag_id)
    if missing := [f"`{name}`" for name in ("item_sales", "total") if name not in dag.operators]:
        raise NotYet(
            f"`{dag_id}` should have two tasks, but it is missing {' and '.join(missing)}.",
            look="A `@task` function becomes a task only when you call it or call its `.expand()`.",
        )
    if dag.periodic:
        raise NotYet(
            f"`{dag_id}` should have no schedule, but it has {dag.schedule}.",
            look="Remove the argument `schedule`.",
        )
    tags = sorted(tag["name"] for tag in it.af.api.get(f"/dags/{dag_id}")["tags"])
    if not TAGS.issubset(tags):
        raise NotYet(
            f"`{dag_id}` should have the tags {sorted(TAGS)}, but it has {tags or 'none'}.",
            look="`tags` is an argument of the DAG: a list with one string for each tag.",
        )


def check_items(it: Checker, run: Run, day: str) -> None:
    mapped = [task for task in run if task.task_id == "item_sales" and task.map_index >= 0]
    seen = sorted(it.returned(task, int) for task in mapped)
    if seen == SALES[run.dag_id, day]:
        return
    if len(seen) != 2:
        look = "Use `.expand()` on both of the supplier's items, even if an item has no sales."
    elif seen in [sales for (_, when), sales in SALES.items() if when == day]:
        look = (
            "Those are the other supplier's items. A task reads a loop's variable only when it "
            "runs, after the loop has ended. Create each DAG inside a function, and call that "
            "function in the loop."
        )
    else:
        look = "Add up the `amount` of that item's orders, on the day in `params`."
    raise NotYet(
        f"In `{run.dag_id}`, the instances of `item_sales` should return "
        f"{SALES[run.dag_id, day]} for {day}. "
        + (f"They returned {seen}." if mapped else "It has no mapped instances."),
        look=look,
    )
