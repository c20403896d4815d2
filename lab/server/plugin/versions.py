"""The tasks of one version of a DAG.

Airflow's `/tasks` knows only the newest version. Its UI's `structure_data` takes a version, but
draws arrows to groups in place of tasks.
"""

from typing import Any

from airflow.models.dag_version import DagVersion
from airflow.utils.session import create_session
from fastapi import APIRouter, HTTPException

router = APIRouter()


@router.get("/structure")
def structure(dag_id: str, version: int | None = None) -> list[dict[str, Any]]:
    with create_session() as session:
        if version is None:
            found = DagVersion.get_latest_version(dag_id, session=session)
        else:
            found = DagVersion.get_version(dag_id, version, session=session)
        if found is None or found.serialized_dag is None:
            raise HTTPException(404, f"DAG {dag_id} was not found")
        return [
            {
                "task_id": task.task_id,
                "operator": task.operator_name,
                "downstream": sorted(task.downstream_task_ids),
            }
            for task in found.serialized_dag.dag.tasks
        ]
