from lab.exercises import Checker

BUSY_DAYS = {"2022-10-02": 7, "2022-10-04": 5}
QUIET_DAY = "2022-10-05"


def check(it: Checker) -> None:
    it.af.connect_slack("ex_port_slack")

    it.stage("A busy day gets its label")
    for day, orders in BUSY_DAYS.items():
        seen = it.run(logical_date=day)["label"].xcom()
        look = "Print the run's own date, and the number that `count` pushed."
        if "None" in str(seen):
            look = "The pull found nothing. On Airflow 3 it must name the task that pushed."
        it.equal(seen, f"{day}: {orders} orders", what=f"the label of {day}", look=look)

    it.stage("A quiet day reaches Slack")
    run = it.run(logical_date=QUIET_DAY, expect="failed")
    words = f"Quiet day: {QUIET_DAY}"
    look = "Keep `alert` as the on_failure_callback of `count`, and send the run's own date, once."
    if "Failed to run task callback" in (log := run["count"].log()):
        look = f"The callback ran, and raised an error.\n{log}"
    alerts = sum(words in message for message in it.af.slack.messages(since=run))
    it.equal(alerts, 1, what=f"the number of messages that say {words!r}", look=look)
