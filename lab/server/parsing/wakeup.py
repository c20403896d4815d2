"""Wakes the DAG processor, which otherwise looks for parse requests once a second.

No setting shortens that second, and every edit in a notebook would wait for it. The signal is an
empty datagram: it carries no request and gets no answer, and a lost one costs only that second.
"""

import contextlib
import os
import selectors
import socket
from urllib.parse import urlsplit

from airflow.configuration import conf

from lab.server import compat
from lab.workspace import LOOPBACK


def listen(selector: selectors.BaseSelector) -> None:
    """In the DAG processor."""
    listener = socket.socket(type=socket.SOCK_DGRAM)
    with contextlib.suppress(OSError):  # another program has the port
        listener.bind(_address())
        os.register_at_fork(after_in_child=listener.close)
        compat.watch_socket(selector, listener, lambda: listener.recv(1))


def send() -> None:
    """In the API server."""
    with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"", _address())


def _address() -> tuple[str, int]:
    """The API server's port number, which both know and no other workspace has, but for UDP."""
    api = urlsplit(conf.get("core", "execution_api_server_url"))
    return LOOPBACK if api.hostname == LOOPBACK else "dag-processor", api.port or 80
