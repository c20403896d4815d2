"""How one DAG starts another: by a trigger, or through assets."""

from tools.pictures.kit import NORMAL, Box, Picture, across_then_down, down_then_across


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
        return p.card(Box(x + 130, 234, 84, 34), "`fit`", tone="orange")

    for x, waits in zip(lefts, (False, True), strict=False):
        prepare, child = task(x, 142, "prepare"), fit(x)
        train = task(x, 194, "train", 100, "waits") if waits else task(x, 194, "train")
        publish = task(x, train.bottom()[1] + 22, "publish")
        p.arrow(prepare.bottom(), train.top())
        p.arrow(train.bottom(), publish.top())
        p.arrow(*across_then_down((x + 98, 209), child.top()), dashed=True)
        p.text((x + 138, 197), "`conf`", "quiet")
        if waits:
            p.arrow(*down_then_across(child.bottom(), (x + 98, 285)), dashed=True)
            p.text((x + 142, 298), "its state", "quiet")

    x = lefts[2]
    prepare, consumer = task(x, 142, "prepare"), fit(x)
    event = p.card(Box(x + 14, 194, 100, 30), "asset event")
    p.arrow(prepare.bottom(), event.top(-8), dashed=True)
    p.arrow(*across_then_down(event.right(), consumer.top()), dashed=True)
    p.text((x + 148, 197), "`extra`", "quiet")
    return p


def asset_conditions() -> Picture:
    p = Picture("The same three asset events, under two conditions", 384)
    events = [("sales", 3), ("sales", 4), ("stock", 3)]
    columns = [Box(222 + number * 172, 60, 152, 48) for number in range(len(events))]
    p.text((38, 84), "**Asset events**", anchor="start", size=NORMAL)
    for y, condition, meaning in (
        (160, "sales | stock", "either asset"),
        (264, "sales & stock", "both assets"),
    ):
        p.frame(Box(24, y, 712, 96))
        p.text((38, y + 38), f"**`{condition}`**", anchor="start", size=NORMAL)
        p.text((38, y + 58), meaning, "quiet", anchor="start")
    p.arrow((222, 134), (722, 134))
    p.text((212, 134), "time", "quiet", anchor="end")
    for number, (box, (asset, day)) in enumerate(zip(columns, events, strict=True), 1):
        x = box.centre[0]
        p.card(box, f"**`{asset}`**", f"of October {day}", "orange")
        p.line(box.bottom(), (x, 134), colour="orange")
        p.dot((x, 134), "orange", 5)
        p.card(Box(box.x, 180, 152, 56), f"**DAG run {number}**", "gets this event", "blue")
    first, second = (
        p.card(Box(box.x + 14, 284, 124, 56), "**No run yet**", words, dashed=True)
        for box, words in zip(columns, ["1 event waits", "2 events wait"], strict=False)
    )
    run = p.card(Box(columns[2].x, 284, 152, 56), "**DAG run 1**", "gets all 3 events", "blue")
    p.chain(first, second, run)
    return p


def asset_partitions() -> Picture:
    p = Picture("With partitions, the condition is checked for each key on its own", 394)
    for x, heading in ((142, "The producers' runs"), (384, "Asset events"), (629, "The consumer")):
        p.text((x, 66), f"**{heading}**", "quiet")
    for row, (key, has_stock) in enumerate([("2022-10-03", False), ("2022-10-04", True)]):
        y = 82 + row * 150
        p.frame(Box(24, y, 712, 138), f"**Partition key `{key}`**")
        consumer = Box(536, y + 48, 186, 68)
        if has_stock:
            p.card(consumer, "**One DAG run**", f"`partition_key` is\n`{key}`", "blue")
        else:
            p.card(consumer, "**No run yet**", "This key waits for\n`daily_stock`.", dashed=True)
        for number, asset in enumerate(["daily_sales", "daily_stock"]):
            run, event = (Box(x, y + 42 + number * 46, 208, 34) for x in (38, 280))
            if asset == "daily_stock" and not has_stock:
                p.card(run, "no run yet", dashed=True)
                p.card(event, "no event yet", dashed=True)
                continue
            p.card(run, f"`shop_upload_{asset}`", tone="blue")
            p.card(event, f"`{asset}`, {key}", tone="orange")
            p.chain(run, event)
            p.branch(event.right(), consumer.left())
    return p
