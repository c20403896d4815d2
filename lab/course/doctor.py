"""Checks ahead of time that this machine can run the course. The report holds no secret."""

import os
import platform
import shutil
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from lab import course
from lab.course import session
from lab.course.layout import workspace_at
from lab.display.status import no_notices
from lab.errors import LabError, LabFault
from lab.runtime import docker, runtime_of
from lab.runtime.docker import GB
from lab.runtime.embedded import Embedded
from lab.workspace import LOOPBACK, free_port

MIN_MEMORY, MIN_DISK = 1.5 * GB, 1 * GB  # free, for Airflow with JupyterLab
# On macOS no process shares Airflow's imports with another. docs/speed.md has the figures.
MIN_MEMORY_UNFORKED = 3 * GB
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


@dataclass(frozen=True)
class Result:
    name: str
    ok: bool
    words: str

    def __str__(self) -> str:
        return f"{'ok  ' if self.ok else 'FAIL'} {self.name}: " + self.words.replace(
            "\n", "\n     "
        )


def system(_runtime: str) -> str:
    name = f"{platform.system()} {platform.release()} on {platform.machine()}"
    if platform.system() not in ("Linux", "Darwin"):
        raise LabFault(f"Airflow does not run on {name}.", next_step="Use WSL2: `wsl --install`.")
    if platform.release().endswith("-Microsoft"):  # WSL2 says "-microsoft-standard-WSL2"
        raise LabFault("This is WSL 1.", next_step="Run `wsl --set-version YOUR_DISTRO 2`.")
    return f"{name}, {os.cpu_count()} cores"


def python(_runtime: str) -> str:
    version = platform.python_version()
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        raise LabFault(f"This is Python {version}.", next_step="Install with Python 3.11 to 3.14.")
    return version


def memory(runtime: str) -> str:
    unforked = runtime == "embedded" and not Embedded(workspace_at(Path())).forks
    least = MIN_MEMORY_UNFORKED if unforked else MIN_MEMORY
    return _enough(psutil.virtual_memory().available, least, "Close other programs.")


def disk(_runtime: str) -> str:
    return _enough(shutil.disk_usage(".").free, MIN_DISK, "Free some space on this disk.")


def ports(_runtime: str) -> str:
    try:
        with socket.create_server((LOOPBACK, free_port())) as server:
            socket.create_connection(server.getsockname(), timeout=5).close()
    except OSError as error:
        raise LabFault(
            f"A program cannot reach a port on {LOOPBACK}: {error}.",
            next_step="Allow loopback connections in your firewall or VPN client.",
        ) from None
    return f"a free port on {LOOPBACK} can be opened and reached"


def proxies(_runtime: str) -> str:
    # Names only: a proxy's address may hold a password.
    names = sorted(name for name, value in os.environ.items() if value and name.upper() in PROXIES)
    if not names:
        return "none set"
    return (
        f"{', '.join(names)} set. The lab bypasses the proxy; your browser must too, for "
        f"{LOOPBACK}."
    )


def containers(runtime: str) -> str:
    try:
        docker.require(engine := docker.engine(), workers=0)
    except LabFault as fault:
        if runtime == "compose":
            raise
        return f"not needed. For the Compose runtime only: {fault.what}"
    return f"{engine.version} with Compose {engine.compose_version}"


def real_run(runtime: str) -> str:
    """In a workspace of its own, so that the learner's history and inbox stay as they are."""
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, no_notices():
        workspace = workspace_at(Path(folder))
        course.lay_out(workspace.root)
        try:
            af = session.start(workspace.root, runtime=runtime)
            run = af.trigger("test_slack_notification").wait()
            if run["success_job"].state != "success":
                raise LabFault(
                    "A task that should succeed did not.",
                    evidence=str(run),
                    next_step="Send this report to whoever runs the course.",
                )
            af.slack.wait_for("failed_job", since=run)
        except LabError as error:
            error.evidence = workspace.masker()(error.evidence)
            raise
        finally:
            runtime_of(workspace).destroy()
    return f"Airflow started, ran tasks and sent an alert in {time.monotonic() - started:.0f} s"


CHECKS: dict[str, Callable[[str], str]] = {
    "Platform": system,
    "Python": python,
    "Memory": memory,
    "Disk": disk,
    "Ports": ports,
    "Proxies": proxies,
    "Docker": containers,
    "A real run": real_run,
}


def examine(runtime: str) -> Iterator[Result]:
    """Each result as soon as it is known. The real run is tried only if all else is well."""
    well = True
    for name, check in CHECKS.items():
        if check is real_run and not well:
            return
        try:
            yield Result(name, True, check(runtime))
        except LabError as error:
            well = False
            yield Result(name, False, str(error).replace(f"{Path.home()}/", "~/"))


def _enough(free: float, least: float, cure: str) -> str:
    words = f"{free / GB:.1f} GB free"
    if free < least:
        raise LabFault(f"Only {words}; the lab needs {least / GB:g} GB.", next_step=cure)
    return words
