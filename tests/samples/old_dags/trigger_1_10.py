"""One DAG takes an order, and starts another that ships it."""

from datetime import datetime

from airflow import DAG
from airflow.operators.dagrun_operator import TriggerDagRunOperator
from airflow.operators.python_operator import PythonOperator

START = datetime(2020, 1, 1)


def fill_order(context, order):
    order.payload = {"parcel": "P-17"}
    return order


def ship_parcel(**kwargs):
    return "shipped " + kwargs["dag_run"].conf["parcel"]


with DAG("old_trigger_1_10", start_date=START, schedule_interval=None) as orders:
    TriggerDagRunOperator(
        task_id="hand_over",
        trigger_dag_id="old_trigger_1_10_target",
        python_callable=fill_order,
    )

with DAG("old_trigger_1_10_target", start_date=START, schedule_interval=None) as shipping:
    PythonOperator(task_id="ship", python_callable=ship_parcel, provide_context=True)
