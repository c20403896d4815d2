from lab import Run
from lab.exercises import Checker, NotYet

REPORT, CHANNEL = "ex_daily_report", "web-alerts"


def check(it: Checker) -> None:
    it.af.connect_slack("ex_web_alerts", channel=CHANNEL)
    it.af.dag(REPORT).unpause()
    it.af.skip_retry_delays()

    it.stage("A good day sends no alert")
    run = it.run(logical_date="2022-12-10")
    if not (reports := it.children(run)):
        raise NotYet(
            f"`{it.dag_id}` should trigger `{REPORT}`. It did not.",
            look="Keep the trigger task downstream of `load`.",
        )
    it.finish(reports[0])
    if sent := alerts(it, run):
        raise NotYet(
            f"A day on which nothing fails should send no alert. This arrived: {sent[0]}",
            look="Send alerts only from an `on_failure_callback`.",
        )

    it.stage("A failed report sends one alert, with its day")
    for day in ("2022-12-11", "2022-12-17"):
        one_alert(
            it,
            day,
            failing=(REPORT, "send"),
            look="The parent's callback is not called, because no task of the parent fails. "
            "Give the report DAG a callback, or make the parent wait for the report.",
        )

    it.stage("A failed load still sends one alert")
    one_alert(it, "2022-12-13", failing=(it.dag_id, "load"), look="Keep the parent's callback.")


def one_alert(it: Checker, day: str, *, failing: tuple[str, str], look: str) -> None:
    with it.af.stub(*failing, raises=ConnectionError("The database is not answering")):
        sent = alerts(it, it.run(logical_date=day, expect=None))
    should = f"When `{failing[1]}` fails for {day}, #{CHANNEL} should get one alert"
    if len(sent) > 1:
        look = "Alert in one place only: in the report DAG, or in a parent that waits for it."
    if len(sent) != 1:
        raise NotYet(f"{should}. It got {len(sent)}.", look=look)
    if day not in sent[0]:
        raise NotYet(
            f"{should} that contains that day. This arrived: {sent[0]}",
            look="The report's run is not dated with the day that it reports on. "
            "Take the day from its params or its conf.",
        )


def alerts(it: Checker, run: Run) -> list:
    """The alerts since `run` began, once it and its report have ended."""
    for ended in (run, *(it.finish(child, expect=None) for child in it.children(run))):
        ended.explain()  # which waits for a DAG's own callback
    return [message for message in it.af.slack.messages(since=run) if message.channel == CHANNEL]
