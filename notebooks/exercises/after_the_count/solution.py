from datetime import timedelta

import pendulum
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, task

OCTOBER = {
    "start_date": pendulum.datetime(2022, 10, 1, tz="UTC"),
    "end_date": pendulum.datetime(2022, 10, 31, tz="UTC"),
}

with DAG("ex_morning_order", schedule="30 6 * * *", tags=["lesson-10"], **OCTOBER):

    @task
    def order():
        print("Ordered what last night's count found missing")

    counted = ExternalTaskSensor(
        task_id="counted",
        external_dag_id="ex_night_count",
        external_task_id="count",
        execution_delta=timedelta(hours=8, minutes=30),
        failed_states=["failed", "upstream_failed"],
        mode="reschedule",
        poke_interval=1,
        timeout=3600,
    )
    counted >> order()

# This DAG belongs to another team. Do not change it.
with DAG(
    "ex_night_count",
    schedule="0 22 * * *",
    params={"scanner_works": True},
    tags=["lesson-10"],
    **OCTOBER,
):

    @task
    def count(params):
        if not params["scanner_works"]:
            raise RuntimeError("The scanner is broken")

    count()
