# expect: loses its zone
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, CronTriggerTimetable


def yesterday(**context):
    moment = context.get("logical_date") or context["dag_run"].run_after
    return f"{moment.astimezone(ZoneInfo('Asia/Seoul')) - timedelta(days=1):%Y-%m-%d}"


with DAG(
    "ex_seoul_report",
    schedule=CronTriggerTimetable("30 23 * * SUN-THU", timezone="UTC"),
    start_date=datetime(2022, 9, 30, 15, tzinfo=UTC),
):
    PythonOperator(task_id="report_day", python_callable=yesterday)
