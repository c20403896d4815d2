"""Why a run failed, is stuck, or is green but wrong, from what Airflow reports."""

from dataclasses import dataclass
from datetime import UTC, datetime

from lab import logs, wait, xcoms
from lab.api import Api, path
from lab.display import View
from lab.errors import LabError, LabFault, NotFound, Stuck
from lab.import_errors import import_error


@dataclass(frozen=True, repr=False)
class Explanation(View):
    lines: tuple[str, ...]

    def __str__(self) -> str:
        return "\n".join(self.lines) or "Nothing to explain."


@dataclass(frozen=True)
class Child:
    dag_id: str
    run_id: str
    cause: str  # the parent's task


def of_run(api: Api, dag_id: str, run_id: str | None) -> Explanation:
    """`run_id` is None for a run that is due and that the scheduler has yet to create."""
    if blocked := obstacle(api, dag_id, run_id):
        return Explanation((str(blocked),))
    lines = []
    if run_id:
        where = path("dags", dag_id, "dagRuns", run_id, "taskInstances")
        for task in api.all(where, "task_instances", state="failed")[:1]:
            log = logs.task_log(
                api, dag_id, run_id, task["task_id"], task["try_number"], task["map_index"]
            )
            lines += [f"{task['task_id']}: {x.failure}" for x in log.lines if x.failure][:1]
    return Explanation(tuple(lines))


def obstacle(api: Api, dag_id: str, run_id: str | None) -> LabError | None:
    """The reason why waiting for this run cannot help, if there is one."""
    run = api.get(path("dags", dag_id, "dagRuns", run_id)) if run_id else None
    if run and run["state"] in ("success", "failed"):
        return None
    if "scheduler" in api.stopped_components():
        return LabFault("Airflow's scheduler is not running.", next_step="Run `lab.start()`.")
    dag = api.get(path("dags", dag_id))
    for error in api.all("/importErrors", "import_errors", filename=dag["relative_fileloc"]):
        return import_error(api.workspace, error["filename"], error["stack_trace"])
    if dag["is_paused"]:
        return Stuck(
            f"{dag_id} is paused, so this run will not go on.",
            next_step=f'Unpause it: `af.dag("{dag_id}").unpause()`.',
        )
    if (
        run
        and run["logical_date"]
        and datetime.fromisoformat(run["logical_date"]) > datetime.now(UTC)
    ):
        return Stuck("The run's logical date is in the future.", next_step="Use a past date.")
    return None


def children_of(api: Api, dag_id: str, run_id: str) -> list[Child]:
    children = []
    run = path("dags", dag_id, "dagRuns", run_id)
    for entry in xcoms.listing(api, dag_id, run_id):
        if entry["key"] == "trigger_run_id":
            index = [entry["map_index"]] if entry["map_index"] >= 0 else []
            task = api.get(run + path("taskInstances", entry["task_id"], *index))
            target = task["rendered_fields"].get("trigger_dag_id")
            child = Child(target, xcoms.value_of(api, entry), entry["task_id"])
            try:
                api.get(path("dags", child.dag_id, "dagRuns", child.run_id))
            except NotFound:
                continue
            children.append(child)
    for event in api.all(
        "/assets/events", "asset_events", source_dag_id=dag_id, source_run_id=run_id
    ):
        children += [
            Child(made["dag_id"], made["run_id"], event["source_task_id"])
            for made in event["created_dagruns"]
        ]
    return sorted(children, key=lambda child: (child.cause, child.dag_id))


def wait_for_asset_runs(api: Api, dag_id: str, run_id: str, timeout: float) -> None:
    """Wait until the scheduler has acted on the assets that a run updated."""
    events = api.all("/assets/events", "asset_events", source_dag_id=dag_id, source_run_id=run_id)

    def settled() -> bool | None:
        for event in events:
            for queued in api.get(path("assets", event["asset_id"], "queuedEvents"))[
                "queued_events"
            ]:
                details = api.get(path("dags", queued["dag_id"], "details"))
                # A DAG that needs several assets keeps its events queued until it has them all.
                needs = details["asset_expression"] or {}
                if not details["is_paused"] and len(needs.get("all", [needs])) == 1:
                    return None
        return True

    wait.until(
        settled,
        timeout=timeout,
        give_up=lambda: Stuck("No run came of the asset's update.", next_step="See the UI."),
    )
