"""Parents and the DAGs that they start."""

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG, Asset

with DAG("why_sleeping_child"):
    EmptyOperator(task_id="work")

with DAG("why_broken_child", is_paused_upon_creation=False):
    BashOperator(task_id="work", bash_command="exit 1")

with DAG("why_good_child", is_paused_upon_creation=False):
    EmptyOperator(task_id="work")

with DAG("why_poolless_child", is_paused_upon_creation=False):
    BashOperator(task_id="work", bash_command="true", pool="why_nobody_made_it")

WAIT = {"wait_for_completion": True, "poke_interval": 1}
for parent, child, options in [
    ("why_starts_paused", "why_sleeping_child", {}),
    ("why_awaits_paused", "why_sleeping_child", WAIT),
    ("why_refuses_paused", "why_sleeping_child", {"fail_when_dag_is_paused": True}),
    ("why_awaits_poolless", "why_poolless_child", WAIT),
    ("why_starts_broken", "why_broken_child", {}),
    ("why_awaits_broken", "why_broken_child", WAIT),
    ("why_defers_broken", "why_broken_child", WAIT | {"deferrable": True}),
    ("why_awaits_same_day", "why_broken_child", WAIT | {"logical_date": "{{ ds }}"}),
    ("why_starts_good", "why_good_child", {"trigger_run_id": "once"}),
]:
    with DAG(parent):
        TriggerDagRunOperator(task_id="start", trigger_dag_id=child, **options)

with DAG("why_awaits_itself", max_active_runs=1):
    TriggerDagRunOperator(task_id="start", trigger_dag_id="why_awaits_itself", **WAIT)

with DAG("why_starved_child", is_paused_upon_creation=False):
    BashOperator(task_id="work", bash_command="true", pool="why_family")

with DAG("why_awaits_starved", default_args={"pool": "why_family"}):
    TriggerDagRunOperator(task_id="start", trigger_dag_id="why_starved_child", **WAIT)

a, b, never = Asset("why_a"), Asset("why_b"), Asset("why_never")

with DAG("why_producer"):
    BashOperator(task_id="make", bash_command="true", outlets=[a, b])

for consumer, schedule in [("why_needs_both", a & b), ("why_needs_more", a & never)]:
    with DAG(consumer, schedule=schedule, is_paused_upon_creation=False):
        EmptyOperator(task_id="use")
