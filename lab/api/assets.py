"""Assets and their updates."""

import contextlib

from lab import wait
from lab.api.models import Asset, AssetEvent, EventKey, PendingPartition, QueuedEvent, parse
from lab.api.transport import Transport, path
from lab.errors import NotFound, ServerError

MAX_ASSETS = 2_000
LISTS_QUEUED_RUNS = (3, 4)  # before that, the list fails while a run that an event made is queued
QUEUED_TIMEOUT = 15
HAS_STATE_STORE = (3, 3)
DESCRIBES_PARTITIONS = (3, 4)  # the UI's calls for that have another form before
MAX_PENDING = 5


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
                evidence=(
                    "Before 3.4, that happens while a run that such an event started is queued."
                ),
                next_step="Try again once that run has started.",
            ),
            **transport.pauses,
        )

    def last_event(self, asset_id: int) -> EventKey | None:
        """None also on an Airflow whose list of events can fail."""
        if self._transport.version < LISTS_QUEUED_RUNS:
            return None
        query = {"asset_id": asset_id, "order_by": "-timestamp"}
        events = self._transport.list_of(EventKey, "/assets/events", "asset_events", 1, **query)
        return next(iter(events), None)

    def pending_partitions(self, dag_id: str) -> list[PendingPartition]:
        """The few of a DAG's that are nearest to a run. Only the UI's own calls give them."""
        if self._transport.version < DESCRIBES_PARTITIONS:
            return []
        query = {"dag_id": dag_id, "has_created_dag_run_id": False, "limit": 100}
        reply = self._transport.request("GET", "/ui/partitioned_dag_runs", query=query)
        rows = sorted(
            reply["partitioned_dag_runs"],
            key=lambda row: (row["total_required"] - row["total_received"], row["partition_key"]),
        )
        where, pending = "/ui" + path("pending_partitioned_dag_run", dag_id), []
        for row in rows[:MAX_PENDING]:
            query = {"partition_key": row["partition_key"], "partitioned_dag_run_id": row["id"]}
            with contextlib.suppress(NotFound):  # it has got its run meanwhile
                reply = self._transport.request("GET", where, query=query)
                pending.append(parse(PendingPartition, reply))
        return pending

    def clear_state(self, asset_id: int) -> None:
        """Delete all that is in an asset's state store."""
        if self._transport.version >= HAS_STATE_STORE:
            self._transport.call("DELETE", path("assets", asset_id, "state-store"))

    def queued_for_dag(self, dag_id: str) -> list[QueuedEvent]:
        return self._queued(path("dags", dag_id, "assets"))

    def queued_of_asset(self, asset_id: int) -> list[QueuedEvent]:
        return self._queued(path("assets", asset_id))

    def _queued(self, owner: str) -> list[QueuedEvent]:
        try:
            return self._transport.list_of(QueuedEvent, f"{owner}/queuedEvents", "queued_events")
        except NotFound:  # how early releases of 3.1 say that there is none
            return []
