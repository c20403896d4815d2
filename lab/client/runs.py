"""One run of a DAG, as it was when it was looked at."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from itertools import groupby, islice

from lab import wait
from lab.api import dates, models
from lab.api.models import DagVersion, Edges, RunKey
from lab.api.transport import path
from lab.client import child_runs, explaining, freshness, reading_back, stubs
from lab.client.deployment import Deployment
from lab.client.polling import DEFAULT_TIMEOUT, tally, wait_for
from lab.client.tasks import Task
from lab.client.timeline import Timeline, timeline_of
from lab.client.xcoms import XCom, XComs
from lab.diagnosis.explain import Explanation
from lab.diagnosis.explain.wording import listed
from lab.diagnosis.readback.alerts import Alerts
from lab.diagnosis.readback.values import Values
from lab.display import ListView, View, graph
from lab.display.text import MAX_ROWS, clip, columns
from lab.errors import Forbidden, LabError, Stuck, not_found

FINISHED = ("success", "failed")
TASK_STATES = (
    *FINISHED,
    *("scheduled", "queued", "running", "restarting", "deferred", "awaiting_input"),
    *("up_for_retry", "up_for_reschedule", "upstream_failed", "skipped", "removed"),
)
MAX_DRAWN = 5  # triggered runs, in their parent's timeline
# A task with several instances is drawn in the first of these states that any of them is in.
WORST_FIRST = ("failed", "upstream_failed", "up_for_retry", "running")


@dataclass(frozen=True, repr=False, kw_only=True)
class Run(models.Run, View):
    tasks: tuple[Task, ...]
    url: str
    command: str = ""  # the `airflow` command that does what made this run
    # Why it failed, for its view. Only a run that was waited for or marked has this.
    explanation: Explanation | None = field(default=None, compare=False)
    _version: DagVersion = field(compare=False)
    _deployment: Deployment = field(compare=False)

    template = "run"
    __repr__ = View.__repr__

    def __getitem__(self, name: str) -> Task:
        """A task by its id, one of a mapped task's instances as "square[2]", and a loop's
        iteration as "refine.improve#3"."""
        by_name = {task.name: task for task in self.tasks}
        if name not in by_name:
            raise not_found("task", name, by_name, f"in this run of {self.dag_id}")
        return by_name[name]

    def __iter__(self) -> Iterator[Task]:
        return iter(self.tasks)

    @property
    def data_interval(self) -> tuple[datetime | None, datetime | None]:
        return self.data_interval_start, self.data_interval_end

    @property
    def started_at(self) -> datetime | None:
        return self.start_date

    @property
    def ended_at(self) -> datetime | None:
        return self.end_date

    @property
    def edges(self) -> Edges:
        return self._version.edges

    @property
    def zone(self) -> tzinfo:
        """The DAG's time zone, or UTC where that is not known."""
        return self._version.time_zone or UTC

    def refresh(self) -> "Run":
        """The run as it is now."""
        record = self._deployment.api.runs.get(self.dag_id, self.run_id)
        [now] = load_many(self._deployment, [record], self._version)
        is_unchanged = (now.state, now.end_date) == (self.state, self.end_date)
        explanation = self.explanation if is_unchanged else None
        return replace(now, command=self.command, explanation=explanation)

    def wait(self, timeout: float | None = DEFAULT_TIMEOUT) -> "Run":
        """The run once it has ended. A failed run is returned, not raised.

        `timeout` is in seconds: `run = af.trigger("orders").wait(timeout=600)`.
        """
        runs = self._deployment.api.runs
        wait_for(
            self._deployment,
            f"the run of {self.dag_id}",
            lambda: runs.unfinished(self.dag_id, self.run_id),
            timeout,
        )
        return self.refresh()._explained()

    def wait_for(self, task: str, state: str, timeout: float | None = 60) -> "Run":
        """The run once a task is in a state on its way: `run.wait_for("sensor", "deferred")`."""
        if state not in TASK_STATES:
            raise not_found("task state", state, TASK_STATES)
        now = self

        def unfinished() -> list[RunKey]:
            nonlocal now
            now = now.refresh()
            if not now._may_get(str(task)) and now[task].state == state:
                return []
            if now.state in FINISHED:
                raise Stuck(
                    f"The run has ended with {now[task]}, so that task will not be {state}.",
                    next_step="Trigger a new run, or use `run.wait()` to wait for the end.",
                )
            return [now]

        wait_for(self._deployment, f"{task} to be {state}", unfinished, timeout, task)
        return now._explained()

    def xcoms(self) -> XComs:
        """Every value that its tasks stored."""
        xcoms = self._deployment.api.xcoms
        stored = defaultdict(list)
        for xcom in sorted(xcoms.find(self.dag_id, self.run_id), key=lambda xcom: xcom.key):
            stored[xcom.task_id, xcom.map_index].append(xcom)
        now = self if self.state in FINISHED else self.refresh()
        entries = (
            XCom(task.name, xcom.key, xcoms.value(xcom))
            for task in now.tasks
            for xcom in stored[task.task_id, task.map_index]
            if xcom.is_of(task)
        )
        stubbed = frozenset(task.name for task in now.tasks if task.stub)
        return XComs(self.dag_id, tuple(entries), self._deployment.redactor(), stubbed)

    def triggered_runs(self) -> "Triggered":
        """The runs that this one has started so far, by TriggerDagRunOperator or by an asset."""
        api, parent = self._deployment.api, self.refresh()
        xcoms = api.xcoms.find(self.dag_id, self.run_id)
        children = child_runs.children_of(api, parent.tasks, xcoms)
        runs = tuple(load(self._deployment, child.dag_id, child.run_id) for child in children)
        return Triggered(parent, runs, tuple(child.cause for child in children))

    def explain(self) -> Explanation:
        """Why the run failed, is stuck, or is green but wrong."""
        return explaining.of_run(self._deployment, self.dag_id, self.run_id)

    def values(self, task: str | None = None) -> Values:
        """What each task was given, asked Airflow for and returned, with types and origins.

        `task` narrows that to one task, or to one instance such as "square[2]". Each value is
        masked, and cut to 300 characters. `run["total"].xcom()` gives a whole one.

            run.values("total")
        """
        now = self.refresh()
        title = f"Values in this run of {self.dag_id}"
        return reading_back.values_of(self._deployment, title, now._version, now.tasks, task)

    def alerts(self) -> Alerts:
        """Each callback of the run: whether it was called, why not, and what reached the inbox."""
        return reading_back.alerts_of(self._deployment, self.dag_id, self.run_id)

    def timeline(self) -> Timeline:
        """Which task ran when, and what it waited for, with the runs that its tasks triggered."""
        api, now = self._deployment.api, self.refresh()
        title = f"Timeline of {now.dag_id} ({now.date}): {now.state}"
        children: list[tuple[str, Run]] = []
        if any("Trigger" in task.operator for task in now.tasks):
            with contextlib.suppress(Forbidden):
                xcoms = api.xcoms.find(self.dag_id, self.run_id)
                for child in islice(child_runs.triggered_by(api, now.tasks, xcoms), MAX_DRAWN):
                    run = load(self._deployment, child.dag_id, child.run_id)
                    children.append((child.cause, run))
        return timeline_of(self._deployment, title, [now], now.url, children)

    def clear(self) -> "Run":
        """Make Airflow run all of it again, with the DAG's code as it is saved now."""
        freshness.ensure(self._deployment, self.dag_id, "clear the run")
        self._deployment.api.runs.clear(self.dag_id, self.run_id)
        return load(self._deployment, self.dag_id, self.run_id)

    def mark(self, state: str) -> "Run":
        """Set the run to "success" or "failed" without running it, as the UI's button does."""
        self._deployment.api.transport.require_writable("mark the run")
        self._deployment.api.runs.mark(self.dag_id, self.run_id, state)
        return load(self._deployment, self.dag_id, self.run_id)._explained()

    @property
    def date(self) -> str:
        """The logical date in words."""
        return date_of(self, self.zone)

    def panel(self, title: str = "", cause: str | None = None) -> graph.Panel:
        nodes = []
        for task_id, group in groupby(self.tasks, key=lambda task: task.task_id):
            instances = list(group)
            states = [task.state or "not started" for task in instances]
            caption = instances[0].status if instances[0].name == task_id else tally(states)
            is_stubbed = any(task.stub for task in instances)
            if is_stubbed and instances[0].name != task_id:
                caption += f" ({sum(bool(task.stub) for task in instances)} stubbed)"
            if passes := instances[-1].iteration:
                caption = f"loop ×{passes}: {caption}"
            others = [state for state in states if state not in ("success", "skipped")]
            ranked = [*WORST_FIRST, *others, "skipped", "success"]
            worst = next(state for state in ranked if state in states)
            nodes.append(graph.Node(task_id, caption, worst, is_stubbed))
        return graph.Panel(nodes, self.edges, title, self.state, cause)

    @property
    def picture(self) -> str | None:
        return graph.picture([self.panel()])

    @property
    def stubbed(self) -> str:
        """Which of its tasks are stubbed, in words. Empty if none is."""
        names = [task.name for task in self.tasks if task.stub]
        return f"stubbed: {listed(names)}" if names else ""

    @property
    def summary(self) -> str:
        lines = [f"Run of {self.dag_id} ({self.date}): {self.state}"]
        if self.conf:
            lines.append(f"  conf: {self.conf_text}")
        lines += columns((task.name, task.status) for task in self.tasks) or ["  (no tasks)"]
        if any(task.stub for task in self.tasks[MAX_ROWS:]):
            lines.append(f"  {self.stubbed}")
        return "\n".join(lines)

    @property
    def hint(self) -> str:
        is_unexplained = self.state == "failed" and not self.explanation
        return "`run.explain()` says why it failed." if is_unexplained else ""

    @property
    def conf_text(self) -> str:
        # Sorted, because PostgreSQL keeps JSON keys in an order of its own.
        conf = dict(sorted((self.conf or {}).items()))
        return clip(self._deployment.redactor()(repr(conf)), 300)

    @property
    def command_text(self) -> str:
        return self._deployment.redactor()(self.command)

    def __str__(self) -> str:
        return f"{self.summary}\n{self.explanation or self.hint}".rstrip()

    def _explained(self) -> "Run":
        """Explaining a failed run waits for its alerts, and lets its view outlive a reset."""
        if self.state == "failed" and not self.explanation:
            with contextlib.suppress(LabError):  # it may have been deleted meanwhile
                return replace(self, explanation=self.explain())
        return self

    def _may_get(self, name: str) -> bool:
        """Whether a task of that name may yet come, when a mapping expands or a loop goes on."""
        if self.state in FINISHED or any(task.name == name for task in self.tasks):
            return False
        return any(
            (task.state is None or task.iteration)
            and name.startswith((f"{task.task_id}[", f"{task.task_id}#"))
            for task in self.tasks
        )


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
        child_runs.wait_for_asset_runs(parent._deployment, parent.dag_id, parent.run_id, timeout)
        started = parent.triggered_runs()
        return replace(started, runs=tuple(child.wait(timeout) for child in started))

    @property
    def picture(self) -> str | None:
        pairs = [(self.parent, None), *zip(self.runs, self.causes, strict=True)]
        return graph.picture([run.panel(f"{run.dag_id}: {run.state}", by) for run, by in pairs])

    def __str__(self) -> str:
        lines = [self.parent.summary]
        for run, cause in zip(self.runs, self.causes, strict=True):
            lines += [f"{cause} started:", run.summary]
        return "\n".join(lines if self.runs else [*lines, "It has started no other run."])


