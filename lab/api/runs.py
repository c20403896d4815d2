"""DAG runs."""

from datetime import datetime
from typing import Any

from lab.api.dates import Span
from lab.api.models import UNFINISHED, Json, Run, RunKey, parse
from lab.api.plugin import Plugin
from lab.api.transport import RETRIES, Transport, path
from lab.errors import ServerError

ANY = "~"  # in place of a DAG's or a run's id
MAX_POLLED = 100  # one page
# The oldest kinds first, since an Airflow refuses a filter for one that it does not know.
RUN_TYPES = (
    *("manual", "scheduled", "backfill", "asset_triggered"),
    *("asset_materialization", "operator_triggered"),
)


def run_path(dag_id: str, run_id: str) -> str:
    return path("dags", dag_id, "dagRuns", run_id)


def within(span: Span | None) -> Json:
    """The filter for logical dates."""
    return {"logical_date_gte": span[0], "logical_date_lte": span[1]} if span else {}


class Runs:
    def __init__(self, transport: Transport, plugin: Plugin | None) -> None:
        self._transport = transport
        self._plugin = plugin

    def get(self, dag_id: str, run_id: str) -> Run:
        return self._transport.get(Run, run_path(dag_id, run_id))

    def find(
        self, dag_id: str, most: int | None = None, order_by: str = "id", **filters: Any
    ) -> list[Run]:
        """By default in the order in which they were created."""
        where = path("dags", dag_id, "dagRuns")
        return self._transport.list_of(Run, where, "dag_runs", most, order_by=order_by, **filters)

    def newest(self, dag_id: str, most: int = 1) -> list[Run]:
        return self.find(dag_id, most, "-id")

    def count_by_type(self, dag_id: str) -> dict[str, int]:
        where = path("dags", dag_id, "dagRuns")
        left, counts = self._transport.count(where), {}
        for run_type in RUN_TYPES:
            if left > 0 and (number := self._transport.count(where, run_type=run_type)):
                counts[run_type] = number
                left -= number
        return counts

    def unfinished(
        self, dag_id: str, run_id: str | None = None, span: Span | None = None
    ) -> list[RunKey]:
        """The queued and running runs, oldest first, for a wait to poll.

        `span` only makes the call cheaper: runs outside it may be in the result.
        """
        if self._plugin:  # polling Airflow's own list takes CPU from the runs
            runs = self._plugin.unfinished_runs(dag_id)
            return [run for run in runs if run_id in (None, run.run_id)]
        if run_id:
            run = self.get(dag_id, run_id)
            return [run] if run.state in UNFINISHED else []
        return [*self.find(dag_id, MAX_POLLED, "run_after", state=UNFINISHED, **within(span))]

    def trigger(
        self,
        dag_id: str,
        *,
        conf: Json,
        logical_date: datetime | None,
        run_id: str | None,
        run_after: datetime,
        partition_key: str | None = None,
    ) -> Run:
        body = {
            "conf": conf,
            "dag_run_id": run_id,
            "logical_date": logical_date and logical_date.isoformat(),
            "run_after": run_after.isoformat(),
        }
        if partition_key is not None:  # Airflow 3.1 refuses the field
            body["partition_key"] = partition_key
        where = path("dags", dag_id, "dagRuns")
        for _ in range(0 if self._plugin else RETRIES):
            try:
                return parse(Run, self._transport.call("POST", where, body))
            except ServerError as error:
                if error.status != 500:  # a proxy's, behind which Airflow may still be at work
                    raise
            # The time tells this run from any other, so it is never created twice.
            if made := self.find(dag_id, run_after_gte=run_after, run_after_lte=run_after):
                return made[0]
        return parse(Run, self._transport.call("POST", where, body))

    def clear(self, dag_id: str, run_id: str) -> None:
        body = {"dry_run": False, "run_on_latest_version": True}
        self._transport.call("POST", run_path(dag_id, run_id) + "/clear", body)

    def mark(self, dag_id: str, run_id: str, state: str) -> None:
        self._transport.call("PATCH", run_path(dag_id, run_id), {"state": state})

    def delete(self, dag_id: str, run_id: str) -> None:
        self._transport.call("DELETE", run_path(dag_id, run_id))
