from functools import partial

from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG, task
from slack_alerts import notify_failure

default_args = {"on_failure_callback": partial(notify_failure, conn_id="ex_web_alerts")}

# Trigger this DAG with a logical date, such as logical_date="2022-12-01".
with DAG("ex_daily_sales", default_args=default_args, tags=["lesson-15"]):

    @task
    def load(ds=None):
        print(f"Loading {ds}")

    report = TriggerDagRunOperator(
        task_id="report", trigger_dag_id="ex_daily_report", conf={"day": "{{ ds }}"}
    )

    load() >> report

with DAG("ex_daily_report", params={"day": "2022-12-01"}, tags=["lesson-15"]):

    @task
    def send(params):
        print(f"Sending the report for {params['day']}")

    send()
