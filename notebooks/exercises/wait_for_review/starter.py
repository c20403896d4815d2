from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG, Param, task

with DAG("ex_refund", schedule=None, params={"amount": 20}, tags=["lesson-05"]):

    @task
    def pay(params):
        print("Paid back", params["amount"])

    start_review = TriggerDagRunOperator(
        task_id="start_review",
        trigger_dag_id="ex_review_refund",
        conf={"amount": 20},
    )
    start_review >> pay()

# This DAG is correct. Do not change it.
with DAG(
    "ex_review_refund", schedule=None, params={"amount": Param(type="integer")}, tags=["lesson-05"]
):

    @task
    def review(params):
        if params["amount"] > 100:
            raise ValueError("A refund of over 100 is not allowed")

    review()
