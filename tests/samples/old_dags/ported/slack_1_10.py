"""Tell Slack when the nightly load fails."""

from datetime import datetime
from zoneinfo import ZoneInfo

from airflow import DAG
from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
from airflow.providers.standard.operators.python import PythonOperator

SEOUL = ZoneInfo("Asia/Seoul")


def alert(context):
    # 실패한 시각을 서울 시간으로 알린다
    dag_run = context["dag_run"]
    when = (dag_run.logical_date or dag_run.run_after).astimezone(SEOUL)
    text = "{} failed for {:%Y-%m-%d %H:%M %z}".format(context["ti"].task_id, when)
    hook = SlackWebhookHook(slack_webhook_conn_id="slack_old")
    hook.send(text=text)


def count_orders():
    return 12


def load_orders():
    raise ValueError("the warehouse is closed")


default_args = {"start_date": datetime(2020, 1, 1), "on_failure_callback": alert}
dag = DAG("old_slack_1_10", default_args=default_args, schedule=None)

count = PythonOperator(task_id="count", python_callable=count_orders, dag=dag)
load = PythonOperator(task_id="load", python_callable=load_orders, dag=dag)
count >> load
