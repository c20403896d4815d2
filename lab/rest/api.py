"""Airflow's REST API: login, paging, and the one place where HTTP errors become LabErrors."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import httpx

from lab import wait
from lab.errors import START, LabError, LabFault, NotFound, NotRunning, Refused, ServerError
from lab.workspace import USERNAME, Workspace, broken_plugins, storage

PAGE_SIZE = 100  # Airflow silently gives no more than this
RESTART_TIMEOUT = 60  # how long a component that is coming back may take

Json = dict[str, Any]


def path(*parts: object) -> str:
    """Join ids into an address, so that a `/`, `?` or `+` in one stays part of it."""
    return "".join("/" + quote(str(part), safe="") for part in parts)


class Api:
    """Paths are below `/api/v2`, as in Airflow's REST reference: `api.get("/pools")`."""

    def __init__(self, workspace: Workspace, status: Callable[[], dict[str, bool]]) -> None:
        self.workspace = workspace
        self._status = status
        self._token = ""
        self._http = _client()

    def get(self, where: str, **query: Any) -> Any:
        return self.request("GET", f"/api/v2{where}", query=query)

    def post(self, where: str, body: Json | None = None) -> Any:
        return self.request("POST", f"/api/v2{where}", body=body)

    def put(self, where: str, body: Json | None = None) -> Any:
        return self.request("PUT", f"/api/v2{where}", body=body)

    def patch(self, where: str, body: Json) -> Any:
        return self.request("PATCH", f"/api/v2{where}", body=body)

    def delete(self, where: str) -> None:
        self.request("DELETE", f"/api/v2{where}")

    def overwrite(self, where: str, entity: Json) -> None:
        """Make or replace a Variable, connection or pool, in one step."""
        action = {"action": "create", "action_on_existence": "overwrite", "entities": [entity]}
        # A bulk request reports a refusal in its body, under the status 200.
        if errors := self.patch(where, {"actions": [action]})["create"]["errors"]:
            raise Refused(
                "Airflow refused the request.",
                evidence=errors[0]["error"],
                next_step="Change what Airflow objects to, and try again.",
            )

    def all(self, where: str, key: str, **query: Any) -> list[Json]:
        """Every item of a list, read to its last page."""
        items: list[Json] = []
        while True:
            page = self.get(where, limit=PAGE_SIZE, offset=len(items), **query)
            items += page[key]
            if not page[key] or len(items) >= page["total_entries"]:
                return items

    def ui(self, where: str = "") -> str:
        """The address of a page in Airflow's UI."""
        return self.workspace.state.ui_url + where

    def stopped_components(self) -> list[str]:
        """The components whose process is gone and is not being brought back."""
        return [name for name, runs in self._status().items() if not runs and name != "launcher"]

    def request(
        self, method: str, where: str, *, query: Json | None = None, body: Json | None = None
    ) -> Any:
        """Call any address of the API server, logging in when that is needed."""
        params = {name: value for name, value in (query or {}).items() if value is not None}
        if not self._token:
            self._log_in()
        reply = self._send(method, where, params=params or None, json=body)
        if reply.status_code in (401, 403):  # the token expired, or its secret was replaced
            self._log_in()
            reply = self._send(method, where, params=params or None, json=body)
        if reply.is_error:
            raise _translate(reply)
        return reply.json() if reply.content else None

    def _log_in(self) -> None:
        self._token = ""
        login = {"username": USERNAME, "password": self.workspace.state.secrets.password}
        reply = self._send("POST", "/auth/token", json=login)
        if reply.is_server_error:
            raise ServerError(
                f"Airflow's API server failed at the lab's login, with status {reply.status_code}.",
                evidence=_detail(reply),
                next_step=broken_plugins.next_step(self.workspace, "api-server"),
            )
        if reply.is_error:
            raise LabFault(
                "Airflow refused the lab's login.",
                evidence=_detail(reply),
                next_step="Run `lab down`, then `lab up`.",
            )
        self._token = reply.json()["access_token"]

    def _send(self, method: str, where: str, **options: Any) -> httpx.Response:
        headers = {"Accept": "application/json"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"

        def attempt() -> httpx.Response | None:
            try:
                address = self.workspace.state.url + where
                return self._http.request(method, address, headers=headers, **options)
            except httpx.TransportError as error:
                storage.check(self.workspace)
                if "api-server" in self.stopped_components():
                    raise not_running() from None
                # Only what cannot have taken effect is sent again.
                if method == "GET" or isinstance(error, httpx.ConnectError):
                    return None
                raise _no_answer(f"{method} {where}: {type(error).__name__}") from None

        reply = wait.until(
            attempt, timeout=RESTART_TIMEOUT, give_up=lambda: _no_answer(f"{method} {where}")
        )
        if reply.is_server_error:
            self._http = _client()  # the server now closes that connection, unannounced
            storage.check(self.workspace)
        return reply


def _client() -> httpx.Client:
    # Plain HTTP to this machine: it needs no proxy, and loading certificates only costs time.
    return httpx.Client(timeout=60, trust_env=False, verify=False)


def not_running() -> NotRunning:
    return NotRunning(
        "Airflow is not running in this workspace.",
        next_step=START,
    )


def _no_answer(evidence: str) -> LabFault:
    return LabFault(
        "Airflow's API server did not answer.",
        evidence=evidence,
        next_step="Run the cell again. If it happens again, read `lab logs api-server`.",
    )


def _translate(reply: httpx.Response) -> LabError:
    if reply.status_code == httpx.codes.NOT_FOUND:
        return NotFound(
            "Airflow has no such thing.",
            evidence=_detail(reply),
            next_step="Check the name. If the DAG was reset meanwhile, trigger a new run.",
        )
    if reply.is_client_error:
        detail, next_step = _detail(reply), "Change what Airflow objects to, and try again."
        if param := re.search(r"Invalid input for param (\S+):", detail):
            next_step = f"Give `{param[1]}` a value in `conf` that its `Param` allows."
        return Refused("Airflow refused the request.", evidence=detail, next_step=next_step)
    return ServerError(
        f"Airflow's API server failed with status {reply.status_code}.",
        evidence=_detail(reply),
        next_step="Read `lab logs api-server`.",
    )


def _detail(reply: httpx.Response) -> str:
    """The server's own explanation."""
    try:
        detail = reply.json()["detail"]
    except (ValueError, KeyError, TypeError):
        detail = reply.text
    if isinstance(detail, list):
        detail = "; ".join(f"{item['loc'][-1]}: {item['msg']}" for item in detail)
    elif isinstance(detail, dict):
        detail = detail.get("reason") or detail.get("message") or detail
    return re.sub(r"\n\s*\n", "\n", str(detail))[:1000]
