"""Runs one of Airflow's components in this process."""

import gc
import importlib
import sys
import threading

from lab.server.launch import database, log_limits

COMMANDS = {
    "api-server": ["api-server"],
    # The log servers listen on every interface, and logs on the same disk need none.
    "scheduler": ["scheduler", "--skip-serve-logs"],
    "dag-processor": ["dag-processor"],
    "triggerer": ["triggerer", "--skip-serve-logs"],
}
JOB_TYPES = {
    "scheduler": "SchedulerJob",
    "dag-processor": "DagProcessorJob",
    "triggerer": "TriggererJob",
}
# What several components need, or what each task and each parse would otherwise import anew.
SHARED_MODULES = [
    "airflow.__main__",
    "airflow.api_fastapi.execution_api.app",
    "airflow.api_fastapi.execution_api.routes",
    "airflow.jobs.dag_processor_job_runner",
    "airflow.jobs.scheduler_job_runner",
    "airflow.jobs.triggerer_job_runner",
    "airflow.sdk.execution_time.task_runner",
    "airflow.providers.standard.decorators.python",
    "airflow.providers.standard.operators.bash",
    "airflow.providers.standard.operators.empty",
    "airflow.providers.standard.operators.trigger_dagrun",
    "airflow.providers.slack.notifications.slack_webhook",
    "a2wsgi",
    "jinja2.ext",
    "uvicorn",
]
# The API server spends its first seconds on these, which need no database.
API_ROUTES = [
    "airflow.api_fastapi.core_api.routes.public",
    "airflow.api_fastapi.core_api.routes.ui",
]


def preload() -> None:
    """Do once, before forking, what every component would do."""
    gc.disable()  # collections during import only cost time
    for module in SHARED_MODULES:
        importlib.import_module(module)
    from airflow.cli.cli_parser import get_parser
    from sqlalchemy.orm import configure_mappers

    configure_mappers()
    get_parser()
    gc.freeze()  # a collection in a child would copy every shared page
    gc.enable()


def run(name: str) -> None:
    from lab.server.launch import held_files
    from lab.server.patches import sqlite

    held_files.watch(name)
    if name == "scheduler":
        sqlite.guard_ended_runs()  # before its first connection
    if name in JOB_TYPES:
        fail_stale_jobs(JOB_TYPES[name])
    if name == "api-server":
        _postpone_garbage_collection()
        for module in API_ROUTES:
            importlib.import_module(module)
        database.wait_until_migrated()
    if name == "dag-processor":
        sqlite.guard_row_locks()
    execute(COMMANDS[name])


def execute(args: list[str]) -> None:
    """The `airflow` command, but with the lab's DAG processor."""
    from airflow.__main__ import main

    from lab.server.launch import held_files, running_triggers

    sys.argv = ["airflow", *args]
    if args[0] in (*COMMANDS, "celery"):
        held_files.watch(args[0])
    if args[0] == "triggerer":
        running_triggers.publish()
    if args[0] == "api-server":  # the one component that never forks, so a thread is safe
        log_limits.enforce_in_background()
    if args[0] == "scheduler":
        log_limits.stop_copying_task_output()
    if args == COMMANDS["dag-processor"]:
        from lab.server.parsing import processor

        processor.run()
    else:
        main()


def _postpone_garbage_collection() -> None:
    """The API server starts by building objects that it keeps. One search of each is enough."""
    usual = gc.get_threshold()

    def resume() -> None:
        gc.freeze()
        gc.set_threshold(*usual)

    gc.set_threshold(usual[0], 10**9)  # the youngest generation only
    # A fixed time, since Airflow gives no signal when it has built the last of its APIs.
    timer = threading.Timer(10, resume)
    timer.daemon = True
    timer.start()


def fail_stale_jobs(job_type: str) -> None:
    """Record that this component's earlier process is dead, which the launcher knows for sure.

    Airflow would wait 30 s for its heartbeat, calling it healthy and leaving its tasks alone.
    """
    from airflow.jobs.job import Job
    from airflow.utils.session import create_session
    from sqlalchemy import update

    with create_session() as session:
        running = update(Job).where(Job.job_type == job_type, Job.state == "running")
        session.execute(running.values(state="failed"))


if __name__ == "__main__":
    run(sys.argv[1])
elif __name__ == "__mp_main__":  # in a worker that the scheduler has spawned, as on macOS
    from lab.server.launch import held_files

    held_files.watch("scheduler")
    log_limits.stop_copying_task_output()
