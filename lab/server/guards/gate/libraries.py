"""Patches three common libraries that would otherwise get round the gate, as they are imported."""

from __future__ import annotations

import importlib.util
import os
import socket
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

from . import rules


def guard() -> None:
    for name in PATCHES.keys() & sys.modules.keys():
        PATCHES[name](sys.modules[name])
    sys.meta_path.insert(0, _PatchOnImport())


class _PatchOnImport:
    """What wrapt's import hooks do, for a Python that lacks wrapt."""

    def __init__(self) -> None:
        self._searching: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in PATCHES or name in self._searching:
            return None
        self._searching.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching.discard(name)
        if spec and spec.loader:
            run = spec.loader.exec_module

            def run_and_patch(module: Any) -> None:
                run(module)
                if module.__name__ == name:  # an archive's modules share one loader
                    PATCHES[name](module)

            spec.loader.exec_module = run_and_patch  # type: ignore[method-assign]
        return spec


def _psycopg2(module: Any) -> None:
    """Its C library uses neither Python's sockets nor a proxy."""
    connect = module._connect

    def guarded(dsn: str, *args: Any, **options: Any) -> Any:
        given = module.extensions.parse_dsn(dsn)
        for key in ("host", "hostaddr"):
            for host in given.get(key, os.environ.get(f"PG{key.upper()}", "")).split(","):
                if not host.startswith("/"):
                    rules.check(host)
        return connect(dsn, *args, **options)

    module._connect = guarded


def _uvloop(module: Any) -> None:
    """It comes with Airflow, and has its own sockets in C."""
    create_connection = module.Loop.create_connection

    async def getaddrinfo(loop: Any, host: Any, port: Any, **options: Any) -> Any:
        return await loop.run_in_executor(None, lambda: socket.getaddrinfo(host, port, **options))

    async def guarded(
        loop: Any, factory: Any, host: Any = None, port: Any = None, **more: Any
    ) -> Any:
        rules.check(host, port)
        return await create_connection(loop, factory, host, port, **more)

    module.Loop.getaddrinfo, module.Loop.create_connection = getaddrinfo, guarded


def _dotenv(module: Any) -> None:
    """`load_dotenv()` would bring back what the lab withheld or redirected in the root's .env."""
    load = module.DotEnv.set_as_environment_variables

    def guarded(file: Any) -> Any:
        applied = Path(rules.settings()["dot_env"]).resolve()
        return True if Path(file.dotenv_path or "").resolve() == applied else load(file)

    module.DotEnv.set_as_environment_variables = guarded


PATCHES = {"psycopg2": _psycopg2, "uvloop": _uvloop, "dotenv.main": _dotenv}
