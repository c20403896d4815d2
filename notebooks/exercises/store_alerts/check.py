from lab import Run
from lab.exercises import Checker, NotYet


def check(it: Checker) -> None:
    it.af.set_connection("slack_bot", "slack://:xoxb-sample-token@")
    dated = it.start({"store": "airport"}, logical_date="2022-10-02")
    undated = it.start({"store": "old-town"})
    plain = it.start()

    it.stage("The alert goes to the store's channel")
    check_alert(it, dated, "airport")
    it.stage("It works for another store, in a run with no logical date")
    check_alert(it, undated, "old-town")
    it.stage("It works in a run with no conf, which uses the param's default")
    check_alert(it, plain, "station")


def check_alert(it: Checker, started: Run, store: str) -> None:
    run = it.finish(started, expect="failed")
    error = f"No bread for {store}"
    it.failed_with(run, "deliver", error)
    alert = it.one_alert(
        run,
        "deliver",
        error,
        look="Keep the callback in `default_args`, and keep `{{ exception }}` in its `text`.",
    )
    if alert.channel != store:
        raise NotYet(
            f"The alert for the store {store} should go to #{store}. It went to #{alert.channel}.",
            look="Only a bot can choose a channel. Give `SlackNotifier` a `channel` that is a "
            "template, and use the param `store` in it.",
        )
    it.no_other_messages(run, alert, look="Keep the bot's notifier, and remove any other.")
