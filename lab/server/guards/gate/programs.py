"""Sends other programs, and libraries in C, through the gate's proxy."""

from __future__ import annotations

import functools
import inspect
import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import proxy, rules

PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "ftp_proxy", "grpc_proxy")
CLOSED = "http://127.0.0.1:9"  # nothing listens there; for a process that runs no DAG code
ON_PATH = str(Path(__file__).parents[1] / "on_path")  # closes the gate in a Python that is started

_proxies: dict[int, str] = {}  # by process id, since a fork has none of its parent's threads


def guard() -> None:
    # Only the first process sees the user's own proxy. Allowed hosts are reached through it.
    given = {name.lower(): value for name, value in sorted(os.environ.items()) if value}
    own = {name: given[name] for name in (*PROXY_VARIABLES, "no_proxy") if name in given}
    is_first = "proxies" not in rules.settings()
    rules.settings().setdefault("proxies", own)
    _set_environment(CLOSED if is_first else given.get("http_proxy", CLOSED))  # its parent's
    start = subprocess.Popen.__init__
    signature = inspect.signature(start)

    @functools.wraps(start)
    def guarded(*args: Any, **options: Any) -> None:
        """Also for a program that is given an environment of its own, as `env=` does."""
        call = signature.bind(*args, **options)
        given = call.arguments.get("env")
        pairs = (os.environ if given is None else given).items()
        environment = {os.fsdecode(name): os.fsdecode(value) for name, value in pairs}
        environment.update(_variables(listen()), PYTHONPATH=_python_path(environment))
        call.arguments["env"] = environment
        start(*call.args, **call.kwargs)

    subprocess.Popen.__init__ = guarded  # type: ignore[method-assign]


def listen() -> str:
    """Start this process's proxy, whose refusals so go to the log of this very task."""
    if os.getpid() not in _proxies:
        _proxies[os.getpid()] = proxy.start()
    _set_environment(_proxies[os.getpid()])
    os.putenv("PYTHONPATH", _python_path(os.environ))  # for `os.system`
    return _proxies[os.getpid()]


def _set_environment(address: str) -> None:
    """Python's own clients see no proxy if they need none: a socket's refusal is the clearer."""
    needs_proxy = rules.settings()["proxies"].keys() - {"no_proxy"}
    for name, value in _variables(address).items():
        if name.lower() in PROXY_VARIABLES and not needs_proxy:
            os.environ.pop(name, None)
            os.putenv(name, value)  # C libraries and programs see this, and `os.environ` does not
        else:
            os.environ[name] = value


def _variables(address: str) -> dict[str, str]:
    direct = ["127.0.0.1", "localhost", "::1", "0.0.0.0", *rules.settings()["own"]]
    variables = {**dict.fromkeys(PROXY_VARIABLES, address), "no_proxy": ",".join(direct)}
    variables.update({name.upper(): value for name, value in variables.items()})
    return {**variables, rules.VARIABLE: json.dumps(rules.settings())}


def _python_path(environment: Mapping[str, str]) -> str:
    others = environment.get("PYTHONPATH", "").split(os.pathsep)
    return os.pathsep.join(dict.fromkeys(filter(None, [ON_PATH, *others])))
