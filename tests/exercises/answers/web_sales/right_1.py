"""A deferred wait, a short circuit, a join, hooks, and a callback of the DAG's."""

from datetime import datetime, timedelta
from functools import partial

from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
from airflow.providers.slack.operators.slack_webhook import SlackWebhookOperator
from airflow.providers.sqlite.hooks.sqlite import SqliteHook
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DeltaDataIntervalTimetable, Variable, dag, task
from shop import DATA_DIR
from slack_alerts import notify_failure


@dag(
    schedule=DeltaDataIntervalTimetable(timedelta(days=1)),
    start_date=datetime(2022, 12, 1),
    end_date=datetime(2022, 12, 31),
    on_failure_callback=partial(notify_failure, conn_id="ex_web_alerts"),
)
def ex_web_sales():
    arrive = FileSensor(
        task_id="arrive",
        fs_conn_id="ex_web_files",
        filepath=f"{DATA_DIR}/web/{{{{ ds }}}}.csv",
        deferrable=True,
        poke_interval=1,
        timeout=10,
    )

    @task.short_circuit(ignore_downstream_trigger_rules=False)
    def store(ds=None):
        lines = (DATA_DIR / "web" / f"{ds}.csv").read_text().split()[1:]
        rows = [(ds, line.split(",")[0], int(line.split(",")[1])) for line in lines]
        with SqliteHook(sqlite_conn_id="ex_web_db").get_conn() as db:
            db.execute("DELETE FROM ex_web_orders WHERE day = ?", [ds])
            db.executemany("INSERT INTO ex_web_orders VALUES (?, ?, ?)", rows)
        return sum(row[2] for row in rows) < float(Variable.get("ex_web_target"))

    low = SlackWebhookOperator(
        task_id="low", slack_webhook_conn_id="ex_web_slack", message="Below target on {{ ds }}!"
    )

    done = TriggerDagRunOperator(
        task_id="done",
        trigger_dag_id="ex_web_report",
        conf={"date": "{{ ds }}"},
        trigger_rule="none_failed",
        durable=False,
    )

    arrive >> store() >> low >> done


@dag
def ex_web_report():
    @task
    def tell(dag_run=None):
        day = dag_run.conf["date"]
        rows = SqliteHook(sqlite_conn_id="ex_web_db").get_records(
            "SELECT amount FROM ex_web_orders WHERE day = ?", parameters=[day]
        )
        text = f"Report for {day}: ${sum(amount for (amount,) in rows)}"
        SlackWebhookHook(slack_webhook_conn_id="ex_web_slack").send(text=text)

    tell()


ex_web_sales()
ex_web_report()
