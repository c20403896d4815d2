# expect: this run of the parent was given
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG, task
from shop import fetch_orders

with DAG("ex_close_day", schedule=None, params={"day": "2022-10-02"}):
    TriggerDagRunOperator(
        task_id="start_count",
        trigger_dag_id="ex_count_till",
        conf={"day": "2022-10-03"},
    )

with DAG("ex_count_till", schedule=None, params={"day": "2022-10-02"}):

    @task
    def count(params):
        return sum(order["amount"] for order in fetch_orders(params["day"]))

    count()
