"""Starts the embedded lab's components, and starts again any that dies.

Importing Airflow takes seconds and much memory, so on Linux it is imported once and the
components are forked from here. Elsewhere a fork after so many imports is unsafe, and each
component is a program of its own. The runtime stops the launcher and all below it from outside.
"""

import argparse
import contextlib
import json
import math
import multiprocessing
import os
import subprocess
import sys
import time
import traceback
from collections import defaultdict
from pathlib import Path
from typing import NoReturn

import psutil

from lab import wait
from lab.errors import LabFault, Stuck
from lab.server.launch import command, command_server, component, database, requirements
from lab.server.launch.home import link_project_folders
from lab.workspace import processes, storage
from lab.workspace.files import disk_full, write_atomic

# A component that dies this often in this many seconds will not get better by itself.
MAX_DEATHS, DEATH_WINDOW = 5, 60
MAX_STAGGER = 2.4  # seconds that the components wait for a free CPU, all together
PYTHON = (sys.executable, "-P")


class Launcher:
    def __init__(self, folder: Path, commands: Path, fork: bool, inbox_args: list[str]) -> None:
        self._folder = folder
        self._commands = commands
        self._fork = fork
        self._inbox_args = inbox_args
        self._inbox_secret = os.environ.pop("LAB_INBOX_SECRET")  # for the inbox alone
        self._began = command.Start.now()
        self._pids: dict[str, int] = {}
        self._deaths: dict[str, list[float]] = defaultdict(list)
        self._given_up: list[str] = []

    def run(self) -> None:
        link_project_folders()
        self._start("inbox")
        if self._fork:
            try:
                component.preload()
            except SystemExit:  # a requirement is not met, and the log says which
                self._stop_everything()
        # The API server takes by far the longest, so it begins while the database is made.
        first, second, *others = component.COMMANDS
        self._start(first)
        self._migrate()
        self._start(second)
        deadline = time.monotonic() + MAX_STAGGER
        for name in (*others, "commands"):
            # Stagger the starts, so that the API server keeps a CPU to itself.
            _wait_for_a_free_cpu(deadline - time.monotonic())
            self._start(name)
        while self._pids:
            pid, status = os.wait()
            for name in [name for name, known in self._pids.items() if known == pid]:
                self._recover(name, os.waitstatus_to_exitcode(status))

    def _migrate(self) -> None:
        if database.is_migrated():
            return
        # Not in this process, which would keep the memory and hand stale plugins to its forks.
        if not self._fork:
            subprocess.run([*PYTHON, "-m", database.__name__], check=True)
            return
        migration = multiprocessing.get_context("fork").Process(target=database.migrate)
        migration.start()
        migration.join()
        if migration.exitcode:
            sys.exit("The database could not be made or upgraded.")

    def _recover(self, name: str, exit_code: int) -> None:
        del self._pids[name]
        if exit_code == requirements.UNMET:
            print((self._folder / f"{name}.log").read_text(errors="replace").splitlines()[-1])
            self._stop_everything()
        processes.end_orphans()
        # On a full disk the component would only die again, until it was given up.
        wait.until(
            lambda: storage.has_room(self._folder) or None,
            timeout=math.inf,
            give_up=lambda: disk_full(self._folder),
        )
        print(f"{name} ended with code {exit_code}", flush=True)
        now = time.monotonic()
        self._deaths[name] = [t for t in self._deaths[name] if now - t < DEATH_WINDOW] + [now]
        if len(self._deaths[name]) < MAX_DEATHS:
            self._start(name)
        else:
            self._given_up.append(name)
            self._report()

    def _stop_everything(self) -> NoReturn:
        for pid in self._pids.values():
            with contextlib.suppress(psutil.Error):
                for process in [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]:
                    process.kill()
        sys.exit(requirements.UNMET)

    def _start(self, name: str) -> None:
        if (pid := os.fork()) == 0:
            self._detach(name)
            if name == "commands":  # outside the `try`, since its forks end as a program does
                self._serve_commands()
            try:
                self._become(name)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)  # never return into the launcher's own loop
        self._pids[name] = pid
        self._report()

    def _detach(self, name: str) -> None:
        os.setpgid(0, 0)  # so that a signal to its group reaches no other component
        log = os.open(self._folder / f"{name}.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        os.dup2(log, 1)
        os.dup2(log, 2)

    def _serve_commands(self) -> None:
        if self._fork:
            command.preload()
            command_server.CommandServer(self._commands, self._began).run()
        os.execv(sys.executable, [*PYTHON, "-m", command_server.__name__, str(self._commands)])

    def _become(self, name: str) -> None:
        if name == "inbox":
            os.environ["LAB_INBOX_SECRET"] = self._inbox_secret
            os.execv(sys.executable, [*PYTHON, "-m", "lab.server.inbox", *self._inbox_args])
        elif self._fork:
            component.run(name)
        else:
            os.execv(sys.executable, [*PYTHON, "-m", component.__name__, name])

    def _report(self) -> None:
        report = {"launcher": os.getpid(), "pids": self._pids, "given_up": self._given_up}
        with contextlib.suppress(LabFault):  # a full disk must not end the launcher
            write_atomic(self._folder / "launcher.json", json.dumps(report).encode())


def _wait_for_a_free_cpu(timeout: float) -> None:
    def is_free() -> bool | None:
        idle = sum(100 - used for used in psutil.cpu_percent(interval=0.05, percpu=True))
        return idle >= 50 or None

    busy = Stuck("Other programs keep every CPU busy.", next_step="Start all the same.")
    with contextlib.suppress(Stuck):
        wait.until(is_free, timeout=timeout, give_up=lambda: busy, max_pause=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="for logs and launcher.json")
    parser.add_argument("--commands", type=Path, required=True, help="the command server's socket")
    parser.add_argument("--fork", action="store_true")
    options, for_inbox = parser.parse_known_args()
    if os.fork() == 0:  # leave the kernel's process tree, all of which a kernel restart kills
        os.setsid()
        Launcher(options.folder, options.commands, options.fork, for_inbox).run()
