"""What only a scheduler shows. These are added to the sample repository's own DAGs."""

import os
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from airflow.providers.slack.notifications.slack_webhook import send_slack_webhook_notification
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.time_delta import WaitSensor
from airflow.sdk import DAG, Asset, Variable, task
from include.chatter import Chatter

LEFT, RIGHT = Asset("left"), Asset("right")
START = datetime(2020, 1, 1, tzinfo=UTC)


def alert(text):
    return send_slack_webhook_notification(slack_webhook_conn_id="slack_connection", text=text)


@task
def note(ds=None):
    return ds


with DAG("daily", schedule="@daily", start_date=START, catchup=True, max_active_runs=1):
    note()

with DAG("parent"):
    TriggerDagRunOperator(task_id="start", trigger_dag_id="daily")

for asset in (LEFT, RIGHT):
    with DAG(f"make_{asset.name}"):
        note.override(outlets=[asset])()

with DAG("needs_both", schedule=LEFT & RIGHT):
    note()

with DAG("flaky", on_failure_callback=alert("the run failed")):

    @task(retries=1, retry_delay=timedelta(0))
    def load():
        Variable.set("set_by_task", "yes")
        raise ValueError("the warehouse is closed")

    load()

with DAG("endless", on_failure_callback=alert("late news")):

    @task(on_failure_callback=alert("late news"), pool="warehouse")
    def sleep(params=None):
        Path(params["pid_file"]).write_text(str(os.getpid()))
        time.sleep(600)

    sleep()
    WaitSensor(task_id="defer", time_to_wait=timedelta(hours=1), deferrable=True)

with DAG("by_region"):
    note.override(task_id=Variable.get("region"))()

with DAG("chatty"):
    Chatter(task_id="chat")
