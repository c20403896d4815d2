"""What a workspace remembers between starts: its runtime, ports and secrets."""

import base64
import secrets
import socket
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from lab.errors import LabFault

LOOPBACK = "127.0.0.1"
USERNAME = "admin"
# Below the range that systems hand to outgoing connections, which could take a remembered port.
PORTS = range(20_000, 30_000)


@dataclass(frozen=True, repr=False)
class Secrets:
    password: str = field(default_factory=lambda: secrets.token_hex(8))
    jwt: str = field(default_factory=lambda: secrets.token_hex(32))
    api: str = field(default_factory=lambda: secrets.token_hex(32))
    inbox: str = field(default_factory=lambda: secrets.token_hex(12))
    database: str = field(default_factory=lambda: secrets.token_hex(16))
    fernet: str = field(
        default_factory=lambda: base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
    )


def free_port(preferred: int = 0) -> int:
    """`preferred` if nothing listens there, else another free port."""
    for port in filter(None, [preferred, *(secrets.choice(PORTS) for _ in range(100))]):
        with socket.socket() as probe:
            # As the servers do: a port that only just closed counts as free.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((LOOPBACK, port))
            except OSError:
                continue
            return port
    raise LabFault(
        f"No port on {LOOPBACK} could be opened.",
        next_step="Check that this machine allows programs to listen on its loopback address.",
    )


@dataclass(frozen=True)
class State:
    root: str  # where the workspace was at its last start
    runtime: str = "embedded"
    workers: int = 0
    api_port: int = field(default_factory=free_port)
    inbox_port: int = field(default_factory=free_port)
    secrets: Secrets = field(default_factory=Secrets)
    public_url: str = ""  # where a browser reaches Airflow, if a proxy stands between them

    def for_copy(self, root: str) -> "State":
        """With ports and a login of its own, a copy cannot reach the original's Airflow.

        The other secrets stay, since the history that was copied with it needs them.
        """
        login = replace(self.secrets, password=Secrets().password)
        return State(root, self.runtime, self.workers, secrets=login)

    @property
    def url(self) -> str:
        """For requests from this machine. Airflow serves under its public address's path."""
        return f"http://{LOOPBACK}:{self.api_port}{urlsplit(self.public_url).path}"

    @property
    def ui_url(self) -> str:
        """For links."""
        return self.public_url or self.url

    @property
    def inbox_url(self) -> str:
        return f"http://{LOOPBACK}:{self.inbox_port}"
