"""The runs that a run started, by TriggerDagRunOperator or by updating an asset."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lab import wait
from lab.api import asset_conditions
from lab.api.client import Api
from lab.api.models import AssetEvent, Child, Json, Task, XCom
from lab.client.deployment import Deployment, Remote
from lab.errors import START, LabFault, NotFound, Stuck


def children_of(api: Api, tasks: Sequence[Task], xcoms: Sequence[XCom]) -> list[Child]:
    """Those of a run's tasks that exist now, each once, in the order of their causes."""
    children = list(triggered_by(api, tasks, xcoms))
    children += [
        Child(run.dag_id, run.run_id, event.task_id)
        for event in _asset_events(api, tasks)
        for run in event.created_runs
    ]
    unique: dict[tuple[str, str], Child] = {}
    for child in sorted(children, key=lambda child: (child.cause, child.dag_id)):
        unique.setdefault((child.dag_id, child.run_id), child)
    return list(unique.values())


def triggered_by(api: Api, tasks: Sequence[Task], xcoms: Sequence[XCom]) -> Iterator[Child]:
    """The children of the TriggerDagRunOperators among these tasks."""
    run_ids = [xcom for xcom in xcoms if xcom.key == "trigger_run_id"]
    for xcom in sorted(run_ids, key=lambda xcom: (xcom.task_id, xcom.map_index)):
        if task := next(filter(xcom.is_of, tasks), None):
            # The child may have been deleted, or the key may be some other task's own.
            with contextlib.suppress(NotFound):
                run = api.runs.get(_target(api, task, xcom), str(api.xcoms.value(xcom)))
                yield Child(run.dag_id, run.run_id, task.task_id)


def due_by_assets(api: Api, tasks: Sequence[Task]) -> list[str]:
    """The DAGs for which a run's asset updates call for a run that is not yet made."""
    return sorted(
        dag_id
        for event in _asset_events(api, tasks)
        for dag_id in _waiting_with(api, tasks[0].dag_id, event)
        if dag_id not in {run.dag_id for run in event.created_runs} and is_due(api, dag_id)
    )


def wait_for_asset_runs(deployment: Deployment, dag_id: str, run_id: str, timeout: float) -> None:
    """Wait until the scheduler has made every run that this run's asset updates call for."""
    api = deployment.api
    tasks = api.tasks.find(dag_id, run_id)
    due: list[str] = []

    def settled() -> bool | None:
        due[:] = due_by_assets(api, tasks)
        if due and "scheduler" in deployment.stopped_components():
            is_remote = isinstance(deployment, Remote)
            raise LabFault(
                f"Airflow's scheduler is not running, so no run of {due[0]} can start.",
                next_step="Ask whoever runs this Airflow to start it." if is_remote else START,
            )
        return None if due else True

    wait.until(
        settled,
        timeout=timeout,
        give_up=lambda: Stuck(
            f"{due[0]} has the asset events that it needs, but no run started within {timeout:g} "
            "s.",
            next_step=f'Check whether it has reached its max_active_runs: `af.dag("{due[0]}")'
            ".runs()`.",
        ),
        **api.transport.pauses,
    )


def _target(api: Api, task: Task, run_id: XCom) -> str:
    """The DAG that a task triggered."""
    if target := api.tasks.rendered_fields(task).get("trigger_dag_id"):
        return str(target)
    # Airflow drops the rendered fields of older runs, and keeps the address of the UI's button.
    link = api.xcoms.value(replace(run_id, key="_link_TriggerDagRunLink"))
    return re.sub(r".*/dags/([^/]+)/runs/.*", r"\1", str(link))


def _asset_events(api: Api, tasks: Sequence[Task]) -> list[AssetEvent]:
    """Those of each task's latest try. Events outlive a cleared task and a deleted run."""
    starts = {(task.task_id, task.map_index): task.start_date for task in reversed(tasks)}
    return [
        event
        for event in (api.assets.events_of_run(tasks[0].dag_id, tasks[0].run_id) if tasks else ())
        if (began := starts.get((event.task_id, event.map_index))) and began <= event.timestamp
    ]


def _waiting_with(api: Api, producer: str, event: AssetEvent) -> list[str]:
    """The DAGs that may hold this event. One with a partition key is not in the asset's queue."""
    if not event.partition_key:
        return [queued.dag_id for queued in api.assets.queued_of_asset(event.asset_id)]
    assets = [asset for asset in api.assets.find(producer) if asset.id == event.asset_id]
    return [consumer.dag_id for asset in assets for consumer in asset.consumers]


def is_due(api: Api, dag_id: str) -> bool:
    """Whether a DAG has the asset events for a run that the scheduler has not yet created."""
    dag, version = api.dags.get(dag_id), api.dags.version(dag_id)
    if dag.paused or dag.stale or not (condition := version.asset_condition):
        return False
    if version.is_asset_gated and not (dag.next_run_after and dag.next_run_after <= api.now()):
        return False
    if version.partitioned:
        return any(
            _holds(condition, {asset.asset_id for asset in partition.assets if asset.received})
            for partition in api.assets.pending_partitions(dag_id)
        )
    return _holds(condition, {queued.asset_id for queued in api.assets.queued_for_dag(dag_id)})


def _holds(condition: Json, updated: set[int | None]) -> bool:
    named = {leaf["asset"]["id"] for leaf in asset_conditions.leaves(condition) if "asset" in leaf}

    def is_updated(leaf: Json) -> bool:
        if "asset" in leaf:
            return leaf["asset"]["id"] in updated
        # An alias, or a reference by name, has no id to look for. It counts if it is enough alone,
        # and some asset that the condition does not name has been updated.
        is_enough = asset_conditions.holds(condition, lambda other: other is leaf)
        return is_enough and bool(updated - named)

    return asset_conditions.holds(condition, is_updated)
