"""Tells the DAG processor that a parse was requested. lab.server.patches.processor_wakeup listens.

The signal is an empty datagram: it carries no request and gets no answer, and a lost one costs at
most a second.
"""

import contextlib
import socket
from urllib.parse import urlsplit

from airflow.configuration import conf

from lab.workspace import LOOPBACK


def send() -> None:
    """In the API server."""
    with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"", address())


def address() -> tuple[str, int]:
    """The API server's port number, which both know and no other workspace has, but for UDP."""
    api = urlsplit(conf.get("core", "execution_api_server_url"))
    return LOOPBACK if api.hostname == LOOPBACK else "dag-processor", api.port or 80
