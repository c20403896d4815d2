"""All that the lab relies on in Airflow and that Airflow does not promise to keep.

tests/server/test_private.py has a test for each, which fails when Airflow changes it. The last
three need running servers, and are held by the tests of freshness and of the pytest plugin.
"""

import selectors
import socket
import sys
from collections.abc import Callable
from typing import Any

from airflow.serialization.definitions.dag import SerializedDAG
from airflow.timetables.base import TimeRestriction


def watch_socket(
    selector: selectors.BaseSelector, watched: socket.socket, on_readable: Callable[[], object]
) -> None:
    """The DAG processor takes a key's data as a handler, true to go on, and a clean-up."""

    def handler(_: socket.socket) -> bool:
        on_readable()
        return True

    selector.register(watched, selectors.EVENT_READ, (handler, selector.unregister))


def time_zone(serialized: dict[str, Any]) -> str | int:
    """A stored DAG's zone: a name, or an offset in seconds. Its REST details always say UTC."""
    dag = serialized["dag"]
    # A timetable may name a zone of its own, and then that is the one its dates follow.
    zone: str | int = dag["timetable"]["__var"].get("timezone") or dag["timezone"]
    return zone


def catches_up(serialized: dict[str, Any]) -> bool:
    """A stored DAG's `catchup`. The public way to it loads all the tasks too."""
    return bool(serialized["dag"].get("catchup"))


def has_callback(serialized: dict[str, Any], *, failed: bool) -> bool:
    """Whether a stored DAG has a callback for a run that failed, or for one that succeeded."""
    return bool(serialized["dag"].get(f"has_on_{'failure' if failed else 'success'}_callback"))


def time_restriction(dag: SerializedDAG) -> TimeRestriction:
    """The dates between which the scheduler makes runs, which those of the tasks count towards.

    The public `next_dagrun_info` applies them too, but logs a long line for every date.
    """
    return dag._time_restriction


def has_dependencies(serialized: dict[str, Any]) -> bool:
    """Whether a stored DAG triggers or senses another DAG, or has an asset."""
    return bool(serialized["dag"].get("dag_dependencies"))


def is_supervised() -> bool:
    """Whether this process runs a task, a parse, a callback or the triggers for a supervisor."""
    runner = sys.modules.get("airflow.sdk.execution_time.task_runner")
    return getattr(runner, "SUPERVISOR_COMMS", None) is not None


def before_parse_request(observe: Callable[[Any, object], None]) -> None:
    """Show each request of a parse, with its process, before the DAG processor answers it."""
    from airflow.dag_processing.processor import DagFileProcessorProcess

    handle = DagFileProcessorProcess._handle_request

    def observed(process: Any, msg: Any, *args: Any, **options: Any) -> None:
        observe(process, msg)
        handle(process, msg, *args, **options)

    DagFileProcessorProcess._handle_request = observed  # type: ignore[method-assign,assignment]


def before_triggers_update(observe: Callable[[bool], None]) -> None:
    """In each round of the triggerer, say whether it has any trigger, or is about to load one."""
    from airflow.jobs.triggerer_job_runner import TriggerRunnerSupervisor

    update = TriggerRunnerSupervisor.update_triggers

    def observed(self: Any, requested_trigger_ids: set[int]) -> None:
        observe(bool(requested_trigger_ids or self.running_triggers or self.creating_triggers))
        update(self, requested_trigger_ids)

    TriggerRunnerSupervisor.update_triggers = observed  # type: ignore[method-assign]
