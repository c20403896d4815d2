"""Keeps a process ready for the next `airflow` command, which command_client.py asks for.

Each command gets a process of its own. The server tells the client how that ended, and sends it
the signals that the client got. When a client goes away, its command is killed.
"""

import contextlib
import os
import selectors
import signal
import socket
import sys
from pathlib import Path

from lab.server.launch import command
from lab.server.launch.command_client import is_private

CLIENT_TIMEOUT = 5  # seconds; a client speaks as soon as it has connected


class CommandServer:
    def __init__(self, address: Path, start: command.Start | None) -> None:
        """`start` is how this process began, if it holds an imported Airflow to fork from."""
        self._start = start
        self._clients: dict[int, socket.socket] = {}  # by the process id of their command
        self._listener = _listen(address)
        self._child_ended, self._on_signal = socket.socketpair()
        self._selector = selectors.PollSelector()  # the others share their state with a fork

    def run(self) -> None:
        self._on_signal.setblocking(False)
        signal.set_wakeup_fd(self._on_signal.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self._selector.register(self._listener, selectors.EVENT_READ, self._accept)
        self._selector.register(self._child_ended, selectors.EVENT_READ, self._report_ends)
        self._start_spare()
        while True:
            key, _ = self._selector.select()[0]  # one at a time: each may close another's socket
            key.data()

    def _start_spare(self) -> None:
        self._to_spare, from_server = socket.socketpair()
        self._spare = os.fork()
        if self._spare:
            from_server.close()
            return
        os.setpgid(0, 0)  # a terminal signals the command and all that it has started
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for held in (self._listener, self._child_ended, self._on_signal, self._to_spare):
            held.close()
        for client in self._clients.values():
            client.close()
        if self._start:
            command.wait_and_run(from_server, self._start)
        from_server.set_inheritable(True)
        program = [sys.executable, "-P", "-m", command.__name__, str(from_server.fileno())]
        os.execv(sys.executable, program)

    def _accept(self) -> None:
        client, _ = self._listener.accept()
        client.settimeout(CLIENT_TIMEOUT)
        pid = self._spare
        files: list[int] = []
        try:
            _, files, _, _ = socket.recv_fds(client, 1, command.FILES)
            socket.send_fds(self._to_spare, [b"."], files)
        except OSError:  # the client gets no answer, and runs the command itself
            client.close()
        else:
            self._clients[pid] = client
            self._selector.register(client, selectors.EVENT_READ, lambda: self._pass_signal_on(pid))
        for file in files:
            os.close(file)
        self._to_spare.close()
        self._start_spare()

    def _pass_signal_on(self, pid: int) -> None:
        said = b""
        with contextlib.suppress(OSError):
            said = self._clients[pid].recv(1)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, said[0] if said else signal.SIGKILL)
        if not said:
            self._drop(pid).close()

    def _report_ends(self) -> None:
        self._child_ended.recv(1024)
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                pid, status = ended
                if pid in self._clients:
                    with self._drop(pid) as client, contextlib.suppress(OSError):
                        client.send(str(os.waitstatus_to_exitcode(status)).encode())

    def _drop(self, pid: int) -> socket.socket:
        self._selector.unregister(self._clients[pid])
        return self._clients.pop(pid)


def _listen(address: Path) -> socket.socket:
    address.parent.mkdir(mode=0o700, exist_ok=True)
    if not is_private(str(address.parent)):
        raise PermissionError(f"{address.parent} is not this user's alone")
    address.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(address))
    listener.listen()
    return listener


if __name__ == "__main__":
    CommandServer(Path(sys.argv[1]), start=None).run()
