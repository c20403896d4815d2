"""A process that has imported Airflow, and becomes one client's `airflow` command."""

import gc
import importlib
import json
import os
import signal
import site
import socket
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from lab.server.launch import airflow_command, preloading

FILES = 5  # a client sends its three streams, a pipe with its request and one for the answer
# Python, the system's loader and Airflow read these once, as they start.
READ_AT_START = ("AIRFLOW", "_AIRFLOW", "PYTHON", "LD_", "DYLD_", "OTEL_", "SQLALCHEMY_")


@dataclass(frozen=True)
class Start:
    """What Airflow's import depended on. A command that would find anything else is declined."""

    environment: dict[str, str]
    changed: list[int]  # when the installed packages and Airflow's own settings were last changed

    @classmethod
    def now(cls) -> "Start":
        return cls(dict(os.environ), _last_changes())

    def suits(self, environment: Mapping[str, str]) -> bool:
        return self.changed == _last_changes() and all(
            self.environment.get(name) == environment.get(name)
            for name in {*self.environment, *environment}
            if name.startswith(READ_AT_START)
        )


def _last_changes() -> list[int]:
    paths = [*map(Path, site.getsitepackages()), Path(os.environ["AIRFLOW_HOME"], "airflow.cfg")]
    return [path.stat().st_mtime_ns for path in paths if path.exists()]


def preload() -> None:
    gc.disable()
    airflow_command.load()
    preloading.import_ahead(preloading.FOR_COMMANDS)
    gc.freeze()  # else the command's end would search all of it once more
    gc.enable()


def wait_and_run(server: socket.socket, start: Start) -> NoReturn:
    """Ends by an exception, as any program does, so that Python closes the command's files."""
    with server:
        _, files, _, _ = socket.recv_fds(server, 1, FILES)
    if len(files) != FILES:
        sys.exit()
    *streams, request_pipe, answer_pipe = files
    with os.fdopen(request_pipe) as sent:
        request = json.load(sent)
    # That provider's commands write to the folder in which Airflow was imported.
    if not start.suits(request["env"]) or request["args"][:1] == ["kubernetes"]:
        sys.exit()
    os.chdir(request["cwd"])
    os.umask(request["umask"])
    _take_environment(start.environment, request["env"])
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGHUP, signal.SIGQUIT):  # the lab may have been started under nohup
        signal.signal(number, signal.SIG_DFL)
    os.write(answer_pipe, b".")
    os.close(answer_pipe)
    _take_streams(streams)
    importlib.invalidate_caches()
    airflow_command.run(request["args"])


def _take_environment(own: Mapping[str, str], wanted: Mapping[str, str]) -> None:
    """Only the differences, so that what Airflow's import has set stays."""
    for name in own.keys() - wanted.keys():
        os.environ.pop(name, None)
    os.environ.update(wanted.items() - own.items())
    tempfile.tempdir = None


def _take_streams(streams: list[int]) -> None:
    """sys.stdout and sys.stderr stay the same objects, since Airflow's loggers hold them."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    # The old one remembers that its file could seek.
    sys.stdin = os.fdopen(0, encoding=sys.stdin.encoding, errors=sys.stdin.errors, closefd=False)


if __name__ == "__main__":
    started = Start.now()
    preload()
    wait_and_run(socket.socket(fileno=int(sys.argv[1])), started)
