"""Select each day's orders. Fill in the past with:

airflow backfill create --dag-id old_backfill_2 --from-date 2022-10-02 --to-date 2022-10-03
"""

import pendulum
from airflow import DAG
from airflow.sdk import task
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import CronDataIntervalTimetable, get_current_context

with DAG(
    "old_backfill_2",
    start_date=pendulum.datetime(2022, 10, 1, tz="UTC"),
    schedule=CronDataIntervalTimetable("0 0 * * *", timezone="UTC"),
    catchup=False,
    max_active_tasks=2,
):

    @task
    def window():
        context = get_current_context()
        return [context["ds"], context["data_interval_end"].date().isoformat()]

    query = BashOperator(
        task_id="query",
        bash_command="""
            echo "from {{ logical_date | ds }}" \
                 "until {{ data_interval_end | ds }}"
        """,
    )
    window() >> query
