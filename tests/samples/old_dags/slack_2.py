"""Post the day's order count, and raise the alarm when the audit fails."""

from datetime import datetime

from airflow.decorators import dag, task
from airflow.models.dag import DagContext
from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook as Webhook
from airflow.providers.slack.operators.slack_webhook import SlackWebhookOperator


def alert(details: DagContext):
    day = details["dag_run"].execution_date.date()
    Webhook(http_conn_id="slack_old").send_text(f"audit failed for {day}")


@dag(dag_id="old_slack_2", start_date=datetime(2022, 1, 1), schedule_interval=None)
def orders():
    @task
    def count():
        return 12

    @task(on_failure_callback=alert)
    def audit():
        raise ValueError("one order is missing")

    announce = SlackWebhookOperator(
        task_id="announce",
        http_conn_id="slack_old",
        message="{{ ti.xcom_pull(task_ids='count') }} orders on {{ execution_date | ds }}",
    )
    count() >> announce >> audit()


orders()
