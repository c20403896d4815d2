"""What the lab asks of a place where Airflow runs."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn, Protocol

from lab.runtime.database.base import Databases

COMPONENTS = ("api-server", "scheduler", "dag-processor", "triggerer", "inbox")


class Runtime(Protocol):
    @property
    def inbox_url(self) -> str:
        """Where Airflow's own processes reach the Slack inbox."""

    @property
    def databases(self) -> Databases:
        """Airflow's database as a whole, for an upgrade."""

    def prepare(self) -> None:
        """Do the slow work that a start needs, and leave running components alone."""

    def start(self) -> None:
        """Set every component going, clearing what an earlier start left. Need not wait."""

    def stop(self) -> None:
        """End every component and keep the history. Harmless when nothing runs."""

    def status(self) -> dict[str, bool]:
        """For each component, whether it runs or is about to."""

    def logs(self, component: str, lines: int) -> str:
        """The end of a component's own output."""

    def cli(self, args: Sequence[str], timeout: float) -> subprocess.CompletedProcess[str]:
        """Run `airflow ARGS` and capture its output."""

    def become_cli(self, args: Sequence[str]) -> NoReturn:
        """Replace this process with `airflow ARGS`, which so gets its streams and its signals."""

    def python(self, code: str, stdin: str, cwd: Path) -> subprocess.CompletedProcess[str]:
        """Run Python code on the machine where tasks run, in a folder that they share."""

    def destroy(self) -> None:
        """Stop, and remove whatever history is kept outside the workspace's folder."""
