"""HTTP to an Airflow: the login, paging, and the one place where its errors become LabErrors."""

import contextlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, Protocol, TypeVar
from urllib.parse import quote

import httpx

from lab import wait
from lab.api.models import Json, parse
from lab.errors import Forbidden, LabError, NotFound, Refused, ServerError

Model = TypeVar("Model")

PAGE_SIZE = 1000  # Airflow silently gives fewer, by default 100
READING_METHODS = ("GET", "HEAD", "OPTIONS")
# A stock Airflow on SQLite answers 500 now and then, when something else holds the database.
RETRIES = 2
REPEATABLE = ("GET", "PATCH")  # a PATCH sets a value, so a second one changes nothing more
BUSY = (429, 502, 503, 504)  # from a proxy in front of Airflow
CLOCK_PRECISION = timedelta(seconds=3)  # of a Date header, with the reply's time on the way


class Server(Protocol):
    """An Airflow's address and login, and what to tell the user when it fails."""

    has_plugin: bool
    read_only: bool
    poll_interval: float  # the shortest pause between two looks of a wait, in seconds
    retry_timeout: float  # how long a server that is coming back may take

    @property
    def url(self) -> str: ...

    @property
    def ui_url(self) -> str: ...

    def http_client(self) -> httpx.Client: ...

    def log_in(self, transport: "Transport", *, again: bool) -> str:
        """A token. `again` says that Airflow has rejected the last one."""

    def check(self, *, answered: bool) -> None:
        """After a failed request: raise the cause if it is known, and trying again cannot help."""

    def no_answer(self, evidence: str) -> LabError: ...

    def after_server_error(self) -> str:
        """The next step."""


def path(*parts: object) -> str:
    """Join ids into an address, so that a `/`, `?` or `+` in one stays part of it."""
    return "".join("/" + quote(str(part), safe="") for part in parts)


