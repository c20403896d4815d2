"""One DAG counts orders, and waits for another that reports the count."""

from datetime import datetime

from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator

START = datetime(2022, 1, 1)


def write_report(**context):
    orders = context["ti"].xcom_pull(dag_id="old_trigger_2", task_ids="count")
    return f"{orders} orders on {context['ds']}"


with DAG("old_trigger_2", start_date=START, schedule_interval=None):
    count = PythonOperator(task_id="count", python_callable=lambda: 12)
    hand_over = TriggerDagRunOperator(
        task_id="hand_over",
        trigger_dag_id="old_trigger_2_target",
        execution_date="{{ execution_date }}",
        wait_for_completion=True,
        poke_interval=1,
    )
    count >> hand_over

with DAG("old_trigger_2_target", start_date=START, schedule_interval=None):
    PythonOperator(task_id="report", python_callable=write_report)
