"""The inbox's routes, which docs/slack-inbox.md describes. They all run on one thread."""

import contextlib
import hmac
import re
import sqlite3
import sys
import time
from collections import deque
from datetime import UTC, datetime
from urllib.parse import unquote

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.routing import Route

from lab.server.inbox import methods, supplier
from lab.server.inbox.payload import Json, Rejected, from_webhook
from lab.server.inbox.store import Store, advice
from lab.server.inbox.transport import Reply, content_type, read_body

MAX_REFUSALS_KEPT = 5
WEBHOOK = re.compile(rb"/services/([^/]+)/([^/]+)")
METHOD = re.compile(r"[\w.]{1,80}")
# Where the Web API has another error code than a webhook.
API_CODES = {
    "invalid_token": "invalid_auth",
    "rate_limited": "ratelimited",
    "rollup_error": "internal_error",
}


def create_app(store: Store, secret: str) -> Starlette:
    inbox = Inbox(store, secret)
    any_method = ["GET", "POST", "DELETE"]  # these routes refuse a wrong one in their own words
    app = Starlette(
        routes=[
            Route("/services/{rest:path}", inbox.webhook, methods=any_method),
            Route("/api/{method:path}", inbox.web_api, methods=any_method),
            Route("/supplier/{rest:path}", inbox.supplier, methods=any_method),
            Route("/health", inbox.health),
            Route("/clock", inbox.clock),
            Route("/messages", inbox.messages),
            Route("/messages", inbox.clear, methods=["DELETE"]),
            Route("/latest", inbox.latest),
            Route("/rate-limit", inbox.rate_limit, methods=["POST"]),
        ],
        exception_handlers=dict.fromkeys((Rejected, sqlite3.Error, HTTPException), inbox.refuse),
    )
    app.router.redirect_slashes = False  # clients follow a redirect of a POST in different ways
    return app


class Inbox:
    def __init__(self, store: Store, secret: str) -> None:
        self._store = store
        self._secret = secret
        self._posts_to_limit = self._retry_after = 0
        # In memory, so that a reader learns of them even when the disk is full.
        self._refusals: deque[tuple[float, str]] = deque(maxlen=MAX_REFUSALS_KEPT)
        self._last_post_was_refused = False

    async def webhook(self, request: Request) -> Reply:
        # Split the path before it is decoded, since a secret may hold a slash.
        if not (parts := WEBHOOK.fullmatch(request.scope["raw_path"])):
            raise Rejected(404, "no_service")
        channel, secret = map(unquote, parts.groups())
        self._require_secret(secret)
        if not methods.CHANNEL.fullmatch(channel):
            raise Rejected(404, "channel_not_found")
        if request.method != "POST":
            raise Rejected(400, "invalid_payload")
        self._keep(request, channel, from_webhook(await read_body(request), content_type(request)))
        return Reply("ok")

    async def web_api(self, request: Request) -> Reply:
        if not METHOD.fullmatch(method := request.path_params["method"]):
            raise Rejected(404, "no_service")
        methods.require_supported(method)
        has_body = "Content-Length" in request.headers or "Transfer-Encoding" in request.headers
        body = await read_body(request) if has_body else b""
        arguments = methods.arguments(str(request.query_params), body, content_type(request))
        if not (token := _bearer(request) or str(arguments.get("token", ""))):
            raise Rejected(403, "not_authed")
        # One connection serves both hooks, so the token may be a whole webhook URL.
        self._require_secret(unquote(token.rpartition("/")[2]) if "://" in token else token)
        if method == "auth.test":
            return Reply({"ok": True, "url": str(request.base_url)} | methods.IDENTITY)
        channel, message = methods.message_of(arguments)
        self._keep(request, channel, message)
        return Reply({"ok": True} | methods.posted(channel, message))

    async def supplier(self, request: Request) -> Reply:
        return Reply(supplier.answer(request, self._secret))

    async def health(self, request: Request) -> Reply:
        return Reply("ok")

    async def clock(self, request: Request) -> Reply:
        self._require_secret(_bearer(request))
        return Reply({"now": time.time()})

    async def messages(self, request: Request) -> Reply:
        self._require_secret(_bearer(request))
        query = request.query_params
        try:
            since = float(query.get("since") or 0)
            page = self._store.page(int(query.get("after") or 0), since)
        except (ValueError, OverflowError):
            raise Rejected(400, "invalid_arguments") from None
        return Reply(page | {"refused": [why for when, why in self._refusals if when >= since]})

    async def latest(self, request: Request) -> Reply:
        self._require_secret(_bearer(request))
        query = request.query_params
        try:
            ids = [int(query.get(name) or 0) for name in ("channel", "after", "before")]
            page = self._store.latest(*ids)
        except (ValueError, OverflowError):
            raise Rejected(400, "invalid_arguments") from None
        is_refused = self._last_post_was_refused and self._refusals
        return Reply(page | {"refused": self._refusals[-1][1] if is_refused else ""})

    async def clear(self, request: Request) -> Reply:
        self._require_secret(_bearer(request))
        self._store.clear()
        self._refusals.clear()
        self._posts_to_limit = 0
        return Reply("ok")

    async def rate_limit(self, request: Request) -> Reply:
        self._require_secret(_bearer(request))
        query = request.query_params
        try:
            self._posts_to_limit, self._retry_after = int(query["posts"]), int(query["retry_after"])
        except (KeyError, ValueError):
            raise Rejected(400, "invalid_arguments") from None
        return Reply("ok")

    async def refuse(self, request: Request, error: Exception) -> Reply:
        refusal, path = _as_refusal(error), request.scope["path"]
        _log(f"Answered {refusal.status} {refusal.code}")
        if path.startswith(("/services/", "/api/")):
            self._refusals.append((time.time(), str(refusal)))
            self._last_post_was_refused = True
        limited = refusal.status == 429
        headers = {"Retry-After": str(self._retry_after)} if limited else {}
        if refusal.status == 401:
            headers["WWW-Authenticate"] = 'Basic realm="supplier"'
        if not path.startswith("/api/"):
            return Reply(str(refusal), refusal.status, headers, unread=request)
        answer: Json = {"ok": False, "error": API_CODES.get(refusal.code, refusal.code)}
        if refusal.detail:
            answer["response_metadata"] = {"messages": [f"[ERROR] {refusal.detail}"]}
        # In Slack's Web API, every error but a rate limit has status 200.
        return Reply(answer, 429 if limited else 200, headers, unread=request)

    def _keep(self, request: Request, channel: str, message: Json) -> None:
        if self._posts_to_limit > 0:
            self._posts_to_limit -= 1
            raise Rejected(429, "rate_limited")
        self._store.add(channel, message, unquote(request.headers.get("X-Airflow-Run", "")))
        self._last_post_was_refused = False
        _log("Accepted a message")

    def _require_secret(self, given: str) -> None:
        if not hmac.compare_digest(given.encode(), self._secret.encode()):
            raise Rejected(403, "invalid_token")


def _bearer(request: Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def _as_refusal(error: Exception) -> Rejected:
    match error:
        case Rejected():
            return error
        case sqlite3.Error():
            _log(f"The store failed: {error}")
            detail = f"The inbox cannot use its file: {error}. {advice(error)}"
            return Rejected(500, "rollup_error", detail)
        case HTTPException(status_code=405):
            return Rejected(405, "method_not_allowed")
    return Rejected(404, "no_service")


def _log(line: str) -> None:
    """Takes the inbox's own words only, never a part of a request."""
    with contextlib.suppress(OSError):  # on a full disk, the client must still get its answer
        print(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {line}\n", end="", file=sys.stderr)
