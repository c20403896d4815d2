"""Finds and ends a workspace's processes by a mark in their environment.

A recorded process id may belong to a stranger after a reboot, and a process tree loses its
orphans. A mark is inherited by everything that the launcher starts, and by nothing else.
"""

import contextlib
import os
from collections.abc import Callable

import psutil

from lab import wait
from lab.errors import LabFault

MARK = "LAB_PROCESS_OF"


def is_marked(pid: int, mark: str) -> bool:
    try:
        return psutil.Process(pid).environ().get(MARK) == mark
    except (psutil.Error, OSError):
        return False


def marked(mark: str) -> list[psutil.Process]:
    return [p for p in psutil.process_iter() if p.pid != os.getpid() and is_marked(p.pid, mark)]


def end_all(mark: str) -> None:
    """Kill at once. Asked politely, Airflow can take over 10 s, and fails the running tasks.

    SQLite loses nothing to a kill, and the next scheduler runs the interrupted tasks again.
    """
    _end(lambda: marked(mark))


def end_orphans() -> None:
    """For the launcher: kill what a dead component left, such as its workers and their tasks."""
    launcher = psutil.Process()

    def is_orphan(process: psutil.Process) -> bool:
        try:
            return launcher not in process.parents()
        except psutil.NoSuchProcess:
            return False

    _end(lambda: list(filter(is_orphan, marked(os.environ[MARK]))))


def _end(find: Callable[[], list[psutil.Process]]) -> None:
    killed: list[psutil.Process] = []

    def all_gone() -> bool | None:
        found = find()  # again each time: one may have forked meanwhile
        for process in found:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
                killed.append(process)
        return None if found or any(map(_holds_on, killed)) else True

    wait.until(
        all_gone,
        timeout=15,
        give_up=lambda: LabFault(
            "Some of the lab's processes would not end.",
            evidence=f"Process ids: {sorted({p.pid for p in killed if _holds_on(p)})}",
            next_step="Run `lab down` again; if they stay, restart the machine.",
        ),
    )


def _holds_on(process: psutil.Process) -> bool:
    """A dying process loses its environment before it lets go of its ports."""
    try:
        dead = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        return process.is_running() and not dead
    except psutil.NoSuchProcess:
        return False
