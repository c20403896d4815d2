"""Several runs of one DAG."""

from dataclasses import dataclass
from datetime import datetime

from lab.client import runs
from lab.client.runs import Run
from lab.display import ListView, calendar
from lab.display.text import columns, count
from lab.rest.api import Api, Json, path

Span = tuple[datetime, datetime]


@dataclass(frozen=True, repr=False)
class Runs(ListView[Run]):
    """Oldest first, by logical date where there is one."""

    dag_id: str
    runs: tuple[Run, ...]
    url: str

    template = "runs"

    @property
    def _items(self) -> tuple[Run, ...]:
        return self.runs

    @property
    def months(self) -> tuple[list[calendar.Month], int]:
        """A calendar, if any run came from a schedule or a backfill."""
        if not any(run.run_type in ("scheduled", "backfill") for run in self.runs):
            return [], 0
        dated = [(run.logical_date, run) for run in self.runs if run.logical_date]
        return calendar.months((when.astimezone(run.zone).date(), run.state) for when, run in dated)

    def __str__(self) -> str:
        rows = [(run.date, run.run_type, run.state) for run in self.runs]
        return "\n".join([f"{count(len(rows), 'run')} of {self.dag_id}", *columns(rows)])


def listing(api: Api, dag_id: str, span: Span | None = None, **query: object) -> list[Json]:
    where = path("dags", dag_id, "dagRuns")
    found = api.all(where, "dag_runs", order_by="id", **_within(span), **query)
    return sorted(found, key=lambda r: datetime.fromisoformat(r["logical_date"] or r["run_after"]))


def load(api: Api, dag_id: str, found: list[Json], span: Span | None = None) -> Runs:
    snapshots = runs.load_many(api, dag_id, found, **_within(span))
    return Runs(dag_id, tuple(snapshots), api.ui(path("dags", dag_id, "runs")))


def _within(span: Span | None) -> dict[str, str]:
    if span is None:
        return {}
    return {"logical_date_gte": span[0].isoformat(), "logical_date_lte": span[1].isoformat()}
