"""Finds and ends a workspace's processes by a mark in their environment.

A recorded process id may belong to a stranger after a reboot, and a process tree loses its
orphans. A mark is inherited by everything that the launcher starts, and by nothing else. It is
the path of a folder, under any of its spellings.
"""

import contextlib
import os
from collections.abc import Callable

import psutil

from lab import wait
from lab.errors import LabFault
from lab.workspace.files import is_same

MARK = "LAB_PROCESS_OF"


def is_marked(pid: int, mark: str) -> bool:
    try:
        own = psutil.Process(pid).environ().get(MARK)
        return own is not None and is_same(own, mark)
    # On macOS, psutil raises SystemError for a process that exits while it is being read.
    except (psutil.Error, OSError, SystemError):
        return False


def marked(mark: str, sessions: set[int] | None = None) -> list[psutil.Process]:
    """Those with the mark, and all that share a session with one. `sessions` remembers those.

    Once a worker has run a task, Airflow hides its environment from every user but root. The
    launcher starts a session of its own, so no stranger is in one with a marked process.
    """
    sessions = set() if sessions is None else sessions
    session_of = {}
    for process in psutil.process_iter():
        if process.pid == 0:  # macOS lists its kernel, and getsid(0) means the caller's session
            continue
        with contextlib.suppress(OSError):
            session_of[process] = os.getsid(process.pid)
            if is_marked(process.pid, mark):
                sessions.add(session_of[process])
    ours = [process for process, session in session_of.items() if session in sessions]
    return [process for process in ours if process.pid != os.getpid() and _is_alive(process)]


def end_all(mark: str) -> None:
    """Kill at once. Asked politely, Airflow can take over 10 s, and fails the running tasks.

    SQLite loses nothing to a kill, and the next scheduler runs the interrupted tasks again.
    """
    sessions: set[int] = set()
    _end(lambda: marked(mark, sessions))


def end_orphans() -> None:
    """For the launcher: kill what a dead component left, such as its workers and their tasks."""
    launcher = psutil.Process()

    def is_orphan(process: psutil.Process) -> bool:
        try:
            return launcher not in process.parents()
        except psutil.Error:
            return False

    _end(lambda: list(filter(is_orphan, marked(os.environ[MARK]))))


def _end(find: Callable[[], list[psutil.Process]]) -> None:
    killed: list[psutil.Process] = []

    def all_gone() -> bool | None:
        found = find()  # again each time: one may have forked meanwhile
        for process in found:
            # Access is denied to a program that a task runs as another user, as `sudo` does.
            with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                process.kill()
                killed.append(process)
        return None if any(map(_is_alive, killed)) or set(found) & set(killed) else True

    wait.until(
        all_gone,
        timeout=15,
        give_up=lambda: LabFault(
            "Some of the lab's processes would not end.",
            evidence=f"Process ids: {sorted({p.pid for p in killed if _is_alive(p)})}",
            next_step="Run `lab down` again; if they stay, restart the machine.",
        ),
    )


def _is_alive(process: psutil.Process) -> bool:
    """A process that shows as a zombie still holds its ports while any other thread lives."""
    try:
        dead = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        return process.is_running() and not dead
    except (psutil.NoSuchProcess, psutil.AccessDenied):  # macOS counts no threads of a zombie
        return False
