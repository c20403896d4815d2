"""Tell Slack when the nightly load fails."""

from datetime import datetime

import pytz
from airflow import DAG
from airflow.contrib.hooks.slack_webhook_hook import SlackWebhookHook
from airflow.hooks.base_hook import BaseHook
from airflow.operators.python_operator import PythonOperator

SEOUL = pytz.timezone("Asia/Seoul")


def alert(context):
    # 실패한 시각을 서울 시간으로 알린다
    when = context.get("execution_date").replace(tzinfo=SEOUL)
    text = "{} failed for {:%Y-%m-%d %H:%M %z}".format(context["ti"].task_id, when)
    hook = SlackWebhookHook(
        http_conn_id="slack_old",
        webhook_token=BaseHook.get_connection("slack_old").password,
        message=text,
        channel="#orders",
    )
    hook.execute()


def count_orders():
    return 12


def load_orders():
    raise ValueError("the warehouse is closed")


default_args = {"start_date": datetime(2020, 1, 1), "on_failure_callback": alert}
dag = DAG("old_slack_1_10", default_args=default_args, schedule_interval=None)

count = PythonOperator(task_id="count", python_callable=count_orders, dag=dag)
load = PythonOperator(task_id="load", python_callable=load_orders, dag=dag)
count >> load
