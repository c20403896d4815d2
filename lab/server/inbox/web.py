"""The inbox's HTTP side.

POST /services/<channel>/<secret>   a webhook
GET /health                         needs no secret and holds no data

These need `Authorization: Bearer <secret>`:

GET /messages?after=<id>&since=<unix time>
DELETE /messages
POST /rate-limit?posts=<count>&retry_after=<seconds>
"""

import contextlib
import hmac
import json
import re
import socket
import socketserver
import sqlite3
import sys
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote

from lab.server.inbox.payload import Rejected, accept
from lab.server.inbox.store import Store

LARGEST_POST = 1024 * 1024
SILENCE_SECONDS = 10
DRAIN_SECONDS = 2
WEBHOOK = re.compile(r"/services/([^/]+)/([^/]+)")
CHANNEL = re.compile(r"[\w-]{1,80}")


class RateLimit:
    """Refuses a number of posts on request."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._posts = self._retry_after = 0

    def set(self, posts: int, retry_after: int) -> None:
        with self._lock:
            self._posts, self._retry_after = posts, retry_after

    def check(self) -> None:
        with self._lock:
            if self._posts > 0:
                self._posts -= 1
                raise Rejected(429, "rate_limited", {"Retry-After": str(self._retry_after)})


# Not http.server's own server class, which looks its name up in DNS before it listens.
class InboxServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True  # a stalled client must not hold up the exit
    request_queue_size = 128

    def __init__(self, address: tuple[str, int], store: Store, secret: str) -> None:
        super().__init__(address, Handler)
        self.store = store
        self.secret = secret
        self.rate_limit = RateLimit()


class Handler(BaseHTTPRequestHandler):
    server: InboxServer
    timeout = SILENCE_SECONDS

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the client left
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Say nothing: the stock log quotes the request line, which holds the secret."""

    def _serve(self) -> None:
        try:
            answer = self._route()
        except Rejected as refusal:
            self._refuse(refusal)
        except sqlite3.Error as error:
            _log(f"The store failed: {error}")
            self._refuse(Rejected(500, "rollup_error"))
        else:
            if answer is None:
                self._send(200, "ok", {})
            else:
                self._send(200, json.dumps(answer), {"Content-Type": "application/json"})

    do_GET = do_POST = do_DELETE = _serve

    def _route(self) -> dict[str, object] | None:
        path, _, query = self.path.partition("?")
        if webhook := WEBHOOK.fullmatch(path):
            self._receive(*map(unquote, webhook.groups()))
            return None
        route = (self.command, path)
        if route == ("GET", "/health"):
            return None
        if path not in ("/messages", "/rate-limit"):
            raise Rejected(404, "no_service")
        self._require_secret(self.headers.get("Authorization", "").removeprefix("Bearer "))
        asked = dict(parse_qsl(query))
        try:
            if route == ("GET", "/messages"):
                after, since = int(asked.get("after", 0)), float(asked.get("since", 0))
                return self.server.store.page(after, since)
            if route == ("DELETE", "/messages"):
                self.server.store.clear()
                self.server.rate_limit.set(0, 0)
            elif route == ("POST", "/rate-limit"):
                self.server.rate_limit.set(int(asked["posts"]), int(asked["retry_after"]))
            else:
                raise Rejected(405, "method_not_allowed")
        except (KeyError, ValueError, OverflowError):
            raise Rejected(400, "invalid_arguments") from None
        return None

    def _receive(self, channel: str, secret: str) -> None:
        self._require_secret(secret)
        if not CHANNEL.fullmatch(channel):
            raise Rejected(404, "channel_not_found")
        if self.command != "POST":
            raise Rejected(400, "invalid_payload")
        body = self._body()
        self.server.rate_limit.check()
        self.server.store.add(channel, accept(body, self.headers.get_content_type()))
        _log("Took a message")

    def _require_secret(self, given: str) -> None:
        if not hmac.compare_digest(given.encode(), self.server.secret.encode()):
            raise Rejected(403, "invalid_token")

    def _body(self) -> bytes:
        declared = self.headers.get("Content-Length", "")
        if not re.fullmatch(r"[0-9]{1,20}", declared):
            raise Rejected(411, "length_required")
        length = int(declared)
        if length > LARGEST_POST:
            raise Rejected(413, "payload_too_large")
        body = self.rfile.read(length)
        if len(body) < length:
            raise Rejected(400, "invalid_payload")
        return body

    def _refuse(self, refusal: Rejected) -> None:
        _log(f"Answered {refusal.status} {refusal.word}")
        self._send(refusal.status, refusal.word, refusal.headers)
        # Closing on unread bytes resets the connection, and the client would lose the answer.
        deadline = time.monotonic() + DRAIN_SECONDS
        with contextlib.suppress(OSError):
            self.connection.shutdown(socket.SHUT_WR)
            self.connection.settimeout(DRAIN_SECONDS)
            while time.monotonic() < deadline and self.connection.recv(65536):
                pass

    def _send(self, status: int, text: str, headers: dict[str, str]) -> None:
        body = text.encode()
        self.send_response(status)
        usual = {"Content-Type": "text/plain; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _log(words: str) -> None:
    """Takes the inbox's own words only, never a part of a request."""
    print(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {words}\n", end="", file=sys.stderr)
