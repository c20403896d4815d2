"""Name each day's export. Fill in the past with:

airflow backfill old_backfill_1_10 -s 2022-10-02 -e 2022-10-03 --reset_dagruns
"""

from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.bash_operator import BashOperator
from airflow.operators.dummy_operator import DummyOperator
from airflow.operators.python_operator import PythonOperator

default_args = {"start_date": datetime(2022, 10, 1), "catchup": False}
dag = DAG("old_backfill_1_10", default_args=default_args, schedule_interval=timedelta(days=1))


def name_export(execution_date, **kwargs):
    return execution_date.strftime("orders_%Y%m%d.csv")


start = DummyOperator(task_id="start", dag=dag)
export = PythonOperator(
    task_id="export",
    python_callable=name_export,
    provide_context=True,
    dag=dag,
)
compare = BashOperator(task_id="compare", bash_command="echo {{ yesterday_ds }}", dag=dag)
start >> export >> compare
