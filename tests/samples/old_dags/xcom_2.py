"""Work out the tax on an order in a reusable part of the DAG."""

from datetime import datetime

from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow.operators.subdag import SubDagOperator

START = datetime(2022, 1, 1)


def add_tax(ti):
    price = ti.xcom_pull(dag_id="old_xcom_2", task_ids="price")
    return price + price // 10


def print_receipt(ti):
    return "total {}".format(ti.xcom_pull(dag_id="old_xcom_2.tax", task_ids="add"))


def tax_steps():
    with DAG("old_xcom_2.tax", start_date=START, schedule_interval=None) as steps:
        PythonOperator(task_id="add", python_callable=add_tax)
    return steps


with DAG("old_xcom_2", start_date=START, schedule_interval=None):
    price = PythonOperator(task_id="price", python_callable=lambda: 200)
    tax = SubDagOperator(task_id="tax", subdag=tax_steps())
    receipt = PythonOperator(task_id="receipt", python_callable=print_receipt)
    price >> tax >> receipt
