"""Assets and their updates."""

from lab import wait
from lab.api.models import Asset, AssetEvent, QueuedEvent
from lab.api.transport import Transport, path
from lab.errors import NotFound, ServerError

MAX_ASSETS = 2_000
LISTS_QUEUED_RUNS = (3, 4)  # before that, the list fails while a run that an event made is queued
QUEUED_TIMEOUT = 15


class Assets:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def find(self, dag_id: str | None = None) -> list[Asset]:
        """By name: all of them, or those that a DAG produces or is scheduled by."""
        filters = {"dag_ids": dag_id, "only_active": False, "order_by": "name"}
        return self._transport.list_of(Asset, "/assets", "assets", MAX_ASSETS, **filters)

    def events_of_run(self, dag_id: str, run_id: str) -> list[AssetEvent]:
        transport = self._transport
        source = {"source_dag_id": dag_id, "source_run_id": run_id}

        def listed() -> list[AssetEvent] | None:
            try:
                return transport.list_of(
                    AssetEvent, "/assets/events", "asset_events", None, **source
                )
            except ServerError:
                if transport.version >= LISTS_QUEUED_RUNS:
                    raise
                return None

        return wait.until(
            listed,
            timeout=QUEUED_TIMEOUT,
            give_up=lambda: ServerError(
                "Airflow's API server failed to list this run's asset events.",
                evidence="Before 3.4 it does so while a run that one of them started is queued.",
                next_step="Try again once that run has started.",
            ),
            **transport.pauses,
        )

    def queued_for_dag(self, dag_id: str) -> list[QueuedEvent]:
        return self._queued(path("dags", dag_id, "assets"))

    def queued_of_asset(self, asset_id: int) -> list[QueuedEvent]:
        return self._queued(path("assets", asset_id))

    def _queued(self, owner: str) -> list[QueuedEvent]:
        try:
            return self._transport.list_of(QueuedEvent, f"{owner}/queuedEvents", "queued_events")
        except NotFound:  # how early releases of 3.1 say that there is none
            return []
