"""Counts a day's orders, and alerts Slack on a quiet day. Written for Airflow 1.10."""

from datetime import datetime

from airflow import DAG
from airflow.contrib.hooks.slack_webhook_hook import SlackWebhookHook
from airflow.operators.bash_operator import BashOperator
from airflow.operators.python_operator import PythonOperator
from shop import fetch_orders


def alert(context):
    day = context["execution_date"].strftime("%Y-%m-%d")
    hook = SlackWebhookHook(http_conn_id="ex_port_slack", message=f"Quiet day: {day}")
    hook.execute()


def count_orders(**context):
    orders = fetch_orders(context["ds"])
    if len(orders) < 4:
        raise ValueError("Too few orders")
    context["ti"].xcom_push(key="orders", value=len(orders))


dag = DAG("ex_port_quiet_day", schedule_interval=None, start_date=datetime(2022, 10, 1), tags=["lesson-06"])

count = PythonOperator(
    task_id="count",
    python_callable=count_orders,
    provide_context=True,
    on_failure_callback=alert,
    dag=dag,
)
label = BashOperator(
    task_id="label",
    bash_command="echo {{ ds }}: {{ ti.xcom_pull(key='orders') }} orders",
    xcom_push=True,
    dag=dag,
)

count >> label
