"""Select each day's orders. Fill in the past with:

airflow dags backfill old_backfill_2 --start-date 2022-10-02 --end-date 2022-10-03
"""

import pendulum
from airflow import DAG
from airflow.decorators import task
from airflow.operators.bash import BashOperator
from airflow.operators.python import get_current_context

with DAG(
    "old_backfill_2",
    start_date=pendulum.datetime(2022, 10, 1, tz="UTC"),
    schedule_interval="0 0 * * *",
    catchup=False,
    concurrency=2,
):

    @task
    def window():
        context = get_current_context()
        return [context["ds"], context["next_ds"]]

    query = BashOperator(
        task_id="query",
        bash_command="""
            echo "from {{ execution_date | ds }}" \
                 "until {{ next_ds }}"
        """,
    )
    window() >> query
