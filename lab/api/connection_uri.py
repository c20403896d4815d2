"""Reads a connection as a task does from `AIRFLOW_CONN_…`: a URI, or a JSON object."""

import json
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from lab.api.models import Json
from lab.errors import BadInput

FIELDS = ("conn_type", "host", "port", "schema", "login", "password", "extra", "description")
MAX_PORT = 65535


def fields_of(uri: str, *, needs_type: bool = True) -> Json:
    """Every one of `FIELDS`, with `extra` as a dict. No error shows the text: it holds secrets."""
    try:
        if not isinstance(uri, str):
            raise _Unreadable(f"It is a {type(uri).__name__}, and must be a string.")
        text = uri.strip()
        fields = dict.fromkeys(FIELDS) | (_from_json if text.startswith("{") else _from_uri)(text)
        if needs_type and not fields["conn_type"]:
            raise _Unreadable("It does not name its type, such as `http` or `postgres`.")
        fields["extra"] = _extra(fields["extra"])
    except _Unreadable as error:
        raise BadInput(
            "Airflow cannot read that as a connection.",
            evidence=str(error),
            next_step="Write it as type://login:password@host:port/schema?name=value. In a "
            "password, write / as %2F, @ as %40, ? as %3F and # as %23.",
        ) from None
    kind = fields["conn_type"] or ""
    return fields | {"conn_type": "postgres" if kind == "postgresql" else kind.replace("-", "_")}


class _Unreadable(Exception):
    """Its message quotes nothing of the connection."""


def _from_uri(uri: str) -> Json:
    kind, separator, rest = uri.partition("://")
    if not separator or not kind.replace("-", "").replace("+", "").replace(".", "").isalnum():
        raise _Unreadable("It does not start with a type and ://. Write _ in a type as -.")
    protocol, has_protocol, address = rest.rpartition("://")  # as in http://https://example.org
    if has_protocol and not protocol.replace("+", "").replace("-", "").isalnum():
        raise _Unreadable("It has :// inside a password or a value. Write that as %3A%2F%2F.")
    if protocol.endswith(kind):  # Airflow removes both, and then finds no host
        raise _Unreadable(
            f"It has {kind}:// twice. Write it once, or write the connection as JSON."
        )
    try:
        parts = urlsplit(f"//{address}")
        port = parts.port
    except ValueError:
        raise _Unreadable("What follows the host's colon is not a port number.") from None
    if parts.fragment:  # Airflow would drop it without a word
        raise _Unreadable("It has a #, which ends a URI.")
    host = unquote(parts.hostname or "")
    if "/" in host:  # a path, such as a SQLite file's, keeps its capital letters
        host = unquote(parts.netloc.rpartition("@")[2].partition(":")[0])
    query = dict(parse_qsl(parts.query, keep_blank_values=True))
    return {
        "conn_type": kind.lower(),
        "host": f"{protocol}://{host}" if has_protocol and host else host,
        "port": port,
        "schema": unquote(parts.path[1:]),
        "login": parts.username and unquote(parts.username),
        "password": parts.password and unquote(parts.password),
        "extra": query.get("__extra__", query),  # every value of a query stays a string
    }


def _from_json(text: str) -> Json:
    try:
        fields: Json = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _Unreadable(f"It is not valid JSON: {error}.") from None
    if fields.keys() == {"uri"} and isinstance(fields["uri"], str):
        return _from_uri(fields["uri"])
    if unknown := sorted(fields.keys() - set(FIELDS)):
        raise _Unreadable(f"A connection has no {unknown[0]!r}. It has {', '.join(FIELDS)}.")
    for name in fields.keys() - {"port", "extra"}:
        if not isinstance(fields[name], str | None):
            raise _Unreadable(f"Its {name} must be a string.")
    port = str(fields.get("port") or "")
    if port and not (port.isdecimal() and float(port) <= MAX_PORT):
        raise _Unreadable(f"Its port is not a number up to {MAX_PORT}.")
    return fields | {"port": int(port) if port else None}


def _extra(given: Any) -> Json:
    try:
        extra = json.loads(given) if given and isinstance(given, str) else given or {}
    except (ValueError, RecursionError):
        extra = None
    if not isinstance(extra, dict):
        raise _Unreadable("Its extra is not a JSON object.")
    return extra
