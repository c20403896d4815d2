"""One run of a DAG, as it was when it was looked at."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from functools import cache, cached_property
from itertools import groupby

from lab import wait
from lab.client import freshness
from lab.client.polling import DEFAULT_TIMEOUT, under_way, wait_for
from lab.client.tasks import Task
from lab.client.timeline import Timeline, timeline_of
from lab.client.xcoms import XCom, XComs
from lab.diagnosis import explain
from lab.display import ListView, View, graph
from lab.display.text import clip, columns
from lab.errors import LabError, Stuck, not_found
from lab.rest import child_runs, dates, schedules, xcoms
from lab.rest.api import Api, Json, path
from lab.rest.structure import Edges, structure, version_of
from lab.workspace.redact import redactor

FINISHED = ("success", "failed")
TASK_STATES = (
    *FINISHED,
    *("scheduled", "queued", "running", "restarting", "deferred", "awaiting_input"),
    *("up_for_retry", "up_for_reschedule", "upstream_failed", "skipped", "removed"),
)
# A mapped task is drawn in the first of these states that any of its instances is in.
WORST_FIRST = ("failed", "upstream_failed", "up_for_retry", "running")


@dataclass(frozen=True, repr=False)
class Run(View):
    dag_id: str
    run_id: str
    state: str
    run_type: str  # "manual", "scheduled", "backfill", "operator_triggered" or "asset_triggered"
    conf: Json
    logical_date: datetime | None
    data_interval: tuple[datetime | None, datetime | None]
    run_after: datetime
    began: datetime  # when it was queued, or last cleared
    started_at: datetime | None
    ended_at: datetime | None
    tasks: tuple[Task, ...]
    edges: Edges
    zone: tzinfo  # the DAG's
    url: str
    _api: Api = field(compare=False)
    command: str = ""  # the `airflow` command that does what made this run

    template = "run"

    def __getitem__(self, name: str) -> Task:
        """A task by its id; one of a mapped task's instances as "square[2]"."""
        by_name = {task.name: task for task in self.tasks}
        if name not in by_name:
            raise not_found("task", name, by_name, f"in this run of {self.dag_id}")
        return by_name[name]

    def __iter__(self) -> Iterator[Task]:
        return iter(self.tasks)

    @cached_property
    def explanation(self) -> explain.Explanation | None:
        """A failed run's cause, for its view. It is worked out when first asked for."""
        if self.state == "failed":
            # Airflow may be down by now, or the run deleted or cleared.
            with contextlib.suppress(LabError):
                if dates.read(self._api.get(self._path)["end_date"]) == self.ended_at:
                    return self.explain()
        return None

    def refresh(self) -> "Run":
        """The run as it is now."""
        return replace(load(self._api, self.dag_id, self.run_id), command=self.command)

    def wait(self, timeout: float | None = DEFAULT_TIMEOUT) -> "Run":
        """The run once it has ended. A failed run is returned, not raised."""

        def unfinished() -> list[Json]:
            return [r for r in under_way(self._api, self.dag_id) if r["dag_run_id"] == self.run_id]

        def detail() -> str:
            found = self._api.all(self._path + "/taskInstances", "task_instances")
            return tally(task["state"] or "not started" for task in found)

        wait_for(self._api, f"the run of {self.dag_id}", unfinished, timeout, detail)
        ended = self.refresh()
        # Explaining a failed run waits for its alerts, and lets its view outlive a reset.
        _ = ended.explanation
        return ended

    def wait_for(self, task: str, state: str, timeout: float | None = 60) -> "Run":
        """The run once a task is in a state on its way, such as "deferred" or "running"."""
        if state not in TASK_STATES:
            raise not_found("task state", state, TASK_STATES)
        now = self

        def unfinished() -> list[Json]:
            nonlocal now
            now = self.refresh()
            # Until a mapped task has expanded, it is one instance with no index.
            unexpanded = any(t.state is None and str(task).startswith(f"{t.name}[") for t in now)
            if not unexpanded and now[task].state == state:
                return []
            if now.state in FINISHED:
                raise Stuck(
                    f"The run has ended with {now[task]}, so that task will not be {state}.",
                    next_step="Trigger a new run, or use `run.wait()` to wait for the end.",
                )
            return [{"dag_id": self.dag_id, "dag_run_id": self.run_id}]

        wait_for(self._api, f"{task} to be {state}", unfinished, timeout, str, task)
        return now

    def xcoms(self) -> XComs:
        place = {task.name: index for index, task in enumerate(self.tasks)}
        entries = [
            XCom(xcoms.task_name(entry), entry["key"], xcoms.value_of(self._api, entry))
            for entry in xcoms.listing(self._api, self.dag_id, self.run_id)
        ]
        entries.sort(key=lambda entry: (place.get(entry.task, len(place)), entry.key))
        return XComs(self.dag_id, tuple(entries), redactor(self._api.workspace))

    def triggered_runs(self) -> "Triggered":
        """The runs that this one has started so far, by TriggerDagRunOperator or by an asset."""
        parent = self.refresh()
        found = child_runs.children_of(self._api, self.dag_id, self.run_id)
        children = tuple(load(self._api, child.dag_id, child.run_id) for child in found)
        return Triggered(parent, children, tuple(child.cause for child in found))

    def explain(self) -> explain.Explanation:
        """Why the run failed, is stuck, or is green but wrong."""
        return explain.of_run(self._api, self.dag_id, self.run_id)

    def timeline(self) -> Timeline:
        """Which task ran when, and what it waited for."""
        now = self.refresh()
        title = f"Timeline of {now.dag_id} ({now.date}): {now.state}"
        return timeline_of(self._api, title, [now], now.url)

    def clear(self) -> "Run":
        """Make Airflow run all of it again, with the DAG's code as it is saved now."""
        freshness.ensure(self._api, self.dag_id)
        self._api.post(self._path + "/clear", {"dry_run": False, "run_on_latest_version": True})
        return load(self._api, self.dag_id, self.run_id)

    def mark(self, state: str) -> "Run":
        """Set the run to "success" or "failed" without running it, as the UI's button does."""
        self._api.patch(self._path, {"state": state})
        return load(self._api, self.dag_id, self.run_id)

    @property
    def date(self) -> str:
        """The logical date in words."""
        if self.logical_date is None:
            return "no logical date"
        # A date with microseconds came from the clock, and would differ in every saved output.
        if self.logical_date.microsecond:
            return "dated when it was triggered"
        return dates.label(self.logical_date, self.zone)

    def panel(self, title: str = "", cause: str | None = None) -> graph.Panel:
        nodes = []
        for task_id, group in groupby(self.tasks, key=lambda task: task.task_id):
            instances = list(group)
            states = [task.state or "not started" for task in instances]
            caption = instances[0].status if instances[0].map_index < 0 else tally(states)
            others = [state for state in states if state not in ("success", "skipped")]
            ranked = [*WORST_FIRST, *others, "skipped", "success"]
            worst = next(state for state in ranked if state in states)
            nodes.append(graph.Node(task_id, caption, worst))
        return graph.Panel(nodes, self.edges, title, self.state, cause)

    @property
    def picture(self) -> str | None:
        return graph.picture([self.panel()])

    @property
    def summary(self) -> str:
        lines = [f"Run of {self.dag_id} ({self.date}): {self.state}"]
        if self.conf:
            lines.append(f"  conf: {self.conf_text}")
        lines += columns((task.name, task.status) for task in self.tasks) or ["  (no tasks)"]
        return "\n".join(lines)

    @property
    def conf_text(self) -> str:
        # Sorted, because PostgreSQL keeps JSON keys in an order of its own.
        return clip(redactor(self._api.workspace)(repr(dict(sorted(self.conf.items())))), 300)

    @property
    def command_text(self) -> str:
        return redactor(self._api.workspace)(self.command)

    def __str__(self) -> str:
        return f"{self.summary}\n{self.explanation}" if self.explanation else self.summary

    @property
    def _path(self) -> str:
        return path("dags", self.dag_id, "dagRuns", self.run_id)


