"""How the lab finds out what an Airflow has, and what differs between Airflow's versions.

A *target* is a name in Airflow, written "module:Class.attribute". docs/architecture.md lists the
private ones. Every process imports this as it starts, so the module imports none of Airflow.
"""

import functools
import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterable
from importlib import metadata
from typing import TYPE_CHECKING, Any

import wrapt

if TYPE_CHECKING:
    from airflow.timetables.base import TimeRestriction

SUPERVISOR_CHANNEL = "airflow.sdk.execution_time.task_runner:SUPERVISOR_COMMS"


@functools.cache
def version() -> str:
    return metadata.version("apache-airflow")


def minor_version() -> str:
    """Such as "3.4"."""
    return ".".join(version().split(".")[:2])


def first_missing(targets: Iterable[str]) -> str | None:
    """Why one of these targets cannot be had, or None if all can."""
    for target in targets:
        try:
            pkgutil.resolve_name(target)
        except (ImportError, AttributeError) as error:
            if not _is_declared(target):
                return f"{target.partition(':')[2]} is not available ({error})"
    return None


def _is_declared(target: str) -> bool:
    """Whether it is a module's variable that gets its value only later."""
    module, _, name = target.partition(":")
    return name in getattr(sys.modules.get(module), "__annotations__", ())


def wrap(target: str, wrapper: Callable[[Any, Any, Any, Any], Any]) -> None:
    """Have `wrapper(wrapped, instance, args, kwargs)` called in place of a function."""
    module, _, name = target.partition(":")
    wrapt.wrap_function_wrapper(module, name, wrapper)


def replace(target: str, replacement: object) -> None:
    """For a name at the top of a module. It reaches only the code that imports the name later."""
    module, _, name = target.partition(":")
    setattr(importlib.import_module(module), name, replacement)


def is_supervised() -> bool:
    """Whether this process runs a task, a parse, a callback or the triggers for a supervisor."""
    module, _, name = SUPERVISOR_CHANNEL.partition(":")
    return getattr(sys.modules.get(module), name, None) is not None


def start_parse_by_fork(start: Any, _class: Any, args: Any, kwargs: Any) -> Any:
    """A wrapper for the method that starts a parse.

    On macOS, Airflow 3.4 starts a new Python for each parse, which imports Airflow for seconds and
    shares no memory with the DAG processor. It forks for any entry point but its own.
    """
    entry_point = inspect.signature(start).parameters["target"].default
    return start(*args, **{"target": functools.partial(entry_point), **kwargs})


def time_zone(serialized: dict[str, Any]) -> str | int:
    """A stored DAG's zone: a name, or an offset in seconds. Its REST details always say UTC."""
    dag = serialized["dag"]
    # A timetable may name a zone of its own, and then that is the one its dates follow.
    zone: str | int = dag["timetable"]["__var"].get("timezone") or dag["timezone"]
    return zone


def has_callback(serialized: dict[str, Any], *, failed: bool) -> bool:
    """Whether a stored DAG has a callback for a run that failed, or for one that succeeded."""
    return bool(serialized["dag"].get(f"has_on_{'failure' if failed else 'success'}_callback"))


def has_dependencies(serialized: dict[str, Any]) -> bool:
    """Whether a stored DAG triggers or senses another DAG, or has an asset."""
    return bool(serialized["dag"].get("dag_dependencies"))


def time_restriction(stored_dag: Any) -> "TimeRestriction":
    """The dates between which the scheduler makes runs, which those of the tasks count towards.

    The public `next_dagrun_info` applies them too, but logs a long line for every date.
    """
    restriction: TimeRestriction = stored_dag._time_restriction
    return restriction
