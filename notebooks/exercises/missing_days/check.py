from lab.exercises import Checker, NotYet

ORDERS = {"2022-10-10": 6, "2022-10-11": 5, "2022-10-12": 4, "2022-10-13": 7, "2022-10-14": 6}


def check(it: Checker) -> None:
    if not it.dag.catchup:
        raise NotYet(
            "Airflow should create a run for each missed evening, but catchup is off.",
            look="`catchup` is an argument of the DAG. Airflow passes `default_args` only to "
            "the tasks, which ignore `catchup`.",
        )
    runs = it.catch_up()
    it.equal(
        [f"{run.logical_date:%Y-%m-%d %H:%M} UTC" for run in runs],
        [f"{day} 22:00 UTC" for day in ORDERS],
        what="the list of runs that unpausing starts",
        look="Only scheduled times from `start_date` to `end_date` get a run. An `end_date` "
        "without a time of day means 00:00, which leaves out that day's 22:00 run.",
    )
    for run, (day, orders) in zip(runs, ORDERS.items(), strict=True):
        it.returns(
            it.finish(run)["count_orders"],
            orders,
            given=f"for {day}",
            look="Each run must count the orders of its own logical date, which is in `ds`.",
        )
