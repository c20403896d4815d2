"""Lets in the browser that is signed in to the lab's JupyterLab, and keeps two labs apart.

Every Airflow on a host keeps its login in the one cookie `_token`, and deletes another's as
invalid. So a login by password is also kept under a name of this workspace's own.
"""

from airflow.api_fastapi.app import get_auth_manager, get_cookie_path
from airflow.api_fastapi.auth.managers.base_auth_manager import COOKIE_NAME_JWT_TOKEN
from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser
from airflow.api_fastapi.core_api.security import is_safe_url
from airflow.configuration import conf
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lab.workspace import USERNAME
from lab.workspace.browser_pass import Passes


class SignIn:
    """Turns the lab's cookies into a token, which Airflow then judges like any other."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._passes = Passes(conf.get_mandatory_value("api", "secret_key"))
        self._login_cookie = f"{self._passes.cookie}-login"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and "authorization" not in (request := Request(scope)).headers:
            kept = request.cookies.get(self._login_cookie)
            if self._passes.seconds_left(request.cookies.get(self._passes.cookie, "")):
                user = SimpleAuthManagerUser(username=USERNAME, role="admin")
                _authorize(scope, get_auth_manager().generate_jwt(user))
                if scope["path"] == f"{get_cookie_path()}auth/login":
                    app = _skip_the_form(request)
            elif hasattr(request.state, "user"):  # Airflow has accepted its own cookie
                if (token := request.cookies[COOKIE_NAME_JWT_TOKEN]) != kept:
                    send = self._keeping(token, send)
            elif kept:
                _authorize(scope, kept)
        await app(scope, receive, send)

    def _keeping(self, token: str, send: Send) -> Send:
        cookie = Response()
        cookie.set_cookie(
            self._login_cookie,
            token,
            path=get_cookie_path(),
            secure=conf.get_mandatory_value("api", "base_url").startswith("https:"),
            httponly=True,
        )

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("set-cookie", cookie.headers["set-cookie"])
            await send(message)

        return send_with_cookie


def _authorize(scope: Scope, token: str) -> None:
    scope["headers"] = [*scope["headers"], (b"authorization", f"Bearer {token}".encode())]


def _skip_the_form(request: Request) -> Response:
    wanted = request.query_params.get("next", "")
    return RedirectResponse(
        wanted if wanted and is_safe_url(wanted, request) else get_cookie_path()
    )
