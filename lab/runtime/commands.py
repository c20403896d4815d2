"""Runs a long command, with a progress line."""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from lab import wait
from lab.display.status import Progress
from lab.errors import LabFault

TIMEOUT = 1800  # for a build, a download or a migration


def last_line(output: str) -> str:
    return output.rpartition("\n")[2].strip()[:70]


def follow(
    title: str,
    command: Sequence[str],
    *,
    log: Path,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    describe: Callable[[str], str] = last_line,
    own_session: bool = False,
) -> str | None:
    """Show what `describe` makes of the output so far. Gives the output if the command fails."""

    def output() -> str:
        return log.read_text(encoding="utf-8", errors="replace").strip()

    def exit_code() -> int | None:
        progress.show(describe(output()))
        return process.poll()

    def too_slow() -> LabFault:
        evidence = "\n".join(output().splitlines()[-12:])
        return LabFault(
            f"{title} took over half an hour.", evidence=evidence, next_step="Try again."
        )

    with log.open("wb") as file, Progress(title) as progress:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=own_session,
        )
        try:
            failed = wait.until(exit_code, timeout=TIMEOUT, give_up=too_slow)
        finally:
            process.terminate()
            process.wait()
    return output() if failed else None
