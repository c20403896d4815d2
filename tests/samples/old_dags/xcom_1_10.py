"""Hand an order count from task to task."""

import airflow
from airflow.models import DAG
from airflow.operators.bash_operator import BashOperator
from airflow.operators.python_operator import PythonOperator

args = {
    "owner": "shop",
    "start_date": airflow.utils.dates.days_ago(2),
    "provide_context": True,
}
dag = DAG("old_xcom_1_10", default_args=args, schedule_interval=None)


def count_orders(**kwargs):
    kwargs["ti"].xcom_push(key="orders", value=12)


def double_orders(**kwargs):
    return 2 * kwargs["ti"].xcom_pull(key="orders")


count = PythonOperator(task_id="count", python_callable=count_orders, dag=dag)
double = PythonOperator(task_id="double", python_callable=double_orders, dag=dag)
report = BashOperator(
    task_id="report",
    bash_command="echo orders={{ ti.xcom_pull(key='orders') }}",
    xcom_push=True,
    dag=dag,
)
count >> [double, report]
