"""Asks the warehouse for its stock every morning. This code has no bug."""

import pendulum
from airflow.sdk import Variable, dag, task


@dag(
    schedule="0 6 * * *",
    start_date=pendulum.datetime(2022, 12, 1, tz="UTC"),
    end_date=pendulum.datetime(2022, 12, 6, tz="UTC"),
    tags=["lesson-17"],
)
def ex_warehouse():
    @task
    def count_stock(ds=None):
        if Variable.get("ex_warehouse_down_on", default="") == ds:  # how the lab stages an outage
            raise ConnectionError("The warehouse does not answer")
        return f"Counted the stock of {ds}"

    count_stock()


ex_warehouse()
