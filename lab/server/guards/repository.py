"""Installs the guards that only a team's repository has."""

import asyncio
import os
from typing import Any

import wrapt

from lab.server.guards import gate, slack_default
from lab.server.guards.gate import programs, rules


def install() -> None:
    if rules.VARIABLE not in os.environ:
        return
    gate.install()
    slack_default.install()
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
