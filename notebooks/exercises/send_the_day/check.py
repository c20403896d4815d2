from lab.exercises import Checker

CHILD = "ex_count_till"
SALES = {"2022-10-03": 66, "2022-10-04": 158}


def check(it: Checker) -> None:
    it.af.dag(CHILD).unpause()
    runs = {day: it.start({"day": day}) for day in SALES}
    for day, total in SALES.items():
        children = it.children(it.finish(runs[day]))
        it.equal(
            [child.dag_id for child in children],
            [CHILD],
            what="the list of DAGs that the parent triggers",
            look=f'Keep one TriggerDagRunOperator, with trigger_dag_id="{CHILD}".',
        )
        child = it.finish(children[0])
        sent = f"The child's conf was {child.conf_text}."
        if child.conf.get("day") == day:
            look = f"{sent} That conf is right, so undo your changes to `count`."
        elif day in child.conf.values():
            look = f"{sent} It has the day, so compare its key with the key that `count` reads."
        elif "params" in child.conf_text:
            look = f"{sent} Airflow renders only the part between double braces."
        else:
            look = f"{sent} Send the day that this run of the parent was given."
        it.returns(child["count"], total, given=f"for {day}", look=look)
