"""How a task gets a value: from another task, or from a connection."""

from tools.pictures.kit import Box, Picture, down_then_across


def xcom_database() -> Picture:
    p = Picture("An XCom goes through the database, never straight from task to task", 330)
    pusher = p.card(Box(24, 64, 180, 80), "**`push_info`**", "returns\n`'fresh coffee'`")
    puller = p.card(Box(556, 64, 180, 80), "**`pull_info_1`**", "gets\n`'fresh coffee'`")
    api = _api_server(p, pusher, puller, "push", "pull")
    _xcom_table(p, api, 204, "xcom_tutorial", "push_info", '"fresh coffee"')
    for number, box in enumerate([pusher, puller], 1):
        p.step(box, number)
    return p


def xcom_backend() -> Picture:
    p = Picture("With an XCom backend, the database holds only a reference", 460)
    storage = p.card(
        Box(270, 60, 220, 72),
        "**Object storage**",
        "a bucket, or a shared folder,\nholds the large value",
        "orange",
    )
    pusher = p.card(Box(24, 176, 180, 72), "**`send_text`**", "returns a large value")
    puller = p.card(Box(556, 176, 180, 72), "**`receive`**", "gets the whole value")
    p.arrow(*down_then_across(pusher.top(), storage.left()), colour="orange")
    p.arrow(storage.right(), (646, 96), puller.top(), colour="orange")
    p.text((188, 82), "**1.** writes the value", "orange")
    p.text((572, 82), "**4.** reads the value", "orange")
    api = _api_server(p, pusher, puller, "**2.** pushes\nthe URL", "**3.** pulls\nthe URL")
    _xcom_table(p, api, 308, "shop_export", "send_text", '"file:///shared…"')
    p.note(
        "The tasks' code stays the same. "
        "A value below the size threshold still goes into the database."
    )
    return p


def _api_server(p: Picture, pusher: Box, puller: Box, push: str, pull: str) -> Box:
    api = p.card(Box(310, pusher.centre[1] - 24, 140, 48), "**API server**", tone="blue")
    p.chain(pusher, api, puller)
    for x, words in ((257, push), (503, pull)):
        p.text((x, api.centre[1] - 14 - 9 * words.count("\n")), words, "quiet")
    return api


def _xcom_table(p: Picture, api: Box, y: float, dag_id: str, task_id: str, value: str) -> None:
    database = p.frame(Box(24, y, 712, 102), "**Metadata database**")
    p.arrow(api.bottom(-20), database.top(-20))
    p.text((350, y - 36), "stores", "quiet", anchor="end")
    p.arrow(database.top(20), api.bottom(20))
    p.text((410, y - 36), "looks up", "quiet", anchor="start")
    p.rect(Box(38, y + 60, 684, 30), "page", "edge", radius=4)
    p.rect(Box(566, y + 60, 156, 30), "blue-tint", "blue", radius=4, weight=1.5)
    row = {
        "DAG": dag_id,
        "run": "manual__…",
        "task": task_id,
        "key": "return_value",
        "value": value,
    }
    for x, (heading, cell) in zip((50, 194, 314, 436, 578), row.items(), strict=True):
        p.text((x, y + 48), heading, "quiet", anchor="start")
        p.text((x, y + 75), f"`{cell}`", anchor="start")


def connection_lookup() -> Picture:
    p = Picture("Where Airflow looks for the connection `supplier`, in order", 450)
    places = [
        ("**Secrets backend**", "such as Vault, if one is configured"),
        ("**Environment variable**", "`AIRFLOW_CONN_SUPPLIER`"),
        ("**Metadata database**", "through the API server"),
    ]
    found = p.card(
        Box(550, 64, 186, 242),
        "**The task gets it**",
        "The first match wins,\nand hides any other\nwith the same id.",
    )
    for row, (name, detail) in enumerate(places):
        box = p.card(Box(184, 64 + row * 92, 280, 58), name, detail, "blue")
        p.step(box, row + 1)
        x, y = box.bottom()
        p.arrow((x, y), (x, y + 34))
        p.text((x + 12, y + 16), "not found", "quiet", anchor="start")
        p.arrow(box.right(), (found.x, box.centre[1]))
        p.text((505, box.centre[1] - 13), "found", "quiet")
    task = p.card(Box(24, 64, 116, 58), "**A task**", "needs it")
    p.arrow(task.right(), (184, task.centre[1]))
    p.state(Box(184, 340, 280, 58), "failed", "**The task fails**", "`AirflowNotFoundException`")
    p.note(
        "In the UI, **Admin → Connections** lists only the connections in the metadata database."
    )
    return p