@dataclass(frozen=True, repr=False)
class Triggered(ListView[Run]):
    """The runs that a run started. Its view shows them with their parent."""

    parent: Run
    runs: tuple[Run, ...]
    causes: tuple[str, ...]  # for each run, the parent's task that started it

    template = "triggered"

    @property
    def _items(self) -> tuple[Run, ...]:
        return self.runs

    def wait(self, timeout: float | None = DEFAULT_TIMEOUT) -> "Triggered":
        """The same once the parent and every run that it starts have ended."""
        timeout = wait.seconds(timeout, DEFAULT_TIMEOUT)
        parent = self.parent.wait(timeout)
        child_runs.wait_for_asset_runs(parent._api, parent.dag_id, parent.run_id, timeout)
        for child in parent.triggered_runs():
            child.wait(timeout)
        return parent.triggered_runs()

    @property
    def picture(self) -> str | None:
        pairs = [(self.parent, None), *zip(self.runs, self.causes, strict=True)]
        return graph.picture([run.panel(f"{run.dag_id}: {run.state}", by) for run, by in pairs])

    def __str__(self) -> str:
        lines = [self.parent.summary]
        for run, cause in zip(self.runs, self.causes, strict=True):
            lines += [f"{cause} started:", run.summary]
        return "\n".join(lines if self.runs else [*lines, "It has started no other run."])


