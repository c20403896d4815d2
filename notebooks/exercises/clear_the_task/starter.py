"""Pays one of the shop's suppliers each day, and records the payment. This code has no bug."""

import random

import pendulum
from airflow.sdk import Variable, dag, task


@dag(
    schedule="@daily",
    start_date=pendulum.datetime(2022, 12, 1, tz="UTC"),
    end_date=pendulum.datetime(2022, 12, 2, tz="UTC"),
    tags=["lesson-17"],
)
def ex_payments():
    @task
    def pay_supplier(logical_date=None):
        supplier = "hill_farm" if logical_date.day % 2 else "river_dairy"
        account = random.Random(supplier).randint(1000, 9999)  # stands in for the bank's reply
        print(f"Paid {supplier}, whose account number is {account}")
        return supplier

    @task
    def book_payment(supplier):
        account = str(Variable.get(f"ex_account_{supplier}")).strip()
        print(f"Booked the payment to the account {account}")
        return account

    @task
    def send_receipt(account):
        return f"Receipt for the account {account}"

    send_receipt(book_payment(pay_supplier()))


ex_payments()
