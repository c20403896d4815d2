import pendulum
from airflow.sdk import DAG, Asset, CronPartitionTimetable, task
from shop import fetch_orders

cash = Asset("ex_cash")
card = Asset("ex_card")
START = pendulum.datetime(2022, 10, 1, tz="UTC")
END = pendulum.datetime(2022, 11, 1, tz="UTC")
cash_days = CronPartitionTimetable("0 0 * * *", timezone="UTC", key_format="%Y-%m-%d")
card_days = CronPartitionTimetable("0 0 * * *", timezone="UTC")

with DAG(
    "ex_day_payments",
    schedule=cash & card,
    tags=["lesson-16"],
):

    @task
    def add_up(ds, triggering_asset_events):
        total = sum(triggering_asset_events[asset][-1].extra["total"] for asset in (cash, card))
        return f"{ds}: {total}"

    add_up()


def amounts(key):
    """The amounts of a day's orders. Customers pay cash for orders under 10."""
    return [order["amount"] for order in fetch_orders(key[:10])]


with DAG("ex_cash_upload", schedule=cash_days, start_date=START, end_date=END, tags=["lesson-16"]):

    @task(outlets=[cash])
    def upload_cash(partition_key, outlet_events):
        outlet_events[cash].extra = {"total": sum(n for n in amounts(partition_key) if n < 10)}

    upload_cash()

with DAG("ex_card_upload", schedule=card_days, start_date=START, end_date=END, tags=["lesson-16"]):

    @task(outlets=[card])
    def upload_card(partition_key, outlet_events):
        outlet_events[card].extra = {"total": sum(n for n in amounts(partition_key) if n >= 10)}

    upload_card()
