"""Which hosts this process may reach, and the refusal for all others."""

from __future__ import annotations

import contextlib
import fnmatch
import ipaddress
import json
import logging
import os
import shlex
import socket
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# JSON. "file" holds the user's choices, "own" lists the lab's containers, and "dot_env" is the
# repository's. The gate adds the user's own "proxies", and "opened": the hosts of the connections
# that were looked up.
VARIABLE = "LAB_GATE"
MAIL_PORTS = (25, 465, 587)

_settings: dict[str, Any] = {}
_names: dict[str, set[str]] = {}  # for an IP address, the allowed names that resolved to it
_thread = threading.local()


class HostRefused(RuntimeError):
    """Not an OSError, which clients take for a passing fault, and retry or hide."""


def settings() -> dict[str, Any]:
    if not _settings:
        _settings.update(json.loads(os.environ[VARIABLE]))
    return _settings


def choices() -> dict[str, Any]:
    """Read anew each time, so that a choice needs no restart. With no file, nothing is allowed."""
    try:
        return dict(json.loads(Path(settings()["file"]).read_bytes()))
    except (OSError, ValueError):
        return {}


def open_to(hosts: Iterable[str]) -> None:
    """For this process, and for the programs that it starts from now on."""
    settings()["opened"] = sorted({*settings().get("opened", ()), *hosts})


def trust_this_thread() -> None:
    """For the proxy, which reaches an allowed host through the user's own proxy."""
    _thread.is_trusted = True


def resolved(name: object, addresses: Iterable[object]) -> None:
    for address in addresses:
        _names.setdefault(_plain(address), set()).add(_plain(name))


def check(host: object, port: object = None, *, is_mail: bool = False) -> None:
    """Raise unless this process may reach a host, given by name or by IP address."""
    if getattr(_thread, "is_trusted", False):
        return
    name = _plain(host)
    names = {name, *_names.get(name, ())}
    is_mail = is_mail or port in MAIL_PORTS
    if any(map(_is_this_machine, names)):
        if not is_mail:  # a relay on this machine would pass mail on
            return
        name = "localhost"
        names.add(name)
    patterns = [*settings().get("opened", ()), *choices().get("hosts", ())]
    if any(fnmatch.fnmatchcase(each, pattern) for each in names for pattern in patterns):
        return
    what = "mail through" if is_mail else "a connection to"
    message = (
        f"The lab refused {what} {name}, since that host is not allowed. "
        f"To allow it, run `lab up --allow-host {shlex.quote(name)}`."
    )
    report(message)  # also where the code catches the error
    raise HostRefused(message)


def report(message: str) -> None:
    if "airflow" in sys.modules:
        logging.getLogger("airflow.task").error(message)
    else:
        print(message, file=sys.stderr, flush=True)


def _is_this_machine(name: str) -> bool:
    with contextlib.suppress(ValueError):
        address = ipaddress.ip_address(name)
        return address.is_loopback or address.is_unspecified
    own = ("", "localhost", _plain(socket.gethostname()), *settings()["own"])
    return name in own or name.endswith(".localhost")


def _plain(host: object) -> str:
    text = host.decode(errors="replace") if isinstance(host, bytes) else str(host or "")
    text = text.lower().rstrip(".")
    return text[len("::ffff:") :] if text.startswith("::ffff:") and "." in text else text
