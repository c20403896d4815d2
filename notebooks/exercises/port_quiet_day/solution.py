"""Counts a day's orders, and alerts Slack on a quiet day."""

from datetime import datetime

from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG
from shop import fetch_orders


def alert(context):
    day = context["logical_date"].strftime("%Y-%m-%d")
    hook = SlackWebhookHook(slack_webhook_conn_id="ex_port_slack")
    hook.send(text=f"Quiet day: {day}")


def count_orders(**context):
    orders = fetch_orders(context["ds"])
    if len(orders) < 4:
        raise ValueError("Too few orders")
    context["ti"].xcom_push(key="orders", value=len(orders))


with DAG("ex_port_quiet_day", schedule=None, start_date=datetime(2022, 10, 1), tags=["lesson-06"]):
    count = PythonOperator(task_id="count", python_callable=count_orders, on_failure_callback=alert)
    label = BashOperator(
        task_id="label",
        bash_command="echo {{ ds }}: {{ ti.xcom_pull(task_ids='count', key='orders') }} orders",
    )

    count >> label
