"""Connects to an Airflow that the lab did not start."""

import getpass
import os
import sys

from lab import masking
from lab.api import remote
from lab.api.client import Api
from lab.api.remote import Login, RemoteServer
from lab.client.deployment import Remote
from lab.display import kernel
from lab.display.status import in_notebook
from lab.errors import BadInput

USERNAME, PASSWORD, TOKEN = (f"AIRFLOW_API_{name}" for name in ("USERNAME", "PASSWORD", "TOKEN"))


def to_remote(url: str, given: Login, *, read_only: bool) -> Remote:
    __tracebackhide__ = True  # pytest would show the variables
    if not isinstance(read_only, bool):
        raise BadInput("`read_only` is neither True nor False.", next_step="Give one of the two.")
    kernel.mask_outputs()
    login = _checked(given if given != Login() else _from_environment())
    base_url, version = remote.locate(url, login.token)
    if not login.token:
        login = _checked(_completed(login, base_url))
    api = Api(RemoteServer(base_url, login, read_only=read_only))
    api.dags.find(most=1)  # so that a wrong login shows now
    return Remote(api, version)


def _from_environment() -> Login:
    if token := os.environ.get(TOKEN):
        return Login(token=token)
    return Login(os.environ.get(USERNAME, ""), os.environ.get(PASSWORD, ""))


def _checked(login: Login) -> Login:
    """Its secrets are masked from here on."""
    __tracebackhide__ = True
    if not all(isinstance(part, str) for part in vars(login).values()):
        raise BadInput("A username, password or token is not a string.", next_step="Quote it.")
    if login.token and (login.username or login.password):
        raise BadInput(
            "A token and a username or password were both given.",
            next_step="Give either `token=`, or `username=` and `password=`.",
        )
    token = login.token.strip().removeprefix("Bearer ").strip()
    masking.add(masking.secrets_in("password", login.password) | masking.secrets_in("token", token))
    if not (token.isascii() and token.isprintable()) or (login.token and not token):
        raise BadInput(
            "The token is blank, or contains a line break or an invalid character.",
            next_step="Copy it again, as one line.",
        )
    return Login(login.username, login.password, token)


def _completed(login: Login, url: str) -> Login:
    """Asks for what is missing, where somebody can answer."""
    __tracebackhide__ = True
    if login.username and not login.password and os.environ.get(USERNAME) in (None, login.username):
        login = Login(login.username, os.environ.get(PASSWORD, ""))
    if login.username and login.password:
        return login
    try:
        if in_notebook() or sys.stdin.isatty():
            username = login.username or _ask(f"Username at {url}: ")
            return Login(username, login.password or getpass.getpass("Password: "))
    except (EOFError, NotImplementedError):  # the latter is from a kernel that runs headless
        pass
    raise BadInput(
        f"The Airflow at {url} needs a login, and none was given.",
        next_step=f"Set the environment variables {USERNAME} and {PASSWORD}, or {TOKEN}.",
    )


def _ask(question: str) -> str:
    """Not with `input`: a notebook would save the answer, and stdout may be a script's JSON."""
    if in_notebook():
        return getpass.getpass(question).strip()
    print(question, end="", file=sys.stderr, flush=True)
    return input().strip()
