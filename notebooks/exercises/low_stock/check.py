from lab.exercises import Checker, NotYet

COOKS = {"oat milk": "U0MORNING", "rye flour": "U0EVENING"}


def check(it: Checker) -> None:
    it.af.connect_slack("slack_kitchen", channel="kitchen")
    runs = {item: it.start({"item": item, "cook": cook}) for item, cook in COOKS.items()}
    for item, cook in COOKS.items():
        run = it.finish(runs[item])
        message = it.one_alert(
            run, "warn", item, look='Send a message with `params["item"]` in its text.'
        )
        if message.channel != "kitchen":
            raise NotYet(
                f"The message should go to #kitchen. It went to #{message.channel}.",
                look="A webhook posts to one fixed channel, whatever the message asks for. "
                "See which connection `warn` uses.",
            )
        if f"<@{cook}>" not in message and f"<@{cook}|" not in message:
            raise NotYet(
                f"The message should notify {cook}, the cook. This message arrived in {message}",
                look='A mention is `<@`, then the ID in `params["cook"]`, then `>`.',
            )
        it.no_other_messages(run, message, look="Put the item and the mention in one message.")
