"""One DAG takes an order, and starts another that ships it."""

from datetime import datetime

from airflow import DAG
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.operators.python import PythonOperator

START = datetime(2020, 1, 1)


def ship_parcel(**kwargs):
    return "shipped " + kwargs["dag_run"].conf["parcel"]


with DAG("old_trigger_1_10", start_date=START, schedule=None) as orders:
    TriggerDagRunOperator(
        task_id="hand_over",
        trigger_dag_id="old_trigger_1_10_target",
        conf={"parcel": "P-17"},
    )

with DAG("old_trigger_1_10_target", start_date=START, schedule=None) as shipping:
    PythonOperator(task_id="ship", python_callable=ship_parcel)
