"""Backfills, and the dates of a DAG's schedule."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from lab.api.models import Backfill, Json, Run, Time, parse
from lab.api.plugin import Count, Plugin
from lab.api.transport import Transport

DEFAULT_ACTIVE_RUNS = 10  # Airflow's
SAMPLE = 200  # dates from which the number in a long range is estimated


@dataclass(frozen=True, kw_only=True)
class DryRun:
    logical_date: Time | None
    partition_date: Time | None = None  # from 3.2


@dataclass(frozen=True, kw_only=True)
class BackfillRequest:
    dag_id: str
    start: datetime
    end: datetime
    reprocess: str
    backwards: bool = False
    max_active_runs: int = DEFAULT_ACTIVE_RUNS
    conf: Json | None = None

    def body(self) -> Json:
        body: Json = {
            "dag_id": self.dag_id,
            "from_date": self.start.isoformat(),
            "to_date": self.end.isoformat(),
            "run_backwards": self.backwards,
            "max_active_runs": self.max_active_runs,
            "reprocess_behavior": self.reprocess,
        }
        return body | {"dag_run_conf": self.conf} if self.conf else body


class Backfills:
    def __init__(self, transport: Transport, plugin: Plugin | None) -> None:
        self._transport = transport
        self._plugin = plugin

    def find(self, dag_id: str) -> list[Backfill]:
        """The oldest first."""
        return self._transport.list_of(Backfill, "/backfills", "backfills", dag_id=dag_id)

    def of_run(self, run: Run) -> Backfill | None:
        """A run does not name its backfill. The first for its date made it, unless one redid it."""
        if run.run_type != "backfill" or not (date := run.scheduled_date):
            return None
        covering = [
            each for each in self.find(run.dag_id) if each.from_date <= date <= each.to_date
        ]
        redoing = [each for each in covering if each.reprocess_behavior != "none"]
        return redoing[-1] if redoing else next(iter(covering), None)

    def create(self, request: BackfillRequest) -> Backfill:
        return parse(Backfill, self._transport.call("POST", "/backfills", request.body()))

    def set_paused(self, backfill: Backfill, paused: bool) -> None:
        self._transport.call("PUT", f"/backfills/{backfill.id}/{'pause' if paused else 'unpause'}")

    def cancel(self, backfill: Backfill) -> None:
        self._transport.call("PUT", f"/backfills/{backfill.id}/cancel")

    def dry_run(self, request: BackfillRequest) -> list[datetime]:
        """The dates that it would run, oldest first."""
        reply = self._transport.request(
            "POST", "/api/v2/backfills/dry_run", body=request.body(), changes_nothing=True
        )
        planned = (parse(DryRun, run) for run in reply["backfills"])
        return sorted(filter(None, (run.logical_date or run.partition_date for run in planned)))

    def dates_between(self, dag_id: str, start: datetime, end: datetime) -> list[datetime]:
        """The past dates of the schedule, except those whose run is under way."""
        if start > end or start >= self._transport.now():
            return []
        request = BackfillRequest(dag_id=dag_id, start=start, end=end, reprocess="completed")
        return self.dry_run(request)

    def count_dates(self, dag_id: str, start: datetime, end: datetime) -> Count:
        """How many past dates the schedule has in a range."""
        if self._plugin:
            return self._plugin.count_dates(dag_id, start, end)
        # Listing years of a minutely schedule would keep the server busy for an hour.
        whole, part = min(end, self._transport.now()) - start, timedelta(hours=12)
        while part < whole:
            if (number := len(self.dates_between(dag_id, start, start + part))) >= SAMPLE:
                return round(number * whole / part), False
            part *= 8
        return len(self.dates_between(dag_id, start, end)), True

    def close_finished(self) -> None:
        """Spare the next backfill Airflow's wait of up to 30 s, where the plugin can."""
        if self._plugin:
            self._plugin.close_backfills()
