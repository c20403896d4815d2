"""Stops a DAG, and deletes it with its history."""

import shutil

from lab import wait
from lab.errors import Refused, ServerError, Stuck
from lab.runtime.local import Local


def halt(local: Local, dag_id: str) -> None:
    """Pause a DAG, and fail the runs that it has under way."""
    local.api.dags.set_paused(dag_id, True)
    for run in local.api.runs.unfinished(dag_id):
        local.api.runs.mark(dag_id, run.run_id, "failed")


def forget(local: Local, dag_id: str) -> None:
    """Delete a DAG and its history from Airflow, until its file is parsed again."""
    halt(local, dag_id)
    assets = local.api.assets.find(dag_id)

    def deleted() -> bool | None:
        try:
            local.api.dags.delete(dag_id)
        except Refused:  # a task that was just told to stop is still running
            return None
        except ServerError:
            # On PostgreSQL this can deadlock with a parse that is storing the same DAG. The
            # database then undoes one of the two, and expects it to be sent again.
            local.api.dags.delete(dag_id)
        return True

    wait.until(
        deleted,
        timeout=30,
        give_up=lambda: Stuck(
            f"{dag_id} cannot be reset while one of its tasks is running.",
            next_step="Mark that task failed in Airflow's UI, then reset again.",
        ),
    )
    local.plugin.delete_partitions(dag_id)
    for asset in assets:
        # Else a watermark would stay or go by chance: the scheduler deletes the state of an asset
        # that no DAG names, as may be so until the next parse.
        if any(task.dag_id == dag_id for task in asset.producers):
            local.api.assets.clear_state(asset.id)
    # Airflow keeps the logs, and would append to them when a run id comes round again.
    shutil.rmtree(local.workspace.logs / f"dag_id={dag_id}", ignore_errors=True)
