# expect: Seoul's yesterday only until 09:00
import pendulum
from airflow.sdk import dag, task


@dag(
    schedule="30 8 * * 1-5",
    start_date=pendulum.datetime(2022, 10, 1, tz="Asia/Seoul"),
)
def ex_seoul_report():
    @task
    def report_day(ds=None):
        return ds

    report_day()


ex_seoul_report()
