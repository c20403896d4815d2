"""DAGs that a limit, or another DAG that is stuck, keeps from going on."""

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG

with DAG("why_limit_zero"):
    BashOperator(task_id="work", bash_command="true", max_active_tis_per_dag=0)

with DAG("why_stuck_target"):
    BashOperator(task_id="bake", bash_command="true", pool="why_never_made")

with DAG("why_stuck_sensor"):
    ExternalTaskSensor(
        task_id="bread",
        external_dag_id="why_stuck_target",
        external_task_id="bake",
        poke_interval=3,
        pool="why_held",
    )

with DAG("why_behind_stuck_sensor"):
    BashOperator(task_id="work", bash_command="true", pool="why_held")

with DAG("why_busy"):
    BashOperator.partial(task_id="work").expand(bash_command=["sleep 600"] * 8)

with DAG("why_behind_busy"):
    BashOperator(task_id="work", bash_command="true")

with DAG("why_half_cleared"):
    flaky = BashOperator(task_id="flaky", bash_command="test {{ ti.try_number }} = 2")
    flaky >> EmptyOperator(task_id="report")
