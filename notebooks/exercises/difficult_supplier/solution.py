import time
from datetime import timedelta

from airflow.sdk import DAG, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException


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

    @task(retries=2, retry_delay=timedelta(seconds=1), execution_timeout=timedelta(seconds=3))
    def get_price():
        try:
            return ask_supplier()
        except ValueError as error:
            raise AirflowFailException(str(error)) from error

    get_price()
