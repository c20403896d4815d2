from airflow.sdk import DAG, Asset, task
from shop import database

receipts = Asset("ex_receipts")


def send_emails(ids, params):
    """Stands for the mail server. Do not change it."""
    if params["mail_down"]:
        raise ConnectionError("The mail server does not answer")
    print("Sent the receipts for", ids)


with DAG("ex_receipts_mail", params={"mail_down": False}, max_active_runs=1, tags=["lesson-16"]):

    @task(outlets=[receipts])
    def send_new(params, asset_state_store):
        state = asset_state_store[receipts]
        last_id = state.get("last_id", default=0)
        with database() as db:
            db.execute("CREATE TABLE IF NOT EXISTS ex_receipt_orders (id)")
            rows = db.execute("SELECT id FROM ex_receipt_orders WHERE id > ?", [last_id])
            ids = sorted(order_id for (order_id,) in rows)
        send_emails(ids, params)
        state.set("last_id", max(ids, default=last_id))
        return ids

    send_new()
