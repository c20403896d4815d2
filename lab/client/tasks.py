"""One task of one run."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from lab.client import freshness
from lab.client.logs import Log
from lab.display import View
from lab.display.text import clip
from lab.errors import BadInput, NotFound, Refused, not_found
from lab.rest import dates, logs, xcoms
from lab.rest.api import Api, Json, path
from lab.rest.structure import structure


@dataclass(frozen=True, repr=False)
class Task(View):
    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    name: str  # the task id, and its map index if it has one: "square[2]"
    state: str | None  # None until the scheduler has decided anything
    tries: int
    operator: str
    pool: str
    started_at: datetime | None
    ended_at: datetime | None
    rendered: Json = field(compare=False)  # its templated arguments, as filled in
    _api: Api = field(compare=False)

    @classmethod
    def of(cls, api: Api, data: Json) -> Self:
        return cls(
            dag_id=data["dag_id"],
            run_id=data["dag_run_id"],
            task_id=data["task_id"],
            map_index=data["map_index"],
            name=xcoms.task_name(data),
            state=data["state"],
            tries=data["try_number"],
            operator=data["operator_name"] or "",
            pool=data["pool"],
            started_at=dates.read(data["start_date"]),
            ended_at=dates.read(data["end_date"]),
            rendered=data["rendered_fields"] or {},
            _api=api,
        )

    @property
    def status(self) -> str:
        return (self.state or "not started") + (f", try {self.tries}" if self.tries > 1 else "")

    def log(self, attempt: int | None = None) -> Log:
        """The log of the last try, or of try number `attempt`."""
        if not self.tries:
            raise BadInput(
                f"{self.name} has no log, because it has not run: it is {self.status}.",
                next_step="Wait for the run with `run = run.wait()`, or ask `run.explain()` why.",
            )
        if attempt is not None and attempt not in range(1, self.tries + 1):
            raise not_found("try", attempt, map(str, range(1, self.tries + 1)), f"of {self.name}")
        attempt = attempt or self.tries
        source = logs.of_task(
            self._api.workspace, self.dag_id, self.run_id, self.task_id, attempt, self.map_index
        )
        page = path("dags", self.dag_id, "runs", self.run_id, "tasks", self.task_id)
        if self.map_index >= 0:
            page += path("mapped", self.map_index)
        url = self._api.ui(f"{page}?try_number={attempt}")
        return Log.read(f"Log of {self.name}, try {attempt}", source, url)

    def xcom(self, key: str = "return_value") -> Any:
        stored = xcoms.listing(self._api, self.dag_id, self.run_id, self.task_id)
        own = {entry["key"]: entry for entry in stored if entry["map_index"] == self.map_index}
        if key not in own:
            raise not_found("XCom key", key, own, f"from the task {self.name} ({self.status})")
        return xcoms.value_of(self._api, own[key])

    def clear(self, *, downstream: bool = True) -> None:
        """Make Airflow run this task again, and those after it. Follow with `run.wait()`."""
        file = freshness.ensure(self._api, self.dag_id).file
        if self.task_id not in (defined := structure(self._api, self.dag_id)[0]):
            raise NotFound(
                f"{self._api.workspace.shown(file)} no longer defines the task {self.task_id}.",
                evidence=f"{self.dag_id} now has: {clip(', '.join(defined), 300) or 'no task'}",
                next_step="Run the DAG's present tasks with `run.clear()`, or trigger a new run.",
            )
        task = self.task_id if self.map_index < 0 else [self.task_id, self.map_index]
        body = {
            "dag_run_id": self.run_id,
            "task_ids": [task],
            "include_downstream": downstream,
            "run_on_latest_version": True,
            "only_failed": False,
            "dry_run": False,
        }
        self._api.post(path("dags", self.dag_id, "clearTaskInstances"), body)

    def answer(self, option: str) -> None:
        """Choose an option of a task that waits for a person, as Required Actions in the UI."""
        where = path("dags", self.dag_id, "dagRuns", self.run_id, "taskInstances", self.task_id)
        where += path(self.map_index, "hitlDetails")
        try:
            asked = self._api.get(where)
        except NotFound:
            raise BadInput(
                f"{self.name} has asked no question.",
                next_step=f'If it will, wait with `run.wait_for("{self.name}", "awaiting_input")`.',
            ) from None
        if asked["response_received"]:
            raise Refused(
                f"{self.name} already has its answer: {', '.join(asked['chosen_options'])}.",
                next_step=f'To be asked again, use `run["{self.name}"].clear()`.',
            )
        if option not in asked["options"]:
            raise not_found("option", option, asked["options"], f"in the question of {self.name}")
        freshness.ensure(self._api, self.dag_id)
        # The fields of its form keep their defaults.
        fields = {name: param["value"] for name, param in asked["params"].items()}
        self._api.patch(where, {"chosen_options": [option], "params_input": fields})

    def __str__(self) -> str:
        return f"{self.name}: {self.status}"
