from lab import Run
from lab.exercises import Checker, NotYet

ASSET, TABLE = "ex_receipts", "ex_receipt_orders"


def check(it: Checker) -> None:
    assets = {asset.name: asset.id for asset in it.af.api.assets.find(it.dag_id)}
    if ASSET not in assets:
        raise NotYet(
            f"`send_new` should have the asset `{ASSET}` in its outlets. It does not.",
            look="Keep the asset's name, and `outlets=[receipts]`.",
        )
    it.af.api.assets.clear_state(assets[ASSET])
    it.sql(f"DROP TABLE IF EXISTS {TABLE}")
    it.sql(f"CREATE TABLE {TABLE} (id)")

    it.stage("The first run sends every order")
    add_orders(it, 3, 5, 8)
    sends(it, [3, 5, 8], "in its first run", look="With no watermark yet, every order is new.")

    it.stage("With no new orders, it sends nothing")
    run = it.run()
    if run["send_new"].state != "skipped" and (again := returned(run)):
        raise NotYet(
            f"With no new orders, `send_new` should send nothing. It returned {again}.",
            look="Save the highest id that was sent, and select only the ids above it.",
        )

    it.stage("No order is lost when the mail server is down")
    add_orders(it, 9, 12)
    it.run({"mail_down": True}, expect="failed")
    sends(
        it,
        [9, 12],
        "after a run that failed to send them",
        look="Move the watermark only after `send_emails`, and keep it when nothing is new.",
    )

    it.stage("It follows a watermark that somebody has edited")
    it.af.api.put(f"/assets/{assets[ASSET]}/state-store/last_id", {"value": 5})
    sends(
        it,
        [8, 9, 12],
        "after the watermark was set to 5",
        look="Read the watermark from the key `last_id` in the asset's state store.",
    )


def add_orders(it: Checker, *ids: int) -> None:
    for order_id in ids:
        it.sql(f"INSERT INTO {TABLE} VALUES (?)", [order_id])


def returned(run: Run) -> object:
    return next((xcom.value for xcom in run.xcoms() if xcom.key == "return_value"), None)


def sends(it: Checker, ids: list[int], given: str, *, look: str) -> None:
    task = it.run()["send_new"]
    if task.state == "success" and sorted(it.returned(task, list), key=str) == sorted(ids, key=str):
        return
    it.returns(task, ids, given=given, look=look)
