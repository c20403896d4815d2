"""XComs."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from lab.api.models import Json, XCom
from lab.api.runs import ANY, run_path
from lab.api.transport import Transport, path


class XComs:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def find(self, dag_id: str, run_id: str, task_id: str = ANY) -> list[XCom]:
        """Which exist, without their values. Those that hold the UI's buttons are left out."""
        where = run_path(dag_id, run_id) + path("taskInstances", task_id, "xcomEntries")
        xcoms = self._transport.list_of(XCom, where, "xcom_entries")
        return [xcom for xcom in xcoms if not xcom.key.startswith("_link_")]

    def value(self, xcom: XCom) -> Any:
        where = run_path(xcom.dag_id, xcom.run_id)
        where += path("taskInstances", xcom.task_id, "xcomEntries", xcom.key)
        region: Json = {"region_id": xcom.region_id, "region_index": xcom.region_index}
        # Not `deserialize=true`, which turns the string "123" into a number.
        reply = self._transport.call("GET", where, map_index=xcom.map_index, **region)
        return decode(reply["value"])


def decode(stored: Any) -> Any:
    """Undo the tags with which Airflow stores what JSON lacks.

    An object of any other class stays a dict with `__classname__` and `__data__`: importing that
    class would run the user's code here.
    """
    if isinstance(stored, list):
        return [decode(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    value = {key: decode(item) for key, item in stored.items()}
    if (decoder := DECODERS.get(str(value.get("__classname__")))) is None:
        return value
    try:
        return decoder(value["__data__"])
    except (TypeError, ValueError, LookupError, ArithmeticError):  # a set of such dicts, say
        return value


def _datetime(data: Json) -> datetime:
    if not data["tz"]:  # Airflow read it as local time, and the lab's tasks run in UTC
        return datetime.fromtimestamp(data["timestamp"], UTC).replace(tzinfo=None)
    return datetime.fromtimestamp(data["timestamp"], _zone(data["tz"][0]))


def _zone(name: str | int) -> tzinfo:
    if isinstance(name, int):
        return timezone(timedelta(seconds=name))
    # Airflow stores no name for an offset of `datetime.timezone`. The moment is still right.
    return UTC if name in ("UTC", "") else ZoneInfo(name)


DECODERS: dict[str, Callable[[Any], object]] = {
    "builtins.tuple": tuple,
    "builtins.set": set,
    "builtins.frozenset": frozenset,
    "datetime.datetime": _datetime,
    "pendulum.datetime.DateTime": _datetime,
    "datetime.date": date.fromisoformat,
    "pendulum.date.Date": date.fromisoformat,
    "datetime.timedelta": lambda seconds: timedelta(seconds=seconds),
    "decimal.Decimal": lambda number: Decimal(str(number)),  # stored as a float
    "uuid.UUID": UUID,
}