def tally(states: Iterator[str] | Sequence[str]) -> str:
    return ", ".join(f"{n} {state}" for state, n in sorted(Counter(states).items()))


def load(api: Api, dag_id: str, run_id: str) -> Run:
    return load_many(api, dag_id, [api.get(path("dags", dag_id, "dagRuns", run_id))])[0]


def load_many(api: Api, dag_id: str, found: list[Json], **narrow: str | None) -> list[Run]:
    """Snapshots of runs of one DAG. `narrow` is a query that their tasks all match."""
    if not found:
        return []
    which = found[0]["dag_run_id"] if len(found) == 1 else "~"
    where = path("dags", dag_id, "dagRuns", which, "taskInstances")
    zone = schedules.zone_of(api, dag_id)
    structure_of = cache(lambda version: structure(api, dag_id, version))
    by_run: dict[str, list[Task]] = {}
    for data in api.all(where, "task_instances", order_by="id", **narrow):
        by_run.setdefault(data["dag_run_id"], []).append(Task.of(api, data))

    def snapshot(data: Json) -> Run:
        run_id, run_after = data["dag_run_id"], datetime.fromisoformat(data["run_after"])
        operators, edges = structure_of(version_of(data))
        place = {task_id: index for index, task_id in enumerate(operators)}
        own = by_run.get(run_id, [])
        own.sort(key=lambda t: (place.get(t.task_id, len(place)), t.task_id, t.map_index))
        return Run(
            dag_id=dag_id,
            run_id=run_id,
            state=data["state"],
            run_type=data["run_type"],
            conf=data["conf"] or {},
            logical_date=dates.read(data["logical_date"]),
            data_interval=(
                dates.read(data["data_interval_start"]),
                dates.read(data["data_interval_end"]),
            ),
            run_after=run_after,
            began=dates.read(data["queued_at"] or data["start_date"]) or run_after,
            started_at=dates.read(data["start_date"]),
            ended_at=dates.read(data["end_date"]),
            tasks=tuple(own),
            edges=edges,
            zone=zone,
            url=api.ui(path("dags", dag_id, "runs", run_id)),
            _api=api,
        )

    return [snapshot(data) for data in found]
