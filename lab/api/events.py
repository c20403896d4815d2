"""Airflow's audit log."""

from typing import Any

from lab.api.models import Event
from lab.api.transport import Transport

HAS_TASK_STATES = (3, 2)


class Events:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    @property
    def has_task_states(self) -> bool:
        """Whether it has a line for each start and end of a task."""
        return self._transport.version >= HAS_TASK_STATES

    def find(
        self, most: int | None = None, *, newest_first: bool = False, **filters: Any
    ) -> list[Event]:
        order = "-event_log_id" if newest_first else "event_log_id"
        return self._transport.list_of(
            Event, "/eventLogs", "event_logs", most, order_by=order, **filters
        )
