"""Airflow as processes on this machine, with SQLite."""

import contextlib
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from lab import wait
from lab.errors import REINSTALL, BadInput, LabFault, not_found
from lab.runtime import project_settings, settings
from lab.runtime.base import COMPONENTS
from lab.runtime.database import upgrade
from lab.runtime.database.sqlite import SqliteDatabases
from lab.runtime.environments import active, build
from lab.runtime.environments.choice import choose
from lab.runtime.environments.installed import Python
from lab.workspace import LOOPBACK, STATE_NAME, Workspace, processes, programs
from lab.workspace.files import is_same, write_atomic

SERVER = Path(__file__).parents[1] / "server"
# Another Airflow's settings, colours for a terminal, and the logins of JupyterLab and JupyterHub.
NOT_INHERITED = ("AIRFLOW", "_AIRFLOW", "FORCE_COLOR", "CLICOLOR", "JUPYTER", "JPY_")


class Embedded:
    def __init__(self, workspace: Workspace, *, fork: bool = sys.platform == "linux") -> None:
        self._workspace = workspace
        self.forks = fork
        self._folder = workspace.history / "components"
        # One repository may have several Airflows, each with a state folder of its own.
        in_root = workspace.private == workspace.root / STATE_NAME
        self._mark = str(workspace.root if in_root else workspace.private)

    @property
    def inbox_url(self) -> str:
        return self._workspace.state.inbox_url

    @property
    def databases(self) -> SqliteDatabases:
        marked = {processes.MARK: self._mark}
        return SqliteDatabases(self._workspace, lambda: self._environment() | marked)

    def prepare(self) -> None:
        build.provide(choose(self._workspace)).compile(log=self._workspace.private / "compile.log")

    def start(self) -> None:
        workspace = self._workspace
        public_url = _public_url(workspace)
        self.stop()
        workspace.remember(root=str(workspace.root), public_url=public_url)
        state = workspace.claim_ports()
        folders = (self._folder, workspace.logs, workspace.data, workspace.inbox_store.parent)
        for folder in (*folders, workspace.project.workdir, *workspace.dag_folders[1:]):
            folder.mkdir(parents=True, exist_ok=True)
        for log in self._folder.glob("*.log"):
            log.replace(log.with_suffix(".previous"))
        passwords = workspace.airflow_home / "passwords.json"
        write_atomic(passwords, settings.passwords_file(state), mode=0o600)
        write_atomic(workspace.airflow_home / "airflow.cfg", settings.config_file(state), 0o600)
        # With -P, a project's own `lab` or `airflow` folder does not hide the installed package.
        command = [self._python.program, "-P", "-m", "lab.server.launch.launcher"]
        command += ["--folder", str(self._folder)]
        command += ["--commands", str(self._command_socket), *(["--fork"] if self.forks else [])]
        command += ["--host", LOOPBACK, "--port", str(state.inbox_port)]
        command += ["--store", str(workspace.inbox_store)]
        own = {
            processes.MARK: self._mark,
            "SPT_NOENV": "1",  # else Airflow's process titles overwrite the mark
            "LAB_INBOX_SECRET": state.secrets.inbox,
            "LAB_COMPONENT_LOGS": str(self._folder),
        }
        with (self._folder / "launcher.log").open("ab") as log_file:
            subprocess.run(
                command,
                cwd=workspace.project.workdir,
                env=self._environment() | own,
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=log_file,
                start_new_session=True,
            )
        wait.until(
            lambda: self._report() or None,
            timeout=20,
            give_up=lambda: LabFault(
                "The lab's launcher did not start.",
                evidence=self.logs("launcher", 15),
                next_step=REINSTALL,
            ),
        )

    def stop(self) -> None:
        processes.end_all(self._mark)
        earlier = self._workspace.at(Path(self._workspace.state.root))
        if not earlier.state_file.exists():  # the workspace was moved while it ran, not copied
            processes.end_all(str(earlier.root))
        (self._folder / "launcher.json").unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self._command_socket.unlink()

    def status(self) -> dict[str, bool]:
        report = self._report()
        if report and processes.is_marked(report["launcher"], self._mark):
            # The launcher brings back whatever it has not given up on.
            return {"launcher": True} | {c: c not in report["given_up"] for c in COMPONENTS}
        pids = report.get("pids", {})
        return {"launcher": False} | {
            c: c in pids and processes.is_marked(pids[c], self._mark) for c in COMPONENTS
        }

    def logs(self, component: str, lines: int) -> str:
        if component not in (names := ("launcher", *COMPONENTS, "commands")):
            raise not_found("component", component, names)
        try:
            with (self._folder / f"{component}.log").open(encoding="utf-8", errors="replace") as f:
                return "".join(deque(f, lines))
        except FileNotFoundError:
            return ""

    def cli(self, args: Sequence[str], timeout: float) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self._airflow(args),
            # A repository's relative paths start at its root, and not in a notebook's folder.
            cwd=self._workspace.root if self._workspace.project.works_in_root else None,
            env=self._environment() | {"COLUMNS": "100", "NO_COLOR": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )

    def become_cli(self, args: Sequence[str]) -> NoReturn:
        command = self._airflow(args)
        os.execve(command[0], command, self._environment())

    def python(self, code: str, stdin: str, cwd: Path) -> subprocess.CompletedProcess[str]:
        command = [self._python.program, "-I", "-c", code]
        return subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, encoding="utf-8")

    def destroy(self) -> None:
        self.stop()

    @property
    def _python(self) -> Python:
        return active.python(self._workspace)

    @property
    def _command_socket(self) -> Path:
        """Not in the workspace: a socket's path has at most 103 bytes, and copying one fails."""
        name = hashlib.sha256(os.fsencode(self._mark)).hexdigest()[:16]
        return Path(tempfile.gettempdir(), f"airflow-lab-{os.getuid()}", name)

    def _airflow(self, args: Sequence[str]) -> list[str]:
        python = self._python
        upgrade.require_done(self.databases, str(python.airflow))
        client = str(SERVER / "launch" / "command_client.py")
        return [python.program, "-I", "-S", client, str(self._command_socket), *args]

    def _report(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self._folder / "launcher.json").read_bytes()))
        except FileNotFoundError:
            return {}

    def _environment(self) -> dict[str, str]:
        workspace, state = self._workspace, self._workspace.state
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(NOT_INHERITED)}
        inherited |= project_settings.environment(
            workspace, settings.webhook(state, state.inbox_url)
        )
        own = settings.environment(
            state,
            workspace,
            home=workspace.airflow_home,
            server=SERVER,
            api_url=state.url,
            services=(),
            inbox_url=state.inbox_url,
        )
        local = {
            "api.host": LOOPBACK,
            "api.port": str(state.api_port),
            "core.mp_start_method": "fork" if self.forks else "spawn",
            # Airflow's own default cannot hold a % or a ? in the path.
            "database.sql_alchemy_conn": settings.sqlite_url(workspace.database),
            "database.sql_alchemy_connect_args": "lab.server.guards.sqlite.CONNECT_ARGS",
            "database.sql_alchemy_connect_args_async": "lab.server.guards.sqlite.CONNECT_ARGS",
        }
        own |= {settings.variable(setting): value for setting, value in local.items()}
        # A company proxy must not be handed the traffic between the components.
        direct = [LOOPBACK, "localhost", inherited.get("NO_PROXY"), inherited.get("no_proxy")]
        own["NO_PROXY"] = own["no_proxy"] = ",".join(filter(None, direct))
        python = self._python
        own["PATH"] = programs.search_path(Path(python.program).parent)
        if not python.is_own:
            own["PYTHONPATH"] += os.pathsep + str(build.links())
        if sys.platform == "darwin":
            own["OBJC_DISABLE_INITIALIZE_FORK_SAFETY"] = "YES"  # the DAG processor forks there too
        return inherited | own


def _public_url(workspace: Workspace) -> str:
    """The address of Airflow's UI behind a proxy, such as JupyterHub's, which keeps the path."""
    state = workspace.state
    # A workspace that was moved or copied, say from the Hub to a laptop, has left its proxy.
    remembered = state.public_url if is_same(state.root, workspace.root) else ""
    given = os.environ.get("LAB_UI_URL", remembered).rstrip("/")
    if given and not re.fullmatch(r"https?://[^\s/?#]+(/[^\s?#]*)?", given):
        raise BadInput(
            f"LAB_UI_URL is {given!r}, which is not a full URL.",
            next_step="Unset it, or give one such as https://hub.example.org/user/me/airflow.",
        )
    return given
