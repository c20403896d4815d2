"""Callbacks, and the way from a failure to Slack."""

from tools.pictures.kit import NORMAL, Box, Picture

# For a task with `retries=2`: the state after each try with its callback, and then the DAG run's.
TRIES = {
    "Every try fails": [
        ("up_for_retry", "on_retry_callback"),
        ("up_for_retry", "on_retry_callback"),
        ("failed", "on_failure_callback"),
    ],
    "The second try succeeds": [
        ("up_for_retry", "on_retry_callback"),
        ("success", "on_success_callback"),
    ],
}


def failure_to_slack() -> Picture:
    p = Picture("From a failed task to a message in Slack", 340)
    p.frame(Box(24, 54, 430, 262), "**Airflow**")
    p.frame(Box(522, 54, 214, 262), "**Slack**")
    task = p.state(Box(42, 100, 122, 72), "failed", "**A task fails**", "`failed_job`")
    callback = p.card(
        Box(234, 100, 204, 72), "**Callback**", "`on_failure_callback`\nwrites the message", "blue"
    )
    connection = p.card(
        Box(234, 228, 204, 72), "**Connection**", "`slack_kitchen`\nholds the webhook's URL", "blue"
    )
    webhook = p.card(
        Box(540, 100, 180, 72), "**Incoming webhook**", "a secret URL\nfor one channel", "orange"
    )
    channel = p.card(
        Box(540, 228, 180, 72),
        "**Channel #kitchen**",
        "`failed_job` failed in\n`shop_first_alert`",
        "orange",
    )
    p.chain(task, callback, webhook)
    p.text((198, 123), "context", "quiet")
    p.text((488, 114), "HTTP\nPOST", "quiet")
    p.arrow(connection.top(), callback.bottom())
    p.text((326, 200), "a hook reads the URL", "quiet", anchor="end")
    p.arrow(webhook.bottom(), channel.top())
    for number, box in enumerate([task, callback, connection, webhook, channel], 1):
        p.step(box, number)
    return p


def callbacks() -> Picture:
    p = Picture("Which callback is called when, for a task with `retries=2`", 456)
    for x, width, owner, process in (
        (24, 526, "The task's callbacks", "run in the task's process"),
        (560, 176, "The DAG's callbacks", "run in the DAG processor"),
    ):
        p.frame(Box(x, 54, width, 358))
        p.text((x + 10, 74), f"**{owner}**", anchor="start", size=NORMAL)
        p.text((x + 10, 93), process, "quiet", anchor="start")
    for row, (story, tries) in enumerate(TRIES.items()):
        y = 148 + row * 150
        for x, width in ((24, 526), (560, 176)):
            p.line((x, y - 38), (x + width, y - 38), colour="edge", weight=1)
        p.text((34, y - 18), f"**{story}**", "quiet", anchor="start")
        steps = [
            (
                f"Try {n + 1} {'succeeds' if state == 'success' else 'fails'}",
                32 + n * 173,
                state,
                callback,
            )
            for n, (state, callback) in enumerate(tries)
        ]
        boxes = []
        for name, x, state, callback in [*steps, ("DAG run", 566, *tries[-1])]:
            box = p.state(Box(x + 14, y, 136, 48), state, f"**{name}**", state)
            called = p.card(Box(x, y + 72, 164, 28), f"`{callback}`", tone="blue")
            p.arrow(box.bottom(), called.top(), colour="blue")
            boxes.append(box)
        p.chain(*boxes)
    p.note("A task that ends as `upstream_failed` never ran, so none of its callbacks is called.")
    return p
