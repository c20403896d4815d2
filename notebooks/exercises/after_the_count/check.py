from lab.exercises import Checker, NotYet

COUNT = "ex_night_count"
WAIT = "Add a sensor upstream of `order` that waits for the 22:00 run of the previous day."


def check(it: Checker) -> None:
    broken = it.start({"scanner_works": False}, logical_date="2022-10-11T22:00", dag_id=COUNT)
    it.run(logical_date="2022-10-12T22:00", dag_id=COUNT)
    it.finish(broken, expect="failed")

    it.stage("`order` runs after a successful count")
    run = it.run(logical_date="2022-10-13T06:30")
    if run["order"].state != "success":
        raise NotYet(
            f"After a successful count, `order` should run, but it is {run['order'].status}.",
            look=WAIT,
        )

    it.stage("A failed count fails the morning's run")
    run = it.run(logical_date="2022-10-12T06:30", expect=None)
    if run["order"].tries:
        raise NotYet("After a failed count, `order` should not run, but it ran.", look=WAIT)
    if run.state != "failed":
        raise NotYet(
            "After a failed count, the morning's run should fail, but it succeeded.",
            look="A skipped sensor does not fail the run, and sends no alert. Remove `soft_fail` "
            "and `skipped_states`.",
        )
    if any("Sensor has timed out" in task.log() for task in run if task.tries):
        raise NotYet(
            "After a failed count, the sensor should fail at once, but it waited for its timeout.",
            look="Use `failed_states` to tell the sensor which states of `count` mean failure.",
        )
