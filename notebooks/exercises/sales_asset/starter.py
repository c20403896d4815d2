from airflow.sdk import DAG, task
from shop import fetch_orders

with DAG("ex_sales_load", schedule=None, params={"day": "2022-10-02"}, tags=["lesson-05"]):

    @task
    def load(params):
        total = sum(order["amount"] for order in fetch_orders(params["day"]))
        print("Loaded", total)

    load()

with DAG("ex_sales_news", schedule=None, tags=["lesson-05"]):
    pass  # To do: add the task `announce`.
