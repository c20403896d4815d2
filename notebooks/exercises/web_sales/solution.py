"""Loads the web shop's daily file, warns of a day below the target, and starts the report."""

import csv
from functools import partial

import pendulum
from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
from airflow.providers.slack.notifications.slack_webhook import send_slack_webhook_notification
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG, Param, Variable, task
from shop import DATA_DIR, database
from slack_alerts import notify_failure

FOLDER = DATA_DIR / "web"
default_args = {"on_failure_callback": partial(notify_failure, conn_id="ex_web_alerts")}


def post(text):
    SlackWebhookHook(slack_webhook_conn_id="ex_web_slack").send(text=text)


with DAG(
    "ex_web_sales",
    schedule="@daily",
    start_date=pendulum.datetime(2022, 12, 1, tz="UTC"),
    end_date=pendulum.datetime(2022, 12, 31, tz="UTC"),
    catchup=False,
    default_args=default_args,
    tags=["lesson-15"],
):
    wait = FileSensor(
        task_id="wait",
        fs_conn_id="ex_web_files",
        filepath=str(FOLDER / "{{ ds }}.csv"),
        mode="reschedule",
        poke_interval=1,
        timeout=10,
    )

    @task
    def load(ds=None):
        with (FOLDER / f"{ds}.csv").open(newline="") as file:
            rows = [(ds, line["item"], int(line["amount"])) for line in csv.DictReader(file)]
        with database() as db:
            db.execute("DELETE FROM ex_web_orders WHERE day = ?", [ds])
            db.executemany("INSERT INTO ex_web_orders VALUES (?, ?, ?)", rows)
        return sum(amount for _, _, amount in rows)

    @task.branch
    def compare(revenue):
        return "warn" if revenue < int(Variable.get("ex_web_target")) else None

    @task
    def warn(ds=None):
        post(f"Below target on {ds}")

    # Without `durable=False`, a cleared run would reuse its old child run, and send no report.
    report = TriggerDagRunOperator(
        task_id="report", trigger_dag_id="ex_web_report", conf={"day": "{{ ds }}"}, durable=False
    )

    revenue = load()
    wait >> revenue >> report  # not downstream of `warn`, which may be skipped
    compare(revenue) >> warn()


report_alert = send_slack_webhook_notification(
    slack_webhook_conn_id="ex_web_alerts", text="The report for {{ params.day }} failed"
)

with DAG(
    "ex_web_report",
    params={"day": Param(type="string", format="date")},
    default_args={"on_failure_callback": report_alert},
    tags=["lesson-15"],
):

    @task
    def send(params):
        query = "SELECT coalesce(sum(amount), 0) FROM ex_web_orders WHERE day = ?"
        with database() as db:
            [revenue] = db.execute(query, [params["day"]]).fetchone()
        post(f"Report for {params['day']}: ${revenue}")

    send()
