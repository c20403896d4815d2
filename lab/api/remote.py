"""An Airflow that the lab did not start: finding it at an address, and logging in."""

import ipaddress
import re
from dataclasses import dataclass, field

import httpx

from lab import masking
from lab.api.transport import Transport, detail_of
from lab.errors import BadInput, LabError, NotRunning, Refused, ServerError

OLDEST = (3, 1)
TIMEOUT = httpx.Timeout(60, connect=10)
# An address that was copied from the browser goes on with one of these.
PAGE = re.compile(r"/(api|auth|assets|dag_runs|dags|docs|home|login|task_instances)(/.*)?$")
CHECK_ADDRESS = "Give the address at which your browser shows Airflow's home page."


@dataclass(frozen=True)
class Login:
    """A token, or a username with its password. It is only ever in memory."""

    username: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    token: str = field(default="", repr=False)


class RemoteServer:
    has_plugin = False
    poll_interval = 1.0
    retry_timeout = 20.0

    def __init__(self, url: str, login: Login, *, read_only: bool) -> None:
        """`url` is one that `locate` gave."""
        self.url = self.ui_url = url
        self.read_only = read_only
        self._login = login

    def http_client(self) -> httpx.Client:
        return _http_client(self.url)

    def log_in(self, transport: Transport, *, again: bool) -> str:
        __tracebackhide__ = True  # pytest would show the variables
        login = self._login
        if login.token and again:
            raise Refused(
                f"The Airflow at {self.url} rejected the token.",
                evidence="It has expired, or it is for another Airflow.",
                next_step="Connect again with a new token, or with a username and password, "
                "with which the lab renews its token by itself.",
            )
        if login.token:
            return login.token
        body = {"username": login.username, "password": login.password}
        reply = transport.send("POST", "/auth/token", json=body)
        if reply.status_code in (400, 401, 403):
            raise Refused(
                f"The Airflow at {self.url} rejected the username or the password.",
                next_step="Check them by signing in to its UI. If that uses single sign-on, "
                "connect with `token=`.",
            )
        if reply.is_server_error or reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise ServerError(
                f"The Airflow at {self.url} failed at the login, with status {reply.status_code}.",
                next_step=self.after_server_error(),
            )
        if not (token := _json(reply).get("access_token")):
            raise Refused(
                f"The Airflow at {self.url} gave no token for a username and password.",
                evidence=f"POST /auth/token: status {reply.status_code}",
                next_step="Ask whoever runs it for an API token, and connect with `token=`.",
            )
        masking.add([str(token)])
        return str(token)

    def check(self, *, answered: bool) -> None:
        """Nothing is known of this server but what it answers."""

    def no_answer(self, evidence: str) -> LabError:
        return _no_answer(self.url, evidence)

    def after_server_error(self) -> str:
        return "Try again. If it fails again, the API server's log has the cause."


def locate(address: str, token: str = "") -> tuple[str, str]:
    """The base address and the version of the Airflow there. Only a token is sent, if any."""
    __tracebackhide__ = True
    url = _checked(address)
    headers = {"Accept": "application/json"}
    if token:  # a managed Airflow's proxy asks for it even here
        headers["Authorization"] = f"Bearer {token}"
    parts = httpx.URL(url)
    home = str(parts.copy_with(path=PAGE.sub("", parts.path) or "/")).rstrip("/")
    replies = []
    with _http_client(url) as http:
        for base in dict.fromkeys([url, home]):
            for api in ("v2", "v1"):
                try:
                    reply = http.get(f"{base}/api/{api}/version", headers=headers)
                except httpx.TransportError as error:
                    raise _no_answer(url, f"{type(error).__name__}: {error}") from None
                if "git_version" in (described := _json(reply)):
                    return base, _supported(base, str(described.get("version")))
                replies.append(reply)
    raise _not_airflow(url, replies[0], has_token=bool(token))


def _checked(address: object) -> str:
    example = 'Give the full URL, as in "https://airflow.example.com" or "http://localhost:8080".'
    try:
        url = httpx.URL(address.strip() if isinstance(address, str) else "")
    except httpx.InvalidURL:
        url = httpx.URL()
    # The address is not quoted, since it may hold a password.
    if url.scheme not in ("http", "https") or not url.host:
        raise BadInput("That is not an http or https address.", next_step=example)
    if url.userinfo:
        raise BadInput(
            "The URL contains a login, which would be visible wherever the URL is shown.",
            next_step="Remove the login from the URL, and pass it as `username=` and `password=`.",
        )
    return str(url.copy_with(query=None, fragment=None)).rstrip("/")


def _supported(url: str, version: str) -> str:
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST:
        raise BadInput(
            f"{url} runs Airflow {version}, and the lab connects to 3.1 or later.",
            next_step="`lab scan` shows what its DAG files need for Airflow 3, and "
            "`lab up --project DIR` runs them here.",
        )
    return version


def _not_airflow(url: str, reply: httpx.Response, *, has_token: bool) -> LabError:
    evidence = f"GET {reply.request.url.path}: status {reply.status_code} {reply.reason_phrase}"
    if reply.is_redirect:
        # It is not followed, since the login would go along. Its query may hold a secret.
        target = reply.url.join(reply.headers.get("location", "")).copy_with(query=None)
        return BadInput(
            f"{url} redirects to {str(target).removesuffix('/api/v2/version')}.",
            next_step="If Airflow is there, connect to that address. If it is a sign-in page, "
            "connect with a `token=` that it accepts.",
        )
    if reply.status_code in (401, 403):
        problem = "rejected the token" if has_token else "asks for a token before it shows Airflow"
        return Refused(
            f"The server at {url} {problem}.",
            evidence=f"{evidence}\n{detail_of(reply)[:200]}",
            next_step="Connect with a `token=` that is for this server and has not expired.",
        )
    if reply.is_server_error:
        return _no_answer(url, evidence)
    return BadInput(
        f"A server answers at {url}, but not as Airflow's API does.",
        evidence=evidence,
        next_step=f"{CHECK_ADDRESS} It may have a path, as in https://example.com/airflow.",
    )


def _no_answer(url: str, evidence: str) -> NotRunning:
    next_step = f"{CHECK_ADDRESS} Check that it is up, and whether you need a VPN."
    if "CERTIFICATE_VERIFY_FAILED" in evidence:
        next_step = "If your company has its own certificate authority, name that authority's "
        next_step += "file in the environment variable SSL_CERT_FILE."
    return NotRunning(f"No Airflow answers at {url}.", evidence=evidence, next_step=next_step)


def _http_client(url: str) -> httpx.Client:
    """A proxy that the environment names is used, except for this machine."""
    parts = httpx.URL(url)
    verify = parts.scheme == "https" and httpx.create_ssl_context()
    return httpx.Client(timeout=TIMEOUT, verify=verify, trust_env=not _is_loopback(parts.host))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _json(reply: httpx.Response) -> dict[str, object]:
    try:
        reply.read()
        value = reply.json() if reply.is_success else None
    except (ValueError, httpx.TransportError):
        return {}
    return value if isinstance(value, dict) else {}
