"""The DAGs that the benchmarks time, on the lab and on stock Airflow alike."""

from datetime import datetime
from typing import Any

from airflow.sdk import DAG, task

VERSION = 0


@task
def step(value: Any) -> int:
    return int(value) + 1


with DAG("bench_chain"):
    step(step(step.override(task_id=f"version_{VERSION}")(0)))

# Its schedule is over, so unpausing it starts no run.
with DAG(
    "bench_daily", schedule="@daily", start_date=datetime(2020, 1, 1), end_date=datetime(2020, 1, 1)
):
    step(0)
