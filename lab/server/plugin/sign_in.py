"""Lets in the browser that is signed in to the lab's JupyterLab, and keeps two labs apart.

Every Airflow on a host keeps its login in the one cookie `_token`, and deletes another's as
invalid. So a login by password is also kept under a name of this workspace's own.
"""

from urllib.parse import urlencode, urlsplit

from airflow.api_fastapi.app import get_auth_manager
from airflow.configuration import conf
from fastapi.exception_handlers import http_exception_handler
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lab.workspace import USERNAME
from lab.workspace.browser_pass import Passes

AIRFLOW_COOKIE = "_token"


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
                manager = get_auth_manager()
                user = manager.deserialize_user({"sub": USERNAME, "role": "admin", "teams": []})
                _authorize(scope, manager.generate_jwt(user))
                if scope["path"] == f"{root_path()}auth/login":
                    app = _skip_the_form(request)
            elif hasattr(request.state, "user"):  # Airflow has accepted its own cookie
                if (token := _airflow_token(request)) != kept:
                    send = self._keeping(token, send)
            elif token := kept or _airflow_token(request):  # Airflow 3.1.0 reads no cookie itself
                _authorize(scope, token)
        await app(scope, receive, send)

    def _keeping(self, token: str, send: Send) -> Send:
        cookie = Response()
        cookie.set_cookie(
            self._login_cookie,
            token,
            path=root_path(),
            secure=conf.get_mandatory_value("api", "base_url").startswith("https:"),
            httponly=True,
        )

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("set-cookie", cookie.headers["set-cookie"])
            await send(message)

        return send_with_cookie


async def ask_to_sign_in(request: Request, error: HTTPException) -> Response:
    """Sends a browser that was refused a page to Airflow's login, which leads back to that page."""
    if "text/html" not in request.headers.get("Accept", ""):
        return await http_exception_handler(request, error)
    return RedirectResponse(f"{root_path()}auth/login?{urlencode({'next': request.scope['path']})}")


def _authorize(scope: Scope, token: str) -> None:
    scope["headers"] = [*scope["headers"], (b"authorization", f"Bearer {token}".encode())]


def _airflow_token(request: Request) -> str:
    """Of several cookies of that name Airflow takes the first, and Starlette the last."""
    cookies = ";".join(request.headers.getlist("cookie")).split(";")
    pairs = (cookie.strip().partition("=") for cookie in cookies)
    return next((value for name, _, value in pairs if name == AIRFLOW_COOKIE), "")


def _base_url() -> str:
    return conf.get_mandatory_value("api", "base_url").rstrip("/") + "/"


def root_path() -> str:
    return urlsplit(_base_url()).path


def _skip_the_form(request: Request) -> Response:
    """Goes on to the page that was asked for, if that is one of this Airflow's."""
    wanted = request.query_params.get("next", "")
    # A browser reads a backslash as a slash, drops tabs, and takes "//" for the start of a host.
    is_plain = wanted.isprintable() and "\\" not in wanted and not wanted.startswith("//")
    is_own = wanted.startswith((root_path(), _base_url(), str(request.base_url)))
    return RedirectResponse(wanted if is_plain and is_own else root_path())
