"""Name each day's export. Fill in the past with:

airflow backfill create --dag-id old_backfill_1_10 --from-date 2022-10-02 --to-date 2022-10-03 --reprocess-behavior completed
"""

from datetime import datetime, timedelta

from airflow import DAG
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator

default_args = {"start_date": datetime(2022, 10, 1)}
dag = DAG("old_backfill_1_10", default_args=default_args, schedule=timedelta(days=1), catchup=False)


def name_export(logical_date, **kwargs):
    return logical_date.strftime("orders_%Y%m%d.csv")


start = EmptyOperator(task_id="start", dag=dag)
export = PythonOperator(
    task_id="export",
    python_callable=name_export,
    dag=dag,
)
compare = BashOperator(task_id="compare", bash_command="echo {{ macros.ds_add(ds, -1) }}", dag=dag)
start >> export >> compare
