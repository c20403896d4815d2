"""Runs the app on uvicorn, with limits on a request's size and on a client's silence."""

import asyncio
import contextlib
import json
import socket

import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from lab.server.inbox.payload import Json, Rejected

MAX_BODY_BYTES = 1024 * 1024
SILENCE_TIMEOUT = 10
DRAIN_TIMEOUT = 2


def serve(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        loop="asyncio",
        lifespan="off",
        access_log=False,  # it quotes the path, which holds the secret
        log_level="warning",
        workers=1,  # or uvicorn reads WEB_CONCURRENCY, which a project may set
        headers=[("Connection", "close")],  # so that no client reuses one that is being dropped
    )
    uvicorn.Server(config).run([listener])


class Connection(H11Protocol):
    """uvicorn has no timeout for a request that stalls, and would wait for one before it exits."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(SILENCE_TIMEOUT, transport.abort)

    def data_received(self, data: bytes) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(SILENCE_TIMEOUT, self.transport.abort)
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        self.transport.abort()


class Reply(Response):
    """Text or JSON. `unread` is a refused request, whose body may still be arriving."""

    def __init__(
        self,
        content: Json | str,
        status: int = 200,
        headers: dict[str, str] | None = None,
        unread: Request | None = None,
    ) -> None:
        if isinstance(content, str):
            super().__init__(content, status, headers, "text/plain")
        else:
            super().__init__(
                json.dumps(content), status, headers, "application/json; charset=utf-8"
            )
        self._unread = unread

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        head = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **head})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        if self._unread is not None:
            # Closing on unread bytes resets the connection, and the client would lose the answer.
            with contextlib.suppress(TimeoutError, ClientDisconnect):
                async with asyncio.timeout(DRAIN_TIMEOUT):
                    async for _ in self._unread.stream():
                        pass
        await send({"type": "http.response.body"})


async def read_body(request: Request) -> bytes:
    """Judges the declared length first, so that no upload is waited for only to be refused."""
    if "Content-Length" not in request.headers or "Transfer-Encoding" in request.headers:
        raise Rejected(411, "length_required")
    if int(request.headers["Content-Length"]) > MAX_BODY_BYTES:
        raise Rejected(413, "payload_too_large")
    try:
        return await request.body()
    except ClientDisconnect:
        raise Rejected(400, "invalid_payload") from None


def content_type(request: Request) -> str:
    return request.headers.get("Content-Type", "").partition(";")[0].strip().lower()
