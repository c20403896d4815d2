"""A DAG that Airflow knows."""

import json
import os
import shlex
from dataclasses import dataclass, field, replace
from datetime import UTC, timedelta, tzinfo

from lab.api import dates, models
from lab.api.models import DagVersion, Edges, Json, RunKey
from lab.api.transport import path
from lab.client import (
    child_runs,
    dag_lookup,
    explaining,
    freshness,
    ids,
    polling,
    reading_back,
    reset,
    run_lists,
    runs,
    stubs,
    unpausing,
)
from lab.client.deployment import Deployment, Remote, require_local
from lab.client.logs import Log
from lab.client.run_conf import checked_conf
from lab.client.run_lists import Runs
from lab.client.runs import Run
from lab.diagnosis.explain import Explanation
from lab.diagnosis.readback import schedule
from lab.diagnosis.readback.schedule import Preview
from lab.display import View, graph
from lab.display.source import Source
from lab.display.text import columns
from lab.errors import BadInput, Refused
from lab.workspace.adjustments import task_id_of


@dataclass(frozen=True, repr=False)
class Dag(View):
    dag_id: str
    file: str  # relative to dags/
    shown_file: str  # from the project's root
    paused: bool
    schedule_held: bool  # it was unpaused for runs that were asked for, and its schedule is off
    url: str
    stubs: dict[str, str] = field(hash=False)  # by task, what its stub does
    _version: DagVersion = field(hash=False)
    _record: models.Dag = field(compare=False)
    _deployment: Deployment = field(compare=False)

    template = "dag"

    @property
    def schedule(self) -> str:
        return self._version.schedule or "none"

    @property
    def schedule_in_words(self) -> str:
        """Such as "0 5 * * * (At 05:00), UTC"."""
        words = schedule.described(self._version) or "none"
        return (
            f"{words}, {self.zone}"
            if self.periodic and self.zone and not schedule.period(self._version)
            else words
        )

    @property
    def periodic(self) -> bool:
        return self._version.periodic

    @property
    def catchup(self) -> bool:
        return self._version.catchup

    @property
    def zone(self) -> tzinfo | None:
        """None if an Airflow that the lab did not start leaves it open."""
        return self._version.time_zone

    @property
    def edges(self) -> Edges:
        return self._version.edges

    @property
    def operators(self) -> dict[str, str]:
        """By task id, in an order that the tasks can run in."""
        tasks = self._version.tasks
        depth = graph.depths(tasks, self.edges)
        in_order = sorted(tasks, key=lambda task_id: (depth[task_id], task_id))
        return {task_id: tasks[task_id].operator for task_id in in_order}

    def source(self) -> Source:
        """The code as Airflow last read it."""
        return Source(self.shown_file, self._deployment.api.dags.source(self.dag_id))

    def runs(self, start: dates.When | None = None, end: dates.When | None = None) -> Runs:
        """Every run, or those with a logical date from `start` to `end` (or on `start` alone)."""
        api, span = self._deployment.api, self._span(start, end)
        records = run_lists.listing(api, self.dag_id, None if self._version.partitioned else span)
        if span and self._version.partitioned:  # its runs have a partition's date instead
            records = [r for r in records if (on := r.scheduled_date) and span[0] <= on <= span[1]]
        return run_lists.load(self._deployment, self.dag_id, records, self._version)

    def wait(
        self,
        start: dates.When | None = None,
        end: dates.When | None = None,
        timeout: float | None = 180,
    ) -> Runs:
        """`runs()`, once no run is under way or due, whoever started it."""
        api = self._deployment.api
        due_run = RunKey(dag_id=self.dag_id, run_id="", logical_date=None)

        def unfinished() -> list[RunKey]:
            # In this order: a run that is created in between is then seen in one or the other.
            dag = api.dags.get(self.dag_id)
            is_due = not dag.paused and dag.next_run_after and dag.next_run_after <= api.now()
            if self._version.is_asset_gated or (self._version.asset_condition and not is_due):
                is_due = child_runs.is_due(api, self.dag_id)
            return api.runs.unfinished(self.dag_id) or ([due_run] if is_due else [])

        polling.wait_for(self._deployment, f"the runs of {self.dag_id}", unfinished, timeout)
        api.backfills.close_finished()
        return self.runs(start, end)

    def preview(self, start: dates.When | None = None, *, runs: int = 5) -> Preview:
        """The schedule read back: in words, with its time zone and its next runs on a time line.

        It also shows which assets have come, and the latest due dates that have no run.
        `start` shows the runs from that date on instead. `runs` is how many, up to 100.

            af.dag("orders").preview("2022-10-01", runs=7)
        """
        find(self._deployment, self.dag_id)  # so that Airflow has read the latest saved changes
        return reading_back.preview(self._deployment, self.dag_id, start, runs)

    def explain(self) -> Explanation:
        """Why it has no run, or not the runs that you expect, and when its next one is due."""
        return explaining.of_dag(self._deployment, self.dag_id)

    def processor_log(self, since: Run) -> Log:
        """What the DAG processor has logged for this file since a run began."""
        instead = "Airflow's API does not serve it. It is in logs/dag_processor/ on that server."
        local = require_local(self._deployment, "read the DAG processor's log", instead)
        title = f"The DAG processor's log of {self.shown_file}"
        return Log.read(title, local.processor_log(self._record, since.began))

    def pause(self) -> "Dag":
        self._deployment.api.transport.require_writable(f"pause {self.dag_id}")
        self._deployment.api.dags.set_paused(self.dag_id, True)
        return replace(self, paused=True, schedule_held=False)

    def unpause(self, *, any_catchup: bool = False) -> "Dag":
        """Unpause the DAG, which starts its schedule.

        If that would start over 100 catchup runs, it is refused unless `any_catchup` is set.
        """
        stored = freshness.ensure(self._deployment, self.dag_id, f"unpause {self.dag_id}")
        unpausing.start_schedule(self._deployment, stored, any_catchup=any_catchup)
        return replace(self, paused=False, schedule_held=False)

    def reset(self) -> "Dag":
        """Delete the DAG's runs, XComs, backfills and logs. It comes back new, and so paused."""
        instead = "That would delete its history for everyone. `run.clear()` runs one run again."
        local = require_local(self._deployment, f"reset {self.dag_id}", instead)
        file = dag_lookup.current(local, self.dag_id).file  # so that it can come back
        reset.forget(local, self.dag_id)
        dag_lookup.load(local, [file])
        return find(local, self.dag_id)

    def trigger(
        self,
        conf: Json | str | None = None,
        logical_date: dates.When | None = None,
        run_id: str | None = None,
        unpause: bool | None = None,
        partition_key: str | None = None,
    ) -> Run:
        deployment, dag_id = self._deployment, self.dag_id
        return trigger(deployment, dag_id, conf, logical_date, run_id, unpause, partition_key)

    @property
    def picture(self) -> str | None:
        stubbed = set(map(task_id_of, self.stubs))
        nodes = [
            graph.Node(task_id, caption, is_stubbed=task_id in stubbed)
            for task_id, caption, _ in self.rows
        ]
        return graph.picture([graph.Panel(nodes, self.edges)])

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        after: dict[str, list[str]] = {task_id: [] for task_id in self._version.tasks}
        for upstream, downstream in self.edges:
            after[upstream].append(downstream)
        stubbed = set(map(task_id_of, self.stubs))
        return [
            (
                task_id,
                f"{operator}, stubbed" if task_id in stubbed else operator,
                f">> {', '.join(after[task_id])}" if after[task_id] else "",
            )
            for task_id, operator in self.operators.items()
        ]

    def __str__(self) -> str:
        # Whether it is paused depends on what ran before, so that is left to the HTML.
        title = f"DAG {self.dag_id} ({self.shown_file}), schedule: {self.schedule_in_words}"
        return "\n".join([title, *columns(self.rows), *self.stub_notes])

    @property
    def stub_notes(self) -> list[str]:
        notes = [f"{name} is stubbed: it {words}." for name, words in self.stubs.items()]
        return columns(([note] for note in notes), indent="")

    def _span(self, start: dates.When | None, end: dates.When | None) -> dates.Span | None:
        if start is None and end is None:
            return None
        earliest = dates.first_moment("1970-01-02", UTC)
        return dates.span(start or earliest, end or start or "", self.zone)


