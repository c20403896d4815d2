from lab.exercises import Checker, NotYet

BUSY_DAYS = {"2022-10-02": 7, "2022-10-07": 4}
QUIET_DAYS = ("2022-10-05", "2022-10-17")


def check(it: Checker) -> None:
    it.af.connect_slack("ex_port_slack")
    runs = {day: it.start(logical_date=day) for day in (*BUSY_DAYS, *QUIET_DAYS)}

    it.stage("`label` prints the number of orders")
    for day, orders in BUSY_DAYS.items():
        run = it.finish(runs[day])
        seen = it.returned(run["label"], str)
        look = "Print the run's `ds`, and the number that `count` pushed."
        if "None" in seen:
            look = "`xcom_pull` found nothing. On Airflow 3 it must name the task that pushed."
        it.returns(run["label"], f"{day}: {orders} orders", given=f"for {day}", look=look)
        if any(f"Quiet day: {day}" in message for message in it.af.slack.messages(since=run)):
            raise NotYet(
                f"{day} had {orders} orders, but a Slack message calls it a quiet day.",
                look="Send the message only when `count` fails.",
            )

    it.stage("A quiet day sends one Slack message")
    for day in QUIET_DAYS:
        it.one_alert(
            it.finish(runs[day], expect="failed"),
            "count",
            f"Quiet day: {day}",
            look="Keep `alert` as the `on_failure_callback` of `count`, and send the logical date.",
        )
