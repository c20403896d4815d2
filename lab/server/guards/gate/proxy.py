"""A small HTTP proxy, which passes on what the rules allow."""

from __future__ import annotations

import base64
import contextlib
import select
import socket
import threading
from typing import BinaryIO
from urllib.parse import SplitResult, unquote, urlsplit

from . import rules

TIMEOUT = 60  # seconds for a connection to be made
CHUNK = 2**16


def start() -> str:
    """Serve on a free port of the loopback address, until this process ends. Gives the URL."""
    listener = socket.create_server(("127.0.0.1", 0))

    def serve() -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=_answer, args=listener.accept()[:1], daemon=True).start()

    threading.Thread(target=serve, name="lab-gate", daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def _answer(client: socket.socket) -> None:
    with client, client.makefile("rb", buffering=0) as stream, contextlib.suppress(OSError):
        try:
            _forward(client, stream)  # type: ignore[arg-type]
        except (rules.HostRefused, ValueError) as error:
            # Not HTTP: given any status, `curl URL` would save the refusal and succeed.
            client.sendall(f"{error}\r\n\r\n".encode())


def _forward(client: socket.socket, stream: BinaryIO) -> None:
    method, target, version = stream.readline(CHUNK).decode("latin-1").split()
    lines = iter(lambda: stream.readline(CHUNK).decode("latin-1").rstrip("\r\n"), "")
    headers = [line for line in lines if not line.lower().startswith(("proxy-", "connection:"))]
    is_tunnel = method == "CONNECT"
    url = urlsplit(f"//{target}" if is_tunnel else target)
    host, port = url.hostname or "", url.port or 80
    rules.check(host, port)
    if upstream := _upstream(host, "https_proxy" if is_tunnel else "http_proxy"):
        rules.trust_this_thread()
        host, port = upstream.hostname or "", upstream.port or 80
        if upstream.username:
            login = unquote(f"{upstream.username}:{upstream.password or ''}").encode()
            headers.append(f"Proxy-Authorization: Basic {base64.b64encode(login).decode()}")
    elif not is_tunnel:
        target = url._replace(scheme="", netloc="").geturl() or "/"
    if not is_tunnel:
        headers.append("Connection: close")  # the client's next request may be for another host
    with socket.create_connection((host, port), TIMEOUT) as server:
        server.settimeout(None)
        if is_tunnel and not upstream:
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            head = "\r\n".join([f"{method} {target} {version}", *headers, "", ""])
            server.sendall(head.encode("latin-1"))
        _relay(client, server)


def _upstream(host: str, variable: str) -> SplitResult | None:
    """The user's own proxy, if they have one for this host."""
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    proxies = rules.settings()["proxies"]
    address = proxies.get(variable) or proxies.get("all_proxy")
    if not address or proxy_bypass_environment(host, {"no": proxies.get("no_proxy", "")}):
        return None
    return urlsplit(address if "://" in address else f"//{address}")


def _relay(client: socket.socket, server: socket.socket) -> None:
    other = {client: server, server: client}
    while True:
        for side in select.select(list(other), [], [])[0]:
            if not (data := side.recv(CHUNK)):
                return
            other[side].sendall(data)
