"""Task instances."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from lab.api.models import Json, Question, Run, Task
from lab.api.runs import ANY, run_path, within
from lab.api.transport import Transport, path

MAX_SURPLUS = 4
LISTS_RENDERED_FIELDS = (3, 3)
NUMBERS_AHEAD = (3, 4)  # a task that is cleared, or up for retry, has the number of its next try
NOT_BEGUN = (None, "up_for_retry", "skipped", "upstream_failed", "removed")
HAS_AWAITING_INPUT = (3, 3)  # before that, a task that asks a person is deferred


class Tasks:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def find(
        self, dag_id: str = ANY, run_id: str = ANY, most: int | None = None, **filters: Any
    ) -> list[Task]:
        transport, where = self._transport, run_path(dag_id, run_id) + "/taskInstances"
        if "state" in filters and transport.version < HAS_AWAITING_INPUT:
            filters["state"] = [state for state in filters["state"] if state != "awaiting_input"]
        tasks = transport.list_of(Task, where, "task_instances", most, order_by="id", **filters)
        if transport.version < LISTS_RENDERED_FIELDS:
            return [replace(task, rendered_fields=None) for task in tasks]
        return (
            list(map(_counting_begun_tries, tasks)) if transport.version >= NUMBERS_AHEAD else tasks
        )

    def of_runs(self, runs: Sequence[Run]) -> list[Task]:
        """Those of some runs of one DAG. Tasks of other runs may be among them."""
        dag_id, due = runs[0].dag_id, [run.run_after for run in runs]
        around: Json = {"run_after_gte": min(due), "run_after_lte": max(due)}
        if len(dates := [run.logical_date for run in runs if run.logical_date]) == len(runs):
            around |= within((min(dates), max(dates)))
        # The API filters only by ranges, in which these runs may be few among many.
        where = path("dags", dag_id, "dagRuns")
        if len(runs) > 2 and self._transport.count(where, **around) <= MAX_SURPLUS * len(runs):
            return self.find(dag_id, ANY, **around)
        return [task for run in runs for task in self.find(dag_id, run.run_id)]

    def rendered_fields(self, task: Task) -> Json:
        """A request is needed only if the task's listing lacked them."""
        if task.rendered_fields is not None:
            return task.rendered_fields
        index = [task.map_index] if task.map_index >= 0 else []
        return self._transport.get(Task, _path(task, *index)).rendered

    def state_changes(self, task: Task) -> list[tuple[str, datetime]]:
        """The start and end of each try, for an Airflow whose audit log lacks them."""
        tries = self._transport.call("GET", _path(task, task.map_index, "tries"))["task_instances"]
        changes = []
        for attempt in sorted(tries, key=lambda attempt: attempt["try_number"]):
            ending = (
                attempt["state"] if attempt["try_number"] == task.try_number else "up_for_retry"
            )
            for state, time in (("running", attempt["start_date"]), (ending, attempt["end_date"])):
                if state and time:
                    changes.append((state, datetime.fromisoformat(time)))
        return changes

    def unmet_dependencies(self, task: Task) -> set[str]:
        """Airflow's names for what keeps a task from being scheduled, such as "Trigger Rule"."""
        where = _path(task, task.map_index, "dependencies")
        reply = self._transport.call("GET", where, **_region(task))
        return {dependency["name"] for dependency in reply["dependencies"]}

    def log_lines(self, task: Task, attempt: int) -> Iterator[str]:
        """Each is one JSON object."""
        where = "/api/v2" + _path(task, "logs", attempt)
        query = {"map_index": task.map_index, "full_content": True, **_region(task)}
        with self._transport.stream(
            "GET", where, query=query, accept="application/x-ndjson"
        ) as log:
            # Not `iter_lines`, which also splits at characters such as U+2028 inside a string.
            parts: list[str] = []
            for chunk in log.iter_text():
                *ends, rest = chunk.split("\n")
                for end in ends:
                    yield "".join([*parts, end])
                    parts.clear()
                parts.append(rest)

    def question(self, task: Task) -> Question:
        where = _path(task, task.map_index, "hitlDetails")
        return self._transport.get(Question, where, **_region(task))

    def answer(self, task: Task, option: str, fields: Json) -> None:
        body = {"chosen_options": [option], "params_input": fields}
        where = _path(task, task.map_index, "hitlDetails")
        self._transport.call("PATCH", where, body, **_region(task))

    def clear(self, task: Task, *, downstream: bool) -> None:
        chosen = task.task_id if task.map_index < 0 else [task.task_id, task.map_index]
        body: Json = {"task_instance_ids": [task.id]} if task.iteration else {"task_ids": [chosen]}
        body |= {
            "dag_run_id": task.run_id,
            "include_downstream": downstream,
            "run_on_latest_version": True,
            "only_failed": False,
            "dry_run": False,
        }
        self._transport.call("POST", path("dags", task.dag_id, "clearTaskInstances"), body)


def _counting_begun_tries(task: Task) -> Task:
    """So that `try_number` names the last try that has a log, on every version."""
    is_ahead = task.try_number and task.state in NOT_BEGUN and not task.queued_at
    return replace(task, try_number=task.try_number - 1) if is_ahead else task


def _path(task: Task, *more: object) -> str:
    return run_path(task.dag_id, task.run_id) + path("taskInstances", task.task_id, *more)


def _region(task: Task) -> Json:
    """What tells a loop's iterations apart."""
    return (
        {"region_id": task.region_id, "region_index": task.region_index} if task.iteration else {}
    )
