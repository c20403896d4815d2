"""`airflow ARGS`, handed to the command server so that nobody waits for Airflow's import.

    python -I -S command_client.py SOCKET ARGS...

This program stands in for the command: it lends it its streams, passes signals on, and ends as it
ends. Where no server takes the command, it becomes the ordinary, slow one. It starts for every
command, so it imports only a little of the standard library.
"""

import contextlib
import json
import os
import signal
import socket
import stat
import sys

PASSED_ON = (
    signal.SIGINT,
    signal.SIGTERM,
    signal.SIGHUP,
    signal.SIGQUIT,
    signal.SIGWINCH,
    signal.SIGTSTP,
    signal.SIGCONT,
)
# Files that only this process has open, as a shell makes for `<(...)`.
OWN_FILES = ("/dev/fd/", "/proc/self/")


def is_private(folder: str) -> bool:
    """The folder is among the temporary files, where another user could have made it first."""
    found = os.lstat(folder)
    return found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700


def run_on_server(address: str, args: list[str]) -> int | None:
    """The exit code, negative for a signal. None if the command was not begun."""
    with socket.socket(socket.AF_UNIX) as server:
        try:
            if not is_private(address.rpartition("/")[0]):
                return None
            server.connect(address)
            if not _begin(server, args):
                return None
        except OSError:
            return None
        _pass_signals_on(server)
        with contextlib.suppress(ConnectionError):
            if exit_code := server.recv(16):
                return int(exit_code)
    print("The lab's Airflow was stopped while this command ran.", file=sys.stderr)
    return 1


def _begin(server: socket.socket, args: list[str]) -> bool:
    """Whether the command's process has taken the request."""
    umask = os.umask(0)
    os.umask(umask)
    cwd = os.getcwd()  # noqa: PTH109 (pathlib would slow every command)
    (request_out, request_in), (answer_out, answer_in) = os.pipe(), os.pipe()
    socket.send_fds(server, [b"."], [0, 1, 2, request_out, answer_in])
    os.close(request_out)
    os.close(answer_in)
    with os.fdopen(request_in, "w") as request:
        json.dump({"args": args, "env": dict(os.environ), "cwd": cwd, "umask": umask}, request)
    return bool(os.read(answer_out, 1))


def _pass_signals_on(server: socket.socket) -> None:
    def pass_on(number: int, _frame: object) -> None:
        pauses = number == signal.SIGTSTP  # Ctrl-Z
        with contextlib.suppress(OSError):  # the command has just ended
            server.send(bytes([signal.SIGSTOP if pauses else number]))
        if pauses:
            os.kill(os.getpid(), signal.SIGSTOP)

    for number in PASSED_ON:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, pass_on)


def main(address: str, *args: str) -> None:
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # an early Ctrl-C needs no traceback
    names_own_file = any(folder in arg for arg in args for folder in OWN_FILES)
    exit_code = None if names_own_file else run_on_server(address, list(args))
    if exit_code is None:
        os.execv(
            sys.executable, [sys.executable, "-P", "-m", "lab.server.launch.airflow_command", *args]
        )
    if exit_code < 0:  # a shell stops a loop or a script only if the signal itself ended this
        if exit_code != -signal.SIGKILL:
            signal.signal(-exit_code, signal.SIG_DFL)
        os.kill(os.getpid(), -exit_code)
    sys.exit(exit_code)


if __name__ == "__main__":
    main(*sys.argv[1:])
