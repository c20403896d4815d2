"""Stops a DAG, and deletes it with its history."""

import shutil

from lab import wait
from lab.client import polling
from lab.errors import Refused, ServerError, Stuck
from lab.rest.api import Api, path


def halt(api: Api, dag_id: str) -> None:
    """Pause a DAG, and fail the runs that it has under way."""
    api.patch(path("dags", dag_id), {"is_paused": True})
    for run in polling.under_way(api, dag_id):
        api.patch(path("dags", dag_id, "dagRuns", run["dag_run_id"]), {"state": "failed"})


def forget(api: Api, dag_id: str) -> None:
    """Delete a DAG and its history from Airflow, until its file is parsed again."""
    halt(api, dag_id)

    def deleted() -> bool | None:
        try:
            api.delete(path("dags", dag_id))
        except Refused:  # a task that was just told to stop is still running
            return None
        except ServerError:
            # On PostgreSQL this can deadlock with a parse that is storing the same DAG. The
            # database then undoes one of the two, and expects it to be sent again.
            api.delete(path("dags", dag_id))
        return True

    wait.until(
        deleted,
        timeout=30,
        give_up=lambda: Stuck(
            f"{dag_id} cannot be reset while one of its tasks is running.",
            next_step="Mark that task failed in Airflow's UI, then reset again.",
        ),
    )
    # Airflow keeps the logs, and would append to them when a run id comes round again.
    shutil.rmtree(api.workspace.logs / f"dag_id={dag_id}", ignore_errors=True)
