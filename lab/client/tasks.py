"""One task of one run."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from lab.api import models
from lab.api.models import Json
from lab.client import freshness, reading_back
from lab.client.deployment import Deployment, log_page
from lab.client.logs import Log
from lab.diagnosis.readback.arguments import Arguments
from lab.display import View
from lab.display.text import clip
from lab.errors import BadInput, NotFound, Refused, not_found


@dataclass(frozen=True, repr=False, kw_only=True)
class Task(models.Task, View):
    stub: str | None = None  # what the stub does that stands in for it, such as "returns 3"
    _deployment: Deployment = field(compare=False)

    __repr__ = View.__repr__

    def __hash__(self) -> int:
        return hash((self.dag_id, self.run_id, self.name))

    @property
    def tries(self) -> int:
        return self.try_number

    @property
    def started_at(self) -> datetime | None:
        return self.start_date

    @property
    def ended_at(self) -> datetime | None:
        return self.end_date

    @cached_property
    def rendered(self) -> Json:
        """Its templated arguments, as they were filled in."""
        return self._deployment.api.tasks.rendered_fields(self)

    @property
    def status(self) -> str:
        status = (self.state or "not started") + (f", try {self.tries}" if self.tries > 1 else "")
        return f"{status}, stubbed" if self.stub else status

    @property
    def _advice_before_a_try(self) -> str:
        if self.state in models.FINISHED:
            return "`run.explain()` says why."
        return "Wait for the run with `run = run.wait()`, or ask `run.explain()` why."

    def log(self, attempt: int | None = None) -> Log:
        """The log of the last try, or of try number `attempt`: `run["load"].log(1)`."""
        if not self.tries:
            raise BadInput(
                f"{self.name} has no log, because it has not run: it is {self.status}.",
                next_step=self._advice_before_a_try,
            )
        if attempt is not None and attempt not in range(1, self.tries + 1):
            raise not_found("try", attempt, map(str, range(1, self.tries + 1)), f"of {self.name}")
        attempt = attempt or self.tries
        source = self._deployment.task_log(self, attempt)
        url = log_page(self._deployment.api, self, attempt)
        return Log.read(f"Log of {self.name}, try {attempt}", source, url)

    def arguments(self) -> Arguments:
        """The operator's own arguments as they took effect, each with its provider's words on it.

        run["load"].arguments()["split_statements"].value
        """
        return reading_back.arguments_of(self._deployment, self)

    def xcom(self, key: str = "return_value") -> Any:
        """The value that this task stored under `key`, by default the one that it returned."""
        xcoms = self._deployment.api.xcoms
        stored = xcoms.find(self.dag_id, self.run_id, self.task_id)
        own = {xcom.key: xcom for xcom in stored if xcom.is_of(self)}
        if key not in own:
            raise not_found("XCom key", key, own, f"from the task {self.name} ({self.status})")
        return xcoms.value(own[key])

    def clear(self, *, downstream: bool = True) -> None:
        """Make Airflow run this task again, and those after it. Follow with `run.wait()`."""
        stored = freshness.ensure(self._deployment, self.dag_id, f"clear {self.name}")
        if self.task_id not in (defined := stored.version.tasks):
            raise NotFound(
                f"{self._deployment.shown_file(stored.dag)} no longer defines the task "
                f"{self.task_id}.",
                evidence=f"{self.dag_id} now has: {clip(', '.join(defined), 300) or 'no task'}",
                next_step="Run the DAG's current tasks with `run.clear()`, or trigger a new run.",
            )
        self._deployment.api.tasks.clear(self, downstream=downstream)

    def answer(self, option: str) -> None:
        """Choose an option of a task that waits for a person, as its Required Action in the UI."""
        tasks = self._deployment.api.tasks
        try:
            question = tasks.question(self)
        except NotFound:
            raise BadInput(
                f"{self.name} has asked no question.",
                next_step=f'If it will, wait with `run.wait_for("{self.name}", "awaiting_input")`.',
            ) from None
        if question.is_answered:
            raise Refused(
                f"{self.name} already has its answer: {', '.join(question.chosen_options or ())}.",
                next_step=f'To be asked again, use `run["{self.name}"].clear()`.',
            )
        if option not in question.options:
            raise not_found("option", option, question.options, f"in the question of {self.name}")
        freshness.ensure(self._deployment, self.dag_id, f"answer {self.name}")
        # The fields of its form keep their defaults.
        tasks.answer(
            self, option, {name: param["value"] for name, param in question.params.items()}
        )

    def __str__(self) -> str:
        return f"{self.name}: {self.status}"
