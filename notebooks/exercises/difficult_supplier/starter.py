import time

from airflow.sdk import DAG, get_current_context, task


def ask_supplier():
    """Imitates the supplier: each try gets the next of the `replies`. Do not change this."""
    context = get_current_context()
    replies = context["params"]["replies"]
    reply = replies[min(context["ti"].try_number, len(replies)) - 1]
    if reply == "busy":
        raise ConnectionError("The supplier is busy")
    if reply == "unknown":
        raise ValueError("The supplier does not sell that")
    if reply == "hang":
        time.sleep(10)
        return "too late"
    return reply


with DAG(
    "ex_difficult_supplier", schedule=None, params={"replies": ["busy", 18]}, tags=["lesson-12"]
):

    @task
    def get_price():
        return ask_supplier()

    get_price()
