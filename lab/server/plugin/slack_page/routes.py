"""The page, and the call that it repeats to follow the inbox."""

import base64
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import HTMLResponse, JSONResponse, Response

from lab.server.plugin.slack_page.feed import Feed, InboxFailed

MessageId = Annotated[int, Query(ge=0, lt=2**63)]
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def create_router(feed: Callable[[], Feed]) -> APIRouter:
    """The app that includes this router must require a login."""
    router = APIRouter(prefix="/slack")

    @router.get("")
    def page() -> Response:
        html, policy = _document()
        return HTMLResponse(html, headers=HEADERS | {"Content-Security-Policy": policy})

    @router.get("/latest")
    def latest(channel: MessageId = 0, after: MessageId = 0, before: MessageId = 0) -> Response:
        try:
            reply = feed().latest(channel=channel, after=after, before=before)
        except InboxFailed as error:
            return JSONResponse({"problem": str(error)}, 502, HEADERS)
        return JSONResponse(reply, headers=HEADERS)

    return router


@functools.cache
def _document() -> tuple[str, str]:
    """The page as one file, and a content security policy that lets only its own script run.

    The page shares its origin with Airflow's UI, so a script from a message could act as its admin.
    """
    html, style, script = (
        Path(__file__).with_name(f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = [
        "default-src 'none'",
        f"script-src 'sha256-{digest}'",
        "style-src 'unsafe-inline'",  # the templates' styles are inline, for untrusted notebooks
        "img-src data:",  # the tab's icon
        "connect-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'self'",
    ]
    return Template(html).substitute(style=style, script=script), "; ".join(policy)
