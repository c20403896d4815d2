"""Notes the secrets of each connection that Airflow reads, so that the lab can mask them.

That covers those made in the UI or by a command, whose passwords the REST API never gives back.
"""

import contextlib
import json
from pathlib import Path
from typing import Any

import wrapt

from lab import masking
from lab.workspace import secret_store

CONNECTION = "airflow.models.connection:Connection"
TARGETS = [CONNECTION]

_noted: set[str] = set()


def install() -> None:
    wrapt.register_post_import_hook(_listen, CONNECTION.partition(":")[0])


def fields_of(connection: Any) -> dict[str, Any]:
    """Of the SDK's connection or the database's, with `extra` as a dict."""
    extra = None
    with contextlib.suppress(ValueError):
        extra = json.loads(connection.extra or "{}")
    names = ("host", "port", "schema", "login", "password")
    return {name: getattr(connection, name) for name in names} | {
        "conn_type": connection.conn_type or "generic",
        "extra": extra if isinstance(extra, dict) else {},
    }


def _listen(module: Any) -> None:
    from sqlalchemy import event

    event.listen(module.Connection, "load", _note)


def _note(connection: Any, _query: object) -> None:
    from airflow.configuration import conf

    if secrets := masking.secrets_in("", fields_of(connection)) - _noted:
        logs = Path(conf.get("logging", "base_log_folder"))
        with contextlib.suppress(OSError):  # on a full disk, the next read tries again
            secret_store.add(logs, conf.get("core", "fernet_key"), secrets)
            _noted.update(secrets)
