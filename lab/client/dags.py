"""A DAG that Airflow knows."""

import json
import shlex
from dataclasses import dataclass, field, replace
from datetime import timedelta, tzinfo

from lab.client import dag_lookup, freshness, ids, polling, reset, run_lists, runs, unpausing
from lab.client.logs import Log, processor_log
from lab.client.run_conf import checked_conf
from lab.client.run_lists import Runs
from lab.client.runs import Run
from lab.diagnosis import explain
from lab.display import View, graph
from lab.display.source import Source
from lab.display.text import columns
from lab.errors import Refused
from lab.rest import dates, finished_backfills
from lab.rest.api import Api, Json, path
from lab.rest.structure import Edges, structure


@dataclass(frozen=True, repr=False)
class Dag(View):
    dag_id: str
    file: str  # relative to dags/
    paused: bool
    schedule_held: bool  # it was unpaused for runs that were asked for, and its schedule is off
    schedule: str
    periodic: bool
    on_the_clock: bool  # a cron schedule; a timedelta counts from wherever a backfill starts
    catchup: bool
    partitioned: bool  # its runs have a partition in place of a logical date
    zone: tzinfo
    operators: dict[str, str]  # by task id
    edges: Edges
    url: str
    _api: Api = field(compare=False)

    template = "dag"

    @property
    def shown_file(self) -> str:
        """Its file, from the project's root."""
        workspace = self._api.workspace
        return workspace.shown(workspace.dag_file(self.file))

    def source(self) -> Source:
        """The code as Airflow last read it."""
        return Source(self.shown_file, self._api.get(path("dagSources", self.dag_id))["content"])

    def runs(self, start: dates.When | None = None, end: dates.When | None = None) -> Runs:
        """Every run, or those with a logical date from `start` to `end` (or on `start` alone)."""
        span = self._span(start, end)
        return run_lists.load(
            self._api, self.dag_id, run_lists.listing(self._api, self.dag_id, span), span
        )

    def wait(
        self,
        start: dates.When | None = None,
        end: dates.When | None = None,
        timeout: float | None = 180,
    ) -> Runs:
        """`runs()`, once no run is under way or due, whoever started it."""

        def unfinished() -> list[Json]:
            # In this order: a run that is created in between is then seen in one or the other.
            due = self._is_due()
            found = polling.under_way(self._api, self.dag_id)
            return found or [{"dag_id": self.dag_id, "dag_run_id": None}] * due

        polling.wait_for(self._api, f"the runs of {self.dag_id}", unfinished, timeout)
        finished_backfills.close(self._api)
        return self.runs(start, end)

    def explain(self) -> explain.Explanation:
        """Why it has no run, or not the runs that you expect, and when its next one is due."""
        return explain.of_dag(self._api, self.dag_id)

    def processor_log(self, since: Run) -> Log:
        """What the DAG processor has logged for this file since a run began."""
        return processor_log(self._api.workspace, self.file, since.began)

    def pause(self) -> "Dag":
        self._api.patch(self._path, {"is_paused": True})
        return replace(self, paused=True, schedule_held=False)

    def unpause(self, *, any_catchup: bool = False) -> "Dag":
        """Unpause the DAG, which starts its schedule.

        If that would start over 100 catchup runs, it is refused unless `any_catchup` is set.
        """
        stored = freshness.ensure(self._api, self.dag_id)
        unpausing.start_schedule(self._api, stored, any_catchup=any_catchup)
        return replace(self, paused=False, schedule_held=False)

    def reset(self) -> "Dag":
        """Forget the DAG's runs, XComs, backfills and logs. It comes back new, and so paused."""
        file = dag_lookup.current(self._api, self.dag_id).file  # so that it can come back
        reset.forget(self._api, self.dag_id)
        dag_lookup.load(self._api, [file])
        return find(self._api, self.dag_id)

    def trigger(
        self,
        conf: Json | str | None = None,
        logical_date: dates.When | None = None,
        run_id: str | None = None,
        unpause: bool = True,
    ) -> Run:
        values = checked_conf(conf)
        ids.check_run_id(run_id)
        stored = freshness.ensure(self._api, self.dag_id)
        when = None if logical_date is None else dates.first_moment(logical_date, stored.zone)
        if when and run_lists.listing(self._api, self.dag_id, (when, when)):
            raise Refused(
                f"{self.dag_id} already has a run for {dates.label(when, stored.zone)}, "
                "and Airflow allows one for each logical date.",
                next_step=f'Rerun it with `af.dag("{self.dag_id}").runs("{when.isoformat()}")[0]'
                f'.clear()`, or forget all runs with `af.dag("{self.dag_id}").reset()`.',
            )
        if unpause:
            unpausing.for_asked_runs(self._api, stored, "a run")
        body = {
            "conf": values,
            "dag_run_id": run_id,
            "logical_date": when and when.isoformat(),
            # SQLite's clock has whole seconds, so "now" would wait for the next one.
            "run_after": (stored.now - timedelta(seconds=1)).isoformat(),
        }
        created = self._api.post(self._path + "/dagRuns", body)
        words = ["airflow", "dags", "trigger", self.dag_id]
        words += ["--conf", json.dumps(values, ensure_ascii=False)] * bool(values)
        words += ["--logical-date", when.isoformat()] if when else []
        words += ["--run-id", run_id] if run_id else []
        [run] = runs.load_many(self._api, self.dag_id, [created])
        return replace(run, command=shlex.join(words))

    @property
    def picture(self) -> str | None:
        nodes = [graph.Node(*task) for task in self.operators.items()]
        return graph.picture([graph.Panel(nodes, self.edges)])

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        after: dict[str, list[str]] = {task_id: [] for task_id in self.operators}
        for upstream, downstream in self.edges:
            after[upstream].append(downstream)
        return [
            (task_id, operator, f">> {', '.join(after[task_id])}" if after[task_id] else "")
            for task_id, operator in self.operators.items()
        ]

    def __str__(self) -> str:
        # Whether it is paused depends on what ran before, so that is left to the HTML.
        title = f"DAG {self.dag_id} ({self.shown_file}), schedule: {self.schedule}"
        return "\n".join([title, *columns(self.rows)])

    @property
    def _path(self) -> str:
        return path("dags", self.dag_id)

    def _span(self, start: dates.When | None, end: dates.When | None) -> run_lists.Span | None:
        if start is None and end is None:
            return None
        return dates.span(start or "1970-01-02", end or start or "", self.zone)

    def _is_due(self) -> bool:
        return bool(self._api.request("GET", "/lab/due", query={"dag_id": self.dag_id}))


def find(api: Api, dag_id: str) -> Dag:
    """The DAG as its files are now: whatever Airflow has yet to read is read first."""
    return describe(api, dag_lookup.current(api, dag_id))


def describe(api: Api, stored: dag_lookup.Stored) -> Dag:
    dag_id = stored.dag_id
    ids.check("DAG", dag_id)
    details, summary = stored.record, stored.record["timetable_summary"]
    operators, edges = structure(api, dag_id)
    for task_id in operators:
        ids.check("task", task_id)
    return Dag(
        dag_id=dag_id,
        file=details["file"],
        paused=details["is_paused"],
        schedule_held=details["is_schedule_held"] and details["next_run_after"] is not None,
        schedule="none" if summary in (None, "None") else summary,
        periodic=details["timetable_periodic"],
        on_the_clock=bool(details["timetable_description"]),
        catchup=details["catchup"],
        partitioned=details["timetable_partitioned"],
        zone=stored.zone,
        operators=operators,
        edges=edges,
        url=api.ui(path("dags", dag_id)),
        _api=api,
    )
