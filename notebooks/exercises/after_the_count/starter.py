import pendulum
from airflow.sdk import DAG, task

OCTOBER = {
    "start_date": pendulum.datetime(2022, 10, 1, tz="UTC"),
    "end_date": pendulum.datetime(2022, 10, 31, tz="UTC"),
}

with DAG("ex_morning_order", schedule="30 6 * * *", tags=["lesson-10"], **OCTOBER):

    @task
    def order():
        print("Ordered what last night's count found missing")

    order()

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
