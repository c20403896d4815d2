from lab import Run, Task
from lab.exercises import Checker, NotYet, TimedOut

LATE, ON_TIME = "2022-10-12", "2022-10-11"
DELIVER = "INSERT INTO ex_deliveries VALUES (?, ?)"
KEEP = "Leave `count_bags` as it was in the starting file."
PYTHON_SENSORS = ("@task.sensor", "PythonSensor")
# Airflow writes these in a task's log: at each poke of those two, and for a sensor of any kind.
POKE = "Poking callable"
WAITED_AS_A_SENSOR = ("Success criteria met", "Pausing task as DEFERRED")
NO_LOOP = (
    "Write a function that checks once and returns True or False, with no loop or `sleep`. "
    "Put `@task.sensor(poke_interval=1)` on it, and Airflow calls it again until it returns True."
)


def check(it: Checker) -> None:
    it.sql("DROP TABLE IF EXISTS ex_deliveries")
    it.sql("CREATE TABLE ex_deliveries (day, bags)")
    it.sql(DELIVER, [ON_TIME, 14])

    it.stage("A delivery that is on time is counted")
    late = it.af.trigger(it.dag_id, {"day": LATE})  # `it.run` would also wait for an `it.start`
    it.returns(it.run({"day": ON_TIME})["count_bags"], 14, given=f"for {ON_TIME}", look=KEEP)

    # The late run began before that whole run, so it has had its chance to go wrong.
    it.stage("`count_bags` waits for a late delivery")
    late = it.watch(late, until=lambda now: any(task.tries for task in now))
    others = [task for task in late if task.task_id != "count_bags"]
    if late["count_bags"].tries or all(task.state == "success" for task in others):
        raise NotYet(
            f"`count_bags` should wait for the delivery of {LATE}, but it did not wait.",
            look="Add an upstream sensor that returns False until the table has a row "
            "for this run's own day. The table already has a row for another day.",
        )
    late = wait_for_second_poke(it, late)
    waiting = [
        task.name for task in late if task.task_id != "count_bags" and task.state != "success"
    ]
    it.sql(DELIVER, [LATE, 9])
    late = it.finish(late)
    it.returns(late["count_bags"], 9, given=f"for {LATE}", look=KEEP)

    it.stage("A sensor does the waiting")
    ran = [task for task in late if task.name in waiting and task.tries]
    if not any(words in task.log() for task in ran for words in WAITED_AS_A_SENSOR):
        names = " and ".join(f"`{task.name}`" for task in ran) or "another task"
        raise NotYet(
            f"A sensor should wait for the delivery, but {names} waited in its own code, "
            "where Airflow cannot apply a sensor's `timeout` or free its worker slot.",
            look=NO_LOOP,
        )


def wait_for_second_poke(it: Checker, run: Run) -> Run:
    """A function with a loop of its own is poked only once, however late the delivery is."""
    try:
        return it.watch(run, until=lambda now: not any(map(is_in_first_poke, now)))
    except TimedOut:
        raise TimedOut(
            "The sensor should return False while the delivery is late, and be poked again a "
            "second later. It was poked only once, so the check stopped the run.",
            look=NO_LOOP,
        ) from None


def is_in_first_poke(task: Task) -> bool:
    if task.operator not in PYTHON_SENSORS:
        return False
    if task.state == "running":
        return task.log().count(POKE) < 2
    return task.state in ("scheduled", "queued")
