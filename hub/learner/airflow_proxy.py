"""Serves a learner's Airflow at `airflow/` on their Jupyter server, behind the Hub's login.

jupyter-server-proxy alone wants a fixed port and a process that it owns. Here the lab owns
Airflow: a notebook may start it, and its port may move.
"""

import asyncio
import html
import socket
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from jupyter_server_proxy.config import ServerProcess
from jupyter_server_proxy.handlers import NamedLocalProxyHandler

from lab.course.layout import workspace_at
from lab.runtime import runtime_of
from lab.workspace import LOOPBACK, USERNAME, State, Workspace


class Starter:
    """Runs one `lab up` at a time, however many tabs ask."""

    def __init__(self) -> None:
        self._attempt: asyncio.Task[str] | None = None

    def start(self, workspace: Workspace) -> str:
        """Returns at once: with why the last attempt failed, if nobody was told yet."""
        if self._attempt and self._attempt.done():
            finished, self._attempt = self._attempt, None
            if trouble := finished.result():
                return trouble
        self._attempt = self._attempt or asyncio.create_task(self._up(workspace))
        return ""

    async def _up(self, workspace: Workspace) -> str:
        process = await asyncio.create_subprocess_exec(
            *("lab", "up"),
            cwd=workspace.root,
            stdout=asyncio.subprocess.DEVNULL,  # the password
            stderr=asyncio.subprocess.PIPE,
        )
        _, errors = await process.communicate()
        if process.returncode == 0:
            return ""
        return errors.decode(errors="replace") or f"`lab up` exited with {process.returncode}."


class AirflowHandler(NamedLocalProxyHandler):
    """The base class has let nobody but the server's owner get this far."""

    def initialize(self, starter: Starter) -> None:
        self._starter = starter

    async def proxy(self, port: int, path: str) -> None:
        workspace = workspace_at(Path(self.serverapp.root_dir))
        if not _is_listening(workspace):
            self._start(workspace)
        elif path.strip("/") == "auth/login":
            await self._sign_in(workspace.state)
        else:
            await super().proxy(workspace.state.api_port, path)

    def get_client_uri(self, protocol: str, host: str, port: int, proxied_path: str) -> str:
        # The base class decodes the path, which loses a "?" or a "#" in a variable's key.
        return f"{protocol}://{LOOPBACK}:{port}{self.request.uri}"

    def _start(self, workspace: Workspace) -> None:
        self.set_status(503)
        if "text/html" not in self.request.headers.get("Accept", ""):
            # A tab left open keeps polling, and must not undo `lab down` or `lab reset`.
            self.write({"detail": "Airflow is not running. Reload this page to start it."})
        elif trouble := self._starter.start(workspace):
            self._page(
                "Airflow did not start",
                f"<pre>{html.escape(trouble)}</pre><p>Reload this page to try again.</p>",
            )
        else:
            self.set_header("Refresh", "2")
            self._page("Starting Airflow", "<p>This page opens it as soon as it is ready.</p>")

    def _page(self, title: str, body: str) -> None:
        self.write(
            f'<!doctype html><meta name="color-scheme" content="light dark"><title>{title}</title>'
            f'<body style="font-family:sans-serif;margin:3em"><h1>{title}</h1>{body}'
        )

    async def _sign_in(self, state: State) -> None:
        """Stands in for Airflow's login form, where its UI sends anyone with no valid token."""
        login = {"username": USERNAME, "password": state.secrets.password}
        async with httpx.AsyncClient(timeout=60, trust_env=False) as http:
            reply = await http.post(f"{state.url}/auth/token", json=login)
        public = urlsplit(state.ui_url + "/")
        self.set_cookie(
            "_token",
            reply.raise_for_status().json()["access_token"],
            path=public.path,
            secure=public.scheme == "https",
            httponly=True,
            samesite="Lax",
        )
        wanted = urlsplit(self.get_query_argument("next", ""))._replace(scheme="", netloc="")
        self.redirect(wanted.geturl() if wanted.path.startswith(public.path) else public.path)


class AirflowServer(ServerProcess):
    def get_proxy_base_class(self) -> tuple[type, dict[str, Any]]:
        return AirflowHandler, {"starter": Starter()}


def _is_listening(workspace: Workspace) -> bool:
    """The process is checked too, since another program may have taken the remembered port."""
    if not runtime_of(workspace).status()["api-server"]:
        return False
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, workspace.state.api_port)) == 0
