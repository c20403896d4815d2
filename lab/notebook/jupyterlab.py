"""JupyterLab on a workspace's lessons."""

import contextlib
import os
import platform
import secrets
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx

from lab import wait
from lab.course import companion
from lab.errors import LabFault
from lab.notebook import first_page
from lab.workspace import LOOPBACK, Workspace, free_port, programs
from lab.workspace.browser_pass import SECRET_VARIABLE, TOKEN_VARIABLE
from lab.workspace.files import disk_errors

CONFIG = Path(__file__).parent / "config"  # no pop-up about Jupyter's news; Markdown is rendered
JUPYTERLAB = (sys.executable, "-P", "-m", "lab.notebook.run_jupyterlab")


@dataclass(frozen=True)
class Server:
    url: str  # of the lesson to go on with, with the login token
    _process: subprocess.Popen[bytes]

    def wait(self) -> None:
        self._process.wait()


def treat_hangup_as_interrupt() -> None:
    """Closing the terminal, or `kill`, then cleans up just as Ctrl-C does."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _interrupt_once)


@contextlib.contextmanager
def serving(
    workspace: Workspace, *, open_browser: bool, meanwhile: Callable[[str], object] = lambda _: None
) -> Iterator[Server]:
    """`meanwhile` is given the lesson's address while JupyterLab starts and the browser opens."""
    port, token = free_port(8888), secrets.token_hex(24)
    page, own_files = first_page.address(workspace), workspace.private / "jupyter"
    options: dict[str, object] = {
        "ServerApp.ip": LOOPBACK,
        "ServerApp.port": port,
        "ServerApp.port_retries": 0,
        "ServerApp.root_dir": workspace.root,
        # Backups are in .lab/, and in a repository so are the learner's DAG files.
        "ContentsManager.allow_hidden": True,
        "ServerApp.allow_root": True,  # WSL2 and containers often have no other user
        "ServerApp.open_browser": open_browser,
        # Jupyter hands the browser a file, to keep the token off its command line. Under WSL2 the
        # browser is Windows's, and cannot open that file.
        "ServerApp.use_redirect_file": not _is_wsl(),
        "LabApp.open_browser": open_browser,
        "LabApp.default_url": page,
        # By default, all of a user's labs would share one set of open tabs.
        "LabApp.workspaces_dir": own_files / "workspaces",
        "ServerApp.identity_provider_class": "lab.notebook.identity.WithAirflow",
        # A "python3" kernel registered for this user would be another Python, without the lab.
        "ServerApp.kernel_spec_manager_class": "lab.notebook.kernels.OwnKernel",
        # Left to itself Jupyter opens a login shell, and Debian's then resets PATH.
        "ServerApp.terminado_settings": "shell_command=" + os.environ.get("SHELL", "sh"),
    }
    if not workspace.project.has_course:
        options |= {
            "AsyncFileContentsManager.checkpoints_class": "lab.notebook.checkpoints.InOneFolder",
            "FileCheckpoints.checkpoint_dir": own_files / "checkpoints",
        }
    own = {
        TOKEN_VARIABLE: token,
        SECRET_VARIABLE: " ".join(each.state.secrets.api for each in companion.both(workspace)),
        "PATH": programs.search_path(CONFIG / "bin"),
        "JUPYTER_CONFIG_PATH": str(CONFIG),
    }
    log = workspace.private / "jupyter.log"
    with disk_errors(log), log.open("wb") as output:
        process = subprocess.Popen(
            [*JUPYTERLAB, *(f"--{name}={value}" for name, value in options.items())],
            cwd=workspace.root,  # where a terminal opens
            env=os.environ | own,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,  # Ctrl-C is for the lab; JupyterLab would ask a question
        )
    address = f"http://{LOOPBACK}:{port}"
    url = f"{address}{page}?token={token}"

    def failed() -> LabFault:
        return LabFault(
            "JupyterLab did not start.",
            evidence="\n".join(log.read_text(errors="replace").splitlines()[-10:]),
            next_step=f"Its whole output is in {workspace.shown(log)}.",
        )

    def answers() -> bool | None:
        if process.poll() is not None:
            raise failed()
        with contextlib.suppress(httpx.TransportError):
            return http.get(f"{address}/api").is_success or None
        return None

    try:
        meanwhile(url)
        with httpx.Client(trust_env=False) as http:
            wait.until(answers, timeout=90, give_up=failed)
        yield Server(url, process)
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()


def _is_wsl() -> bool:
    return "WSL_DISTRO_NAME" in os.environ or "microsoft" in platform.release().lower()


def _interrupt_once(*_: object) -> None:
    # make passes Ctrl-C on, and people press it twice; neither may cut the clean-up short.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
