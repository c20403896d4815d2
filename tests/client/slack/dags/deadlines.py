from datetime import timedelta

from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
from airflow.providers.slack.notifications.slack_webhook import SlackWebhookNotifier
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, AsyncCallback, DeadlineAlert, DeadlineReference, SyncCallback


def post(conn_id):
    SlackWebhookHook(slack_webhook_conn_id=conn_id).send(text=f"late, through {conn_id}")


def notifier(text):
    message = {"slack_webhook_conn_id": "slack_connection", "text": text}
    return AsyncCallback(SlackWebhookNotifier, kwargs=message)


CALLBACKS = {
    "deadline_plain": [notifier("{{ dag_run.dag_run_id }} {{ deadline.id }}")],
    "deadline_context": [notifier("{{ ti.task_id }}"), notifier("late [{{ ds }}{{ run_id }}]")],
    "deadline_sync": [
        SyncCallback(post, kwargs={"conn_id": conn_id})
        for conn_id in ("slack_connection", "slack_from_env", "no_such_connection")
    ],
}
for dag_id, callbacks in CALLBACKS.items():
    alerts = [
        DeadlineAlert(DeadlineReference.DAGRUN_LOGICAL_DATE, timedelta(hours=1), callback)
        for callback in callbacks
    ]
    with DAG(dag_id, deadline=alerts):
        EmptyOperator(task_id="nothing")

late = DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, timedelta(hours=1), notifier("late"))
with DAG("deadline_early", deadline=late, params={"code": 0}):
    BashOperator(task_id="end", bash_command="exit {{ params.code }}")