class Transport:
    def __init__(self, server: Server) -> None:
        self.server = server
        self._token = ""
        self._http = server.http_client()
        self._clock_offset = timedelta()

    @cached_property
    def version(self) -> tuple[int, int]:
        """Airflow's major and minor version."""
        major, minor = re.findall(r"\d+", self.call("GET", "/version")["version"])[:2]
        return int(major), int(minor)

    @property
    def pauses(self) -> dict[str, float]:
        """For `wait.until`, so that a wait is gentle on a server that is not the lab's."""
        shortest = self.server.poll_interval
        return {"min_pause": shortest, "max_pause": max(1, 5 * shortest)}

    def now(self) -> datetime:
        """The time by Airflow's clock, as its last reply showed it."""
        return datetime.now(UTC) + self._clock_offset

    def call(self, method: str, where: str, body: Json | None = None, **query: Any) -> Any:
        """A request below /api/v2."""
        return self.request(method, f"/api/v2{where}", query=query, body=body)

    def get(self, model: type[Model], where: str, **query: Any) -> Model:
        return parse(model, self.call("GET", where, **query))

    def list_of(
        self, model: type[Model], where: str, key: str, most: int | None = None, **query: Any
    ) -> list[Model]:
        return [parse(model, item) for item in self.all(where, key, most, **query)]

    def all(self, where: str, key: str, most: int | None = None, **query: Any) -> list[Json]:
        """Every item of a list, or the first `most`, read page by page."""
        items: list[Json] = []
        while True:
            limit = min(PAGE_SIZE, most - len(items)) if most else PAGE_SIZE
            page = self.call("GET", where, limit=limit, offset=len(items), **query)
            items += page[key]
            if not page[key] or len(items) >= min(page["total_entries"], most or float("inf")):
                return items

    def count(self, where: str, **query: Any) -> int:
        return int(self.call("GET", where, limit=1, **query)["total_entries"])

    def require_writable(self, action: str) -> None:
        if self.server.read_only:
            raise Refused(
                f"The connection to {self.server.url} is read-only, so the lab did not {action}.",
                next_step="To allow changes there, connect with "
                "`lab.connect(url, read_only=False)`.",
            )

    def request(
        self,
        method: str,
        where: str,
        *,
        query: Json | None = None,
        body: Json | None = None,
        changes_nothing: bool = False,
    ) -> Any:
        """Call any address of the API server, logging in when that is needed."""
        if method.upper() not in READING_METHODS and not changes_nothing:
            self.require_writable(f"send {method} {where}")
        with self.stream(method, where, query=query, body=body) as reply:
            content = reply.read()
        try:
            return reply.json() if content else None
        except ValueError:
            raise ServerError(
                f"The answer to {method} {where} is not JSON.",
                evidence=f"Its type is {reply.headers.get('content-type', 'not given')}.",
                next_step=self.server.after_server_error(),
            ) from None

    @contextlib.contextmanager
    def stream(
        self,
        method: str,
        where: str,
        *,
        query: Json | None = None,
        body: Json | None = None,
        accept: str = "application/json",
    ) -> Iterator[httpx.Response]:
        """A successful reply, whose body has yet to be read."""
        params = {
            name: value.isoformat() if isinstance(value, datetime) else value
            for name, value in (query or {}).items()
            if value is not None
        }

        def send() -> httpx.Response:
            headers = {"Accept": accept, "Authorization": f"Bearer {self._token}"}
            return self.send(method, where, params=params or None, json=body, headers=headers)

        self._token = self._token or self.server.log_in(self, again=False)
        if _rejects_token(reply := send()):
            self._token = self.server.log_in(self, again=True)
            reply = send()
        for _ in range(RETRIES if method in REPEATABLE and not self.server.has_plugin else 0):
            if reply.status_code == httpx.codes.INTERNAL_SERVER_ERROR:
                reply = send()
        if not reply.is_success:
            raise self._translate(reply)
        try:
            yield reply
        except httpx.TransportError as error:
            raise self.server.no_answer(f"{method} {where}: {_cause(error)}") from None
        finally:
            reply.close()

    def send(self, method: str, where: str, **options: Any) -> httpx.Response:
        """One request with no login, whatever its status. An error's body is read already."""
        cause = ""

        def attempt() -> httpx.Response | None:
            nonlocal cause
            try:
                request = self._http.build_request(method, self.server.url + where, **options)
                reply = self._http.send(request, stream=True)
                if not reply.is_success:
                    reply.read()
            except httpx.TransportError as error:
                self.server.check(answered=False)
                cause = _cause(error)
                # Only what cannot have taken effect is sent again.
                if method == "GET" or isinstance(error, httpx.ConnectError):
                    return None
                raise self.server.no_answer(f"{method} {where}: {cause}") from None
            cause = f"status {reply.status_code} {reply.reason_phrase}"
            return None if reply.status_code in BUSY and method == "GET" else reply

        reply = wait.until(
            attempt,
            timeout=self.server.retry_timeout,
            give_up=lambda: self.server.no_answer(f"{method} {where}: {cause}"),
            **self.pauses,
        )
        self._read_clock(reply)
        if reply.is_server_error:
            self._http = self.server.http_client()  # uvicorn closes that connection, unannounced
            self.server.check(answered=True)
        return reply

    def _read_clock(self, reply: httpx.Response) -> None:
        with contextlib.suppress(KeyError, ValueError, TypeError):
            offset = parsedate_to_datetime(reply.headers["date"]) - datetime.now(UTC)
            self._clock_offset = offset if abs(offset) > CLOCK_PRECISION else timedelta()

    def _translate(self, reply: httpx.Response) -> LabError:
        detail = detail_of(reply)
        if reply.status_code == httpx.codes.NOT_FOUND:
            return NotFound(
                "Airflow could not find what the lab asked for.",
                evidence=detail,
                next_step="Check the name. If the DAG was reset meanwhile, trigger a new run.",
            )
        if reply.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            return Forbidden(
                "Airflow refused the request: the role of this login does not allow it.",
                evidence=f"{reply.request.method} {reply.request.url.path}: {detail}",
                next_step="Ask whoever runs that Airflow for a role that does. A viewer may look "
                "at DAGs and runs, and change nothing.",
            )
        if reply.is_client_error:
            next_step = "Fix the problem that Airflow reports, and try again."
            if param := re.search(r"Invalid input for param (\S+):", detail):
                next_step = f"Give `{param[1]}` a value in `conf` that its `Param` allows."
            elif "SELECT dag_run.logical_date" in detail:  # how Airflow 3.1 says it
                next_step = "Give the run a `logical_date`: this DAG's deadline counts from it."
            return Refused("Airflow refused the request.", evidence=detail, next_step=next_step)
        error = ServerError(
            f"Airflow's API server failed with status {reply.status_code}.",
            evidence=detail,
            next_step=self.server.after_server_error(),
        )
        error.status = reply.status_code
        return error


def detail_of(reply: httpx.Response) -> str:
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


def _rejects_token(reply: httpx.Response) -> bool:
    """Airflow answers 403 both for a token that it did not sign and for a role that is too low."""
    if reply.status_code == httpx.codes.FORBIDDEN:
        return "token" in detail_of(reply).lower()
    return reply.status_code == httpx.codes.UNAUTHORIZED


def _cause(error: httpx.TransportError) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
