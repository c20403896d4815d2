"""Hand an order count from task to task."""

from datetime import datetime

from airflow.models import DAG
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator

args = {
    "owner": "shop",
    "start_date": datetime(2020, 1, 1),
}
dag = DAG("old_xcom_1_10", default_args=args, schedule=None)


def count_orders(**kwargs):
    kwargs["ti"].xcom_push(key="orders", value=12)


def double_orders(**kwargs):
    return 2 * kwargs["ti"].xcom_pull(task_ids="count", key="orders")


count = PythonOperator(task_id="count", python_callable=count_orders, dag=dag)
double = PythonOperator(task_id="double", python_callable=double_orders, dag=dag)
report = BashOperator(
    task_id="report",
    bash_command="echo orders={{ ti.xcom_pull(task_ids='count', key='orders') }}",
    do_xcom_push=True,
    dag=dag,
)
count >> [double, report]