def date_of(run: RunKey, zone: tzinfo) -> str:
    if run.logical_date is None:
        return f"partition {run.partition_key}" if run.partition_key else "no logical date"
    # A date with microseconds came from the clock, and would differ in every saved output.
    if run.logical_date.microsecond:
        is_scheduled = run.run_id.startswith("scheduled__")
        return f"dated when it was {'scheduled' if is_scheduled else 'triggered'}"
    return dates.label(run.logical_date, zone)


def load(deployment: Deployment, dag_id: str, run_id: str) -> Run:
    return load_many(deployment, [deployment.api.runs.get(dag_id, run_id)])[0]


def load_many(
    deployment: Deployment, records: Sequence[models.Run], known: DagVersion | None = None
) -> list[Run]:
    """Runs of one DAG, with their tasks. `known` is a version of the DAG that need not be read."""
    if not records:
        return []
    api, dag_id = deployment.api, records[0].dag_id
    by_run = defaultdict(list)
    for task in api.tasks.of_runs(records):
        by_run[task.run_id].append(task)
    versions = {known.number: known} if known else {}
    for number in {record.version for record in records} - versions.keys():
        versions[number] = api.dags.version(dag_id, number)
    depths = {number: graph.depths(each.tasks, each.edges) for number, each in versions.items()}

    def snapshot(record: models.Run) -> Run:
        depth, own = depths[record.version], by_run[record.run_id]
        stubbed = stubs.of_run(deployment, record, own)
        tasks = (Task(**vars(t), stub=stubbed.get(t.id), _deployment=deployment) for t in own)

        def place(task: Task) -> tuple[int, str, int, int]:
            return depth.get(task.task_id, len(depth)), task.task_id, task.iteration, task.map_index

        return Run(
            **vars(record),
            tasks=tuple(sorted(tasks, key=place)),
            url=api.ui(path("dags", dag_id, "runs", record.run_id)),
            _version=versions[record.version],
            _deployment=deployment,
        )

    return [snapshot(record) for record in records]
