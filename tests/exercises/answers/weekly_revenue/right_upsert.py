from datetime import UTC, date, datetime, timedelta

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG
from shop import database, fetch_orders


def total(ds):
    monday = date.fromisoformat(ds) - timedelta(weeks=1)
    revenue = 0
    for n in range(7):
        revenue += sum(order["amount"] for order in fetch_orders(str(monday + timedelta(days=n))))
    with database() as db:
        db.execute("CREATE TABLE IF NOT EXISTS ex_weeks (monday TEXT PRIMARY KEY, revenue INT)")
        db.execute("INSERT OR REPLACE INTO ex_weeks VALUES (?, ?)", [str(monday), revenue])


with DAG("ex_weekly_revenue", schedule="0 0 * * MON", start_date=datetime(2022, 11, 1, tzinfo=UTC)):
    PythonOperator(task_id="total", python_callable=total)
