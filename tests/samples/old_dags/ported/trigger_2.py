"""One DAG counts orders, and waits for another that reports the count."""

from datetime import datetime

from airflow import DAG
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator

START = datetime(2022, 1, 1)


def write_report(**context):
    orders = context["ti"].xcom_pull(
        dag_id="old_trigger_2", task_ids="count", run_id=context["dag_run"].conf["run_id"]
    )
    return f"{orders} orders on {context['ds']}"


with DAG("old_trigger_2", start_date=START, schedule=None):
    count = PythonOperator(task_id="count", python_callable=lambda: 12)
    hand_over = TriggerDagRunOperator(
        task_id="hand_over",
        trigger_dag_id="old_trigger_2_target",
        logical_date="{{ logical_date }}",
        conf={"run_id": "{{ run_id }}"},
        wait_for_completion=True,
        poke_interval=1,
    )
    count >> hand_over

with DAG("old_trigger_2_target", start_date=START, schedule=None):
    PythonOperator(task_id="report", python_callable=write_report)
