from airflow.sdk import DAG, task
from shop import fetch_orders

with DAG("ex_missing_count", schedule=None, params={"day": "2022-10-02"}):

    @task
    def count_orders(params):
        return len(fetch_orders(params["day"]))

    @task
    def report(count):
        return f"{count} orders"

    report(count_orders())
