from lab.exercises import Checker, NotYet

LATE, ON_TIME = "2022-10-12", "2022-10-11"
DELIVER = "INSERT INTO ex_deliveries VALUES (?, ?)"
KEEP = "Keep `count_bags` as the starter has it."


def check(it: Checker) -> None:
    it.sql("DROP TABLE IF EXISTS ex_deliveries")
    it.sql("CREATE TABLE ex_deliveries (day, bags)")
    it.sql(DELIVER, [ON_TIME, 14])

    it.stage("A delivery that is on time is counted")
    late = it.af.trigger(it.dag_id, {"day": LATE})  # `it.run` would also wait for an `it.start`
    it.returns(it.run({"day": ON_TIME})["count_bags"], 14, given=f"for {ON_TIME}", look=KEEP)

    # The late run began before that whole run, so it has had its chance to go wrong.
    it.stage("A late delivery is waited for")
    late = it.watch(late, until=lambda now: any(task.tries for task in now))
    others = [task for task in late if task.task_id != "count_bags"]
    if late["count_bags"].tries or all(task.state == "success" for task in others):
        raise NotYet(
            f"`count_bags` should wait for the delivery of {LATE}. It started without it.",
            look="Put a sensor before it. The sensor must return False until the table has a row "
            "for this run's own day: the check has added one for another day.",
        )
    it.sql(DELIVER, [LATE, 9])
    it.returns(it.finish(late)["count_bags"], 9, given=f"for {LATE}", look=KEEP)
