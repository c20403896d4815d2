from lab.exercises import Checker, NotYet

POOL = "ex_supplier"


def check(it: Checker) -> None:
    it.af.set_pool(POOL, 1)
    kitchen, bar = (it.finish(run) for run in (it.start(), it.start(dag_id="ex_bar")))

    it.stage("The calls share the pool")
    for call in (kitchen["order_flour"], bar["order_beans"]):
        if (call.state, call.pool) != ("success", POOL):
            raise NotYet(
                f"`{call.name}` should run in the pool `{POOL}`. "
                f"It ended as {call.state} in `{call.pool}`.",
                look=(
                    "Only a pool limits tasks across DAGs. Set `pool` on each task that calls "
                    "the supplier."
                ),
            )

    it.stage("Other work does not wait for the supplier")
    it.last_url = kitchen.url
    if kitchen["heat_oven"].pool == POOL or ("order_flour", "heat_oven") in kitchen.edges:
        raise NotYet(
            "`heat_oven` should run even when the supplier is closed, but it would have to wait.",
            look="Put only the tasks that call the supplier in the pool, and add no dependency.",
        )
