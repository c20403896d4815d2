from itertools import pairwise

from lab import Dag, Run
from lab.exercises import Checker, NotYet

STEPS = ("heat", "bake", "turn_off")


def check(it: Checker) -> None:
    it.stage("The three steps run in order")
    check_order(it.dag)
    started = {broken: it.start({"broken": broken}) for broken in ("nothing", "bake", "turn_off")}
    run = it.finish(started["nothing"])
    for step in STEPS:
        if run[step].state != "success":
            raise NotYet(
                f"`{step}` should run when nothing is broken. It is {run[step].status}.",
                run=run,
            )

    it.stage("A failed `bake` turns the oven off, and fails the run")
    run = broken_at(it, started["bake"], "bake")
    if run["turn_off"].state != "success":
        raise NotYet(
            f"`turn_off` should run after `bake` has failed. It is {run['turn_off'].status}.",
            look="With the default trigger rule it cannot. Make it a teardown.",
        )
    check_failed(run, "bake")

    it.stage("A failed `turn_off` fails the run")
    check_failed(broken_at(it, started["turn_off"], "turn_off"), "turn_off")


def check_order(dag: Dag) -> None:
    if missing := [f"`{step}`" for step in STEPS if step not in dag.operators]:
        raise NotYet(
            f"The DAG should have three tasks. It lacks {', '.join(missing)}.",
            look="A `@task` function becomes a task only when you call it, inside the DAG.",
        )
    for first, second in pairwise(STEPS):
        if second not in after(dag, first):
            raise NotYet(
                f"`{second}` should be downstream of `{first}`. That dependency is missing.",
                look="Set it with `>>`. Each call of a `@task` function creates a new task, "
                "so keep a task in a variable to use it twice.",
            )


def after(dag: Dag, task_id: str) -> set[str]:
    following = {second for first, second in dag.edges if first == task_id}
    return following.union(*(after(dag, each) for each in following))


def broken_at(it: Checker, started: Run, step: str) -> Run:
    run = it.finish(started, expect=None)
    if run[step].state != "failed":
        raise NotYet(
            f"`{step}` should fail when `broken` names it. It ended as {run[step].status}.",
            look=f'Call `use_oven("{step}", params)` in that task, and do not catch its exception.',
        )
    return run


def check_failed(run: Run, step: str) -> None:
    if run.state != "failed":
        reason = f"The run should fail when `{step}` fails, but it succeeded."
        raise NotYet(reason, run=run, planned=[step])
