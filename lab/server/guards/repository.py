"""Installs the guards that only a team's repository has."""

import asyncio
import os
import socket
from pathlib import Path
from typing import Any

import wrapt

from lab.server.guards import gate, slack_default
from lab.server.guards.gate import programs, rules


def install() -> None:
    if rules.VARIABLE not in os.environ:
        return
    gate.install()
    slack_default.install()
    wrapt.register_post_import_hook(_guard_psycopg2, "psycopg2")
    wrapt.register_post_import_hook(_guard_uvloop, "uvloop")
    wrapt.register_post_import_hook(_guard_dotenv, "dotenv.main")
    wrapt.register_post_import_hook(_guard_triggers, "airflow.jobs.triggerer_job_runner")


def before_dag_code() -> None:
    """Call in a process that is about to import a DAG file or to run triggers."""
    if rules.VARIABLE in os.environ:
        programs.listen()


def _guard_triggers(module: Any) -> None:
    def run(wrapped: Any, _runner: Any, args: Any, options: Any) -> Any:
        before_dag_code()
        wrapt.wrap_function_wrapper(asyncio.BaseEventLoop, "getaddrinfo", look_up)
        return wrapped(*args, **options)

    def look_up(wrapped: Any, _loop: Any, args: Any, options: Any) -> Any:
        # asyncio looks up in a thread, from which a refusal would not reach the trigger's own log.
        rules.check(args[0] if args else options["host"])
        return wrapped(*args, **options)

    wrapt.wrap_function_wrapper(module, "TriggerRunner.run", run)


def _guard_psycopg2(module: Any) -> None:
    """Its C library uses neither Python's sockets nor a proxy, and most repositories have it."""

    def connect(wrapped: Any, _: Any, args: Any, options: Any) -> Any:
        given = module.extensions.parse_dsn(args[0])
        for key in ("host", "hostaddr"):
            for host in given.get(key, os.environ.get(f"PG{key.upper()}", "")).split(","):
                if not host.startswith("/"):
                    rules.check(host)
        return wrapped(*args, **options)

    wrapt.wrap_function_wrapper(module, "_connect", connect)


def _guard_uvloop(module: Any) -> None:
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


def _guard_dotenv(module: Any) -> None:
    """`load_dotenv()` would bring back what the lab withheld or redirected in the root's .env."""
    ours = Path(os.environ["LAB_ROOT"], ".env")

    def load(wrapped: Any, file: Any, args: Any, options: Any) -> Any:
        is_ours = file.dotenv_path and Path(file.dotenv_path).resolve() == ours.resolve()
        return True if is_ours else wrapped(*args, **options)

    wrapt.wrap_function_wrapper(module, "DotEnv.set_as_environment_variables", load)
