"""How much more the shop took on the run's day than on the day before."""

from datetime import timedelta

from airflow import DAG
from airflow.providers.standard.operators.python import PythonOperator
from shop import fetch_orders


def revenue(day):
    return sum(order["amount"] for order in fetch_orders(day))


def growth(**context):
    today = context["ds"]
    yesterday = str(context["logical_date"].date() - timedelta(days=1))
    return revenue(today) - revenue(yesterday)


with DAG("ex_no_growth", schedule=None):
    PythonOperator(task_id="growth", python_callable=growth)
