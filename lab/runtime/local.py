"""The Airflow that the lab runs for a workspace, with its API and its files."""

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import httpx

from lab import wait
from lab.api import logs
from lab.api.client import Api
from lab.api.models import Dag, RunKey, Task
from lab.api.plugin import Plugin
from lab.api.transport import Transport, detail_of
from lab.errors import START, LabError, LabFault, NotRunning, ServerError
from lab.workspace import ADDED_BUNDLE, DAGS_BUNDLE, USERNAME, Workspace, broken_plugins, storage
from lab.workspace.redact import redactor


class Local:
    def __init__(self, workspace: Workspace, status: Callable[[], dict[str, bool]]) -> None:
        """`status` says of each component whether its process runs."""
        self.workspace = workspace
        self._status = status
        self.api = Api(_Server(workspace, self.stopped_components))
        self.plugin = Plugin(self.api.transport)

    def stopped_components(self) -> list[str]:
        """The components whose process is gone and is not being brought back."""
        return [name for name, runs in self._status().items() if not runs and name != "launcher"]

    def dag(self, dag_id: str) -> Dag:
        return self.api.dags.get(dag_id)

    def redactor(self) -> Callable[[str], str]:
        return redactor(self.workspace)

    def file_of(self, dag: Dag) -> Path:
        folder = self.workspace.added if dag.bundle == ADDED_BUNDLE else self.workspace.dags
        return Path(os.path.normpath(folder / (dag.file or "")))

    def shown_file(self, dag: Dag) -> str:
        return self.workspace.shown(self.file_of(dag))

    def task_log(self, task: Task, attempt: int) -> logs.Source:
        return self._source(logs.files_of_task(self.workspace.logs, task, attempt))

    def processor_log(self, dag: Dag, since: datetime) -> logs.Source:
        """What the DAG processor has logged about a DAG's file: its parses and DAG callbacks."""
        place = dag.bundle or DAGS_BUNDLE, dag.file or ""
        return self._source(logs.files_of_processor(self.workspace.logs, *place, since), since)

    def callback_log(self, run: RunKey, callback_id: str) -> logs.Source:
        """That of a deadline's `SyncCallback`, which a worker runs."""
        folder = self.workspace.logs / "executor_callbacks" / run.dag_id / run.run_id
        return self._source([folder / callback_id])

    def _source(self, files: list[Path], since: datetime | None = None) -> logs.Source:
        sizes = {file: file.stat().st_size for file in files if file.is_file()}
        place = " and ".join(map(self.workspace.shown, sizes))
        return logs.Source(sizes, self.redactor(), since, f"in {place}")


def not_running() -> NotRunning:
    return NotRunning("Airflow is not running in this workspace.", next_step=START)


class _Server:
    """Its address is read at each request, since a restart may move it to another port."""

    has_plugin = True
    read_only = False
    poll_interval = wait.FIRST_PAUSE
    retry_timeout = 60.0

    def __init__(self, workspace: Workspace, stopped: Callable[[], list[str]]) -> None:
        self._workspace = workspace
        self._stopped = stopped

    @property
    def url(self) -> str:
        return self._workspace.state.url

    @property
    def ui_url(self) -> str:
        return self._workspace.state.ui_url

    def http_client(self) -> httpx.Client:
        # Plain HTTP to this machine: it needs no proxy, and loading certificates only costs time.
        return httpx.Client(timeout=60, trust_env=False, verify=False)

    def log_in(self, transport: Transport, *, again: bool) -> str:
        login = {"username": USERNAME, "password": self._workspace.state.secrets.password}
        reply = transport.send("POST", "/auth/token", json=login)
        reply.read()
        if reply.is_server_error:
            raise ServerError(
                f"Airflow's API server failed at the lab's login, with status {reply.status_code}.",
                evidence=detail_of(reply),
                next_step=broken_plugins.next_step(self._workspace, "api-server"),
            )
        if reply.is_error:
            raise LabFault(
                "Airflow refused the lab's login.",
                evidence=detail_of(reply),
                next_step="Run `lab down`, then `lab up`.",
            )
        return str(reply.json()["access_token"])

    def check(self, *, answered: bool) -> None:
        storage.check(self._workspace)
        if not answered and "api-server" in self._stopped():
            raise not_running() from None

    def no_answer(self, evidence: str) -> LabError:
        return LabFault(
            "Airflow's API server did not answer.",
            evidence=evidence,
            next_step="Run the cell again. If it happens again, read `lab logs api-server`.",
        )

    def after_server_error(self) -> str:
        return "Read `lab logs api-server`."
