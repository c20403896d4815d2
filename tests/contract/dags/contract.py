"""DAGs that every supported Airflow can run."""

from datetime import timedelta

import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, Asset, TaskGroup, task

try:
    from airflow.sdk.exceptions import AirflowSkipException
except ImportError:  # 3.1
    from airflow.exceptions import AirflowSkipException

SEOUL = pendulum.datetime(2022, 10, 1, tz="Asia/Seoul")
LOAVES = Asset("contract_loaves")

with DAG("contract_values", params={"name": "nobody"}):

    @task
    def numbers():
        print("커피 <b>\u2028 is ready")
        return [1, 2]

    @task
    def square(number):
        return number * number

    @task
    def kinds(ti):
        ti.xcom_push("digits", "123")
        return (1, {2})

    square.expand(number=numbers())
    kinds() >> BashOperator(task_id="greet", bash_command="echo {{ params.name }}")

with DAG("contract_failing"):

    @task(retries=1, retry_delay=timedelta(0))
    def weigh(dag_run):
        return dag_run.conf["grams"]

    def alert(context):
        raise RuntimeError("the alert is broken")

    weigh.override(on_failure_callback=alert)() >> EmptyOperator(task_id="bake")

with DAG("contract_retrying"):
    BashOperator(task_id="work", bash_command="exit 7", retries=1)

with DAG("contract_green"):

    @task.branch
    def choose():
        return "left"

    @task
    def rest():
        raise AirflowSkipException("closed today")

    sides = [EmptyOperator(task_id="left"), EmptyOperator(task_id="right")]
    choose() >> sides >> EmptyOperator(task_id="join")
    rest()
    broken = BashOperator(task_id="broken", bash_command="exit 1")
    broken >> EmptyOperator(task_id="tidy", trigger_rule="all_done")

with DAG("contract_seoul", schedule="0 7 * * *", start_date=SEOUL, end_date=SEOUL.add(days=9)):
    BashOperator(task_id="count", bash_command="echo {{ logical_date }}")

with DAG("contract_flood", schedule="* * * * *", default_args={"start_date": SEOUL}, catchup=True):
    EmptyOperator(task_id="tick")

with DAG(
    "contract_past",
    schedule="@daily",
    start_date=SEOUL,
    end_date=SEOUL.add(days=1),
    catchup=True,
):
    BashOperator(task_id="carry", bash_command="exit 1", depends_on_past=True)

with DAG("contract_parent"):
    TriggerDagRunOperator(task_id="start", trigger_dag_id="contract_child", conf={"size": 2})
    EmptyOperator(task_id="bake", outlets=[LOAVES])

with DAG("contract_child"):
    EmptyOperator(task_id="work")

with DAG("contract_consumer", schedule=[LOAVES]):
    EmptyOperator(task_id="sell")

with DAG("contract_starved", schedule=[Asset("contract_loafs")]):
    EmptyOperator(task_id="sell")

with DAG("contract_poolless"):
    BashOperator(task_id="bake", bash_command="true", pool="contract_no_such_pool")

with DAG("contract_sensor"):
    ExternalTaskSensor(
        task_id="wait", external_dag_id="contract_child", mode="reschedule", poke_interval=600
    )

with DAG("contract_asking"):
    ApprovalOperator(task_id="approve", subject="Order more flour?")

with DAG("contract_queue", max_active_tasks=1):
    for name in ("first", "second"):
        BashOperator(task_id=name, bash_command="sleep 1")

with DAG("contract_edited"):
    with TaskGroup("dough") as dough:
        EmptyOperator(task_id="knead"), EmptyOperator(task_id="rest")
    EmptyOperator(task_id="mix") >> dough >> EmptyOperator(task_id="bake")  # the last line
