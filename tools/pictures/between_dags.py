"""How one DAG starts another: by a trigger, or through assets."""

from tools.pictures.kit import Box, Picture, across_then_down


def trigger_wait_asset() -> Picture:
    p = Picture("Three ways for one DAG to start another", 462)
    ways = [
        (
            "Trigger",
            "`TriggerDagRunOperator`",
            "parent",
            "child",
            "The parent does not wait.\nIf the child fails,\nthe parent still succeeds.",
        ),
        (
            "Trigger and wait",
            "`wait_for_completion=True`",
            "parent",
            "child",
            "The parent waits.\nIf the child fails,\nthe parent fails too.",
        ),
        (
            "Asset",
            "`schedule=[clean_orders]`",
            "producer",
            "consumer",
            "The producer does not wait,\nand names no other DAG.\nAny DAG can be a consumer.",
        ),
    ]
    lefts = [24, 266, 508]
    for x, (name, code, first, second, outcome) in zip(lefts, ways, strict=True):
        p.frame(Box(x, 54, 228, 384), f"**{name}**")
        p.text((x + 14, 95), code, "quiet", anchor="start")
        p.text((x + 56, 128), f"**{first}**", "blue")
        p.text((x + 172, 128), f"**{second}**", "orange")
        p.line((x, 358), (x + 228, 358), colour="edge", weight=1)
        p.text((x + 14, 398), outcome, anchor="start")

    def task(x: float, y: float, name: str, height: float = 30, detail: str = "") -> Box:
        return p.card(Box(x + 14, y, 84, height), f"`{name}`", detail, "blue")

    def fit(x: float) -> Box:
        return p.card(Box(x + 130, 234, 84, 50), "`fit`", tone="orange")

    for x, waits in zip(lefts, (False, True), strict=False):
        prepare, child = task(x, 142, "prepare"), fit(x)
        train = task(x, 194, "train", 100, "waits") if waits else task(x, 194, "train")
        publish = task(x, train.bottom()[1] + 22, "publish")
        p.arrow(prepare.bottom(), train.top())
        p.arrow(train.bottom(), publish.top())
        p.arrow(*across_then_down((x + 98, 209), child.top()), dashed=True)
        p.text((x + 138, 197), "`conf`", "quiet")
        if waits:
            p.arrow(child.left(14), (x + 98, 273), dashed=True)
            p.text((x + 172, 298), "its state", "quiet")

    x = lefts[2]
    prepare, consumer = task(x, 142, "prepare"), fit(x)
    event = p.card(Box(x + 14, 194, 100, 30), "asset event")
    p.arrow(prepare.bottom(), event.top(-8), dashed=True)
    p.arrow(*across_then_down(event.right(), consumer.top()), dashed=True)
    p.text((x + 148, 197), "`extra`", "quiet")
    return p
