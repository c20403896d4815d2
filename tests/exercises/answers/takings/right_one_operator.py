from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG
from shop import fetch_orders


def takings(params):
    total = 0
    for order in fetch_orders(params["day"]):
        total += order["amount"]
    return total


with DAG("ex_takings", params={"day": "2022-10-02"}):
    PythonOperator(task_id="add_up", python_callable=takings)
