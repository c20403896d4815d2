"""Works out the tax on each day's sales, and reports it."""

from typing import Any

import pendulum
from airflow.sdk import Variable, dag, task
from shop import fetch_orders


@dag(
    schedule="@daily",
    start_date=pendulum.datetime(2022, 12, 1, tz="UTC"),
    end_date=pendulum.datetime(2022, 12, 31, tz="UTC"),
    tags=["lesson-17"],
)
def sales_tax() -> None:
    @task
    def sum_sales(day: str) -> int:
        return sum(order["amount"] for order in fetch_orders(day))

    @task
    def compute_tax(sales: Any) -> float:
        return round(int(sales) * float(Variable.get("sales_tax_rate")), 2)

    @task
    def report_tax(tax: Any) -> None:
        print(f"The tax is ${tax}")

    report_tax(compute_tax(sum_sales("{{ ds }}")))


sales_tax()
