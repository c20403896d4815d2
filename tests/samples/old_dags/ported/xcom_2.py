"""Work out the tax on an order in a reusable part of the DAG."""

from datetime import datetime

from airflow import DAG
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import TaskGroup

START = datetime(2022, 1, 1)


def add_tax(ti):
    price = ti.xcom_pull(task_ids="price")
    return price + price // 10


def print_receipt(ti):
    return "total {}".format(ti.xcom_pull(task_ids="tax.add"))


def tax_steps():
    with TaskGroup("tax") as steps:
        PythonOperator(task_id="add", python_callable=add_tax)
    return steps


with DAG("old_xcom_2", start_date=START, schedule=None):
    price = PythonOperator(task_id="price", python_callable=lambda: 200)
    tax = tax_steps()
    receipt = PythonOperator(task_id="receipt", python_callable=print_receipt)
    price >> tax >> receipt
