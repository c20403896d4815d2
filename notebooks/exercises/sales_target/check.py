from lab import Run
from lab.exercises import Checker, NotYet

# A day, its sales and a target. No fixed sales, and no fixed target, give all three results.
CASES = [("2022-10-03", 66, 70), ("2022-10-05", 32, 20), ("2022-10-04", 158, 158)]


def check(it: Checker) -> None:
    started = [it.start({"day": day, "target": target}) for day, _, target in CASES]
    runs = [it.finish(run) for run in started]

    it.stage("There is cake only on a good day")
    for run, (day, sales, target) in zip(runs, CASES, strict=True):
        cake = run["order_cake"]
        if cake.state != ("success" if sales >= target else "skipped"):
            should = "run" if sales >= target else "be skipped"
            look = "Make the decision in an upstream task, from the params `day` and `target`."
            if sales == target:
                look = f"Sales that equal the target are enough. {look}"
            raise NotYet(
                f"`order_cake` should {should} for {day}, with sales of {sales} and a target of "
                f"{target}, but it {'ran' if cake.state == 'success' else f'is {cake.status}'}.",
                look=look,
            )

    it.stage("The shop closes every day")
    for run, (day, _, _) in zip(runs, CASES, strict=True):
        if run["close_shop"].state != "success":
            raise NotYet(
                f"`close_shop` should run for {day}, but it is {run['close_shop'].status}.",
                look="It needs a trigger rule that lets it run when its only upstream task is "
                "skipped, and a short circuit must respect that rule.",
                run=run,
            )
    if "close_shop" not in after(runs[0], "order_cake"):
        raise NotYet(
            "`close_shop` should be downstream of `order_cake`, but that dependency is missing.",
            look="Keep the dependency, and change the trigger rule of `close_shop`.",
        )
    for run in runs:
        began, cake = run["close_shop"].started_at, run["order_cake"]
        if cake.state == "success" and began and cake.ended_at and began < cake.ended_at:
            raise NotYet(
                "`close_shop` should start after `order_cake` has finished. It did not wait.",
                look="With the trigger rule `always`, a task waits for nothing. Choose a rule "
                "that waits for all upstream tasks to finish.",
            )


def after(run: Run, task_id: str) -> set[str]:
    following = {second for first, second in run.edges if first == task_id}
    return following.union(*(after(run, each) for each in following))
