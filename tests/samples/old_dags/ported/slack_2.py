"""Post the day's order count, and raise the alarm when the audit fails."""

from datetime import datetime

from airflow.sdk import dag, task
from airflow.sdk import Context
from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook as Webhook
from airflow.providers.slack.operators.slack_webhook import SlackWebhookOperator


def alert(details: Context):
    dag_run = details["dag_run"]
    day = (dag_run.logical_date or dag_run.run_after).date()
    Webhook(slack_webhook_conn_id="slack_old").send_text(f"audit failed for {day}")


@dag(dag_id="old_slack_2", start_date=datetime(2022, 1, 1), schedule=None)
def orders():
    @task
    def count():
        return 12

    @task(on_failure_callback=alert)
    def audit():
        raise ValueError("one order is missing")

    announce = SlackWebhookOperator(
        task_id="announce",
        slack_webhook_conn_id="slack_old",
        message="{{ ti.xcom_pull(task_ids='count') }} orders on {{ logical_date | ds }}",
    )
    count() >> announce >> audit()


orders()
