"""Several runs of one DAG."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Any

from lab.api import models
from lab.api.client import Api
from lab.api.dates import Span
from lab.api.models import DagVersion
from lab.api.runs import within
from lab.api.transport import path
from lab.client import runs, stubs
from lab.client.deployment import Deployment
from lab.client.runs import Run
from lab.display import ListView, calendar
from lab.display.text import MAX_ROWS, columns, count

BATCH = 100  # runs whose tasks are read together


@dataclass(frozen=True, repr=False)
class Runs(ListView[Run]):
    """Oldest first, by logical date where there is one.

    In a long list, a run's tasks are read only when that run is taken from the list.
    """

    dag_id: str
    records: tuple[models.Run, ...]
    url: str
    _version: DagVersion = field(compare=False)
    _deployment: Deployment = field(compare=False)
    _loaded: dict[str, Run] = field(default_factory=dict, compare=False)

    template = "runs"

    @property
    def runs(self) -> tuple[Run, ...]:
        return tuple(self)

    @property
    def zone(self) -> tzinfo:
        return self._version.time_zone or UTC

    def __len__(self) -> int:
        return len(self.records)

    def __iter__(self) -> Iterator[Run]:
        return self._in_batches(self.records)

    def in_state(self, state: str) -> Iterator[Run]:
        return self._in_batches(tuple(run for run in self.records if run.state == state))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self._in_batches(self.records[index]))
        return self._load((self.records[index],))[0]

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        return [(self.date_of(run), run.run_type, run.state) for run in self.records]

    @property
    def date_heading(self) -> str:
        return "partition" if self._version.partitioned else "logical date"

    @property
    def months(self) -> tuple[list[calendar.Month], int]:
        """A calendar, if any run came from a schedule or a backfill."""
        if not any(run.run_type in ("scheduled", "backfill") for run in self.records):
            return [], 0
        dated = [(run.logical_date, run.state) for run in self.records if run.logical_date]
        return calendar.months((when.astimezone(self.zone).date(), state) for when, state in dated)

    def date_of(self, run: models.Run) -> str:
        return runs.date_of(run, self.zone)

    def stubbed_in(self, run: models.Run) -> str:
        """In words. Known for the runs that a view lists, and it needs no request."""
        return self._loaded[run.run_id].stubbed if run.run_id in self._loaded else ""

    def url_of(self, run: models.Run) -> str:
        return self.url + path(run.run_id)

    def __str__(self) -> str:
        notes = map(self.stubbed_in, self.records)
        rows = [(*row, note) for row, note in zip(self.rows, notes, strict=True)]
        body = columns(rows) if rows else [f"  {self.hint}"]
        return "\n".join([f"{count(len(self), 'run')} of {self.dag_id}", *body])

    @property
    def hint(self) -> str:
        """For an empty list."""
        return f'If you expected one, `af.dag("{self.dag_id}").explain()` says why there is none.'

    def _in_batches(self, records: tuple[models.Run, ...]) -> Iterator[Run]:
        for start in range(0, len(records), BATCH):
            yield from self._load(records[start : start + BATCH])

    def _load(self, records: tuple[models.Run, ...]) -> list[Run]:
        lacking = [record for record in records if record.run_id not in self._loaded]
        for run in runs.load_many(self._deployment, lacking, self._version):
            self._loaded[run.run_id] = run
        return [self._loaded[record.run_id] for record in records]


def listing(api: Api, dag_id: str, span: Span | None = None) -> list[models.Run]:
    records = api.runs.find(dag_id, **within(span))
    return sorted(records, key=lambda run: run.scheduled_date or run.run_after)


def load(
    deployment: Deployment, dag_id: str, records: list[models.Run], version: DagVersion
) -> Runs:
    url = deployment.api.ui(path("dags", dag_id, "runs"))
    result = Runs(dag_id, tuple(records), url, version, deployment)
    if len(records) <= BATCH:
        result._load(result.records)
    else:
        result._load(tuple(r for r in records[:MAX_ROWS] if stubs.may_have_run(deployment, r)))
    return result
