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
    def send_new(params):
        with database() as db:
            db.execute("CREATE TABLE IF NOT EXISTS ex_receipt_orders (id)")
            rows = db.execute("SELECT id FROM ex_receipt_orders")
            ids = sorted(order_id for (order_id,) in rows)
        send_emails(ids, params)
        return ids

    send_new()
