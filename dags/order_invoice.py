"""Makes the invoice for one order. It has no schedule: the website starts a run for each order."""

from typing import Any

from airflow.sdk import Param, dag, task
from shop import PRICES


@dag(
    params={"item": Param("coffee", type="string"), "units": Param(1, type="integer", minimum=1)},
    tags=["lesson-17"],
)
def order_invoice() -> None:
    @task
    def make_invoice(params: Any = None) -> int:
        return int(PRICES[params["item"]] * params["units"])

    make_invoice()


order_invoice()