def find(deployment: Deployment, dag_id: str) -> Dag:
    """The DAG as its files are now: whatever the lab's Airflow has yet to read is read first."""
    stored = dag_lookup.current(deployment, dag_id)
    _check_ids(deployment, stored)
    dag = stored.dag
    file = dag.file or dag.location
    if not isinstance(deployment, Remote):
        file = os.path.relpath(deployment.file_of(dag), deployment.workspace.dags)
    return Dag(
        dag_id=dag_id,
        file=file,
        shown_file=deployment.shown_file(dag),
        paused=dag.paused,
        schedule_held=stored.is_schedule_held and stored.next_run_after is not None,
        url=deployment.api.ui(path("dags", dag_id)),
        stubs=stubs.of_dag(deployment, dag_id),
        _version=stored.version,
        _record=dag,
        _deployment=deployment,
    )


def trigger(
    deployment: Deployment,
    dag_id: str,
    conf: Json | str | None,
    logical_date: dates.When | None,
    run_id: str | None,
    unpause: bool | None,
    partition_key: str | None,
) -> Run:
    if partition_key is not None and not isinstance(partition_key, str):
        raise BadInput(
            f"A partition key is a string, and {partition_key!r} is not.",
            next_step='Write it as the DAG does, such as `partition_key="2022-10-02"`.',
        )
    values = checked_conf(conf)
    ids.check_run_id(run_id)
    stored = freshness.ensure(deployment, dag_id, f"trigger {dag_id}")
    _check_ids(deployment, stored)
    zone = stored.version.time_zone
    when = None if logical_date is None else dates.first_moment(logical_date, zone)
    if when and run_lists.listing(deployment.api, dag_id, (when, when)):
        next_step = f'Rerun it with `af.dag("{dag_id}").runs("{when.isoformat()}")[0].clear()`'
        if not isinstance(deployment, Remote):
            next_step += f', or delete all its runs with `af.dag("{dag_id}").reset()`'
        raise Refused(
            f"{dag_id} already has a run for {dates.label(when, zone)}, "
            "and Airflow allows one for each logical date.",
            next_step=f"{next_step}.",
        )
    # SQLite's clock has whole seconds, so "now" would wait for the next one.
    run_after = stored.now - timedelta(seconds=1)
    with unpausing.for_asked_runs(deployment, stored, "a run", unpause):
        record = deployment.api.runs.trigger(
            dag_id,
            conf=values,
            logical_date=when,
            run_id=run_id,
            run_after=run_after,
            partition_key=partition_key,
        )
    words = ["airflow", "dags", "trigger", dag_id]
    if values:
        words += ["--conf", json.dumps(values, ensure_ascii=False)]
    if when:
        words += ["--logical-date", when.isoformat()]
    if run_id:
        words += ["--run-id", run_id]
    [run] = runs.load_many(deployment, [record], stored.version)
    # `airflow dags trigger` has no option for a partition key.
    return replace(run, command="" if partition_key else shlex.join(words))


def _check_ids(deployment: Deployment, stored: dag_lookup.Stored) -> None:
    """The lab's Airflow names a folder of logs after each. Another may keep its logs otherwise."""
    if not isinstance(deployment, Remote):
        ids.check("DAG", stored.dag.dag_id)
        for task_id in stored.version.tasks:
            ids.check("task", task_id)
