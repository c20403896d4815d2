"""The notebook's side of the local Slack inbox: `af.slack`."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol, overload
from urllib.parse import quote

import httpx

from lab.api.dates import ServerTime
from lab.api.models import Run
from lab.display import View
from lab.display.slack_message import Message
from lab.display.status import Progress
from lab.display.text import count
from lab.errors import START, BadInput, LabFault, NotRunning, Stuck
from lab.runtime import runtime_of
from lab.wait import seconds, until
from lab.workspace import Workspace

PAGE_PATH = "/lab/slack"  # under Airflow's address, where lab.server.plugin serves it
MAX_SHOWN = 5
REQUEST_TIMEOUT = 10
WAIT_TIMEOUT = 60
SILENCE_CHECKS = 0.3  # seconds between two
# Given a run and some seconds: an account of its callbacks, if nothing will post in that time.
Silence = Callable[[Run, float], list[str] | None]


class HasBegun(Protocol):
    """Something with a start, such as a run."""

    @property
    def began(self) -> datetime: ...


class SecretUrl(str):
    """A URL that ends in a secret. It works as any string, but a cell's output does not show it."""

    def __repr__(self) -> str:
        return repr(f"{self.rpartition('/')[0]}/***")


@dataclass(frozen=True, repr=False)
class Messages(View, Sequence[Message]):
    """Messages, oldest first. The sequence holds them all; the view shows the newest few."""

    template = "slack_messages"

    _messages: tuple[Message, ...]
    _page_url: str = field(default="", compare=False)

    @overload
    def __getitem__(self, index: int) -> Message: ...
    @overload
    def __getitem__(self, index: slice) -> "Messages": ...
    def __getitem__(self, index: int | slice) -> "Message | Messages":
        if isinstance(index, slice):
            return Messages(self._messages[index], self._page_url)
        return self._messages[index]

    def __len__(self) -> int:
        return len(self._messages)

    @property
    def shown(self) -> tuple[Message, ...]:
        return self._messages[-MAX_SHOWN:]

    @property
    def heading(self) -> str:
        words = count(len(self), "Slack message")
        if (older := len(self) - MAX_SHOWN) > 0:
            return f"{words}: the newest {MAX_SHOWN} shown, {older:,} older left out"
        return words if self else "No Slack messages"

    def __str__(self) -> str:
        return "\n\n".join([self.heading, *map(str, self.shown)])


@dataclass
class _Reading:
    """What has been read of the inbox, from a time on its clock."""

    since: float
    last_id: int = 0
    messages: list[Message] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


class Inbox(View):
    """The local stand-in for Slack. Displaying it shows its newest messages.

    `af.slack.url` is the address of its web page, which shows messages as they arrive.
    """

    def __init__(
        self,
        server_url: str,
        secret: str,
        url_for_airflow: str,
        hide_secrets: Callable[[str], str] = str,
        silence: Silence | None = None,
        page_url: str = "",
    ) -> None:
        self.url = page_url
        self._silence = silence
        self._server_url = server_url.rstrip("/")
        self._secret = secret
        self._hide_secrets = hide_secrets
        self.url_for_airflow = url_for_airflow.rstrip("/")

    @classmethod
    def of(cls, workspace: Workspace, silence: Silence | None = None) -> "Inbox":
        state, for_airflow = workspace.state, runtime_of(workspace).inbox_url
        place = state.inbox_url, state.secrets.inbox, for_airflow
        return cls(*place, lambda text: workspace.masker()(text), silence, state.ui_url + PAGE_PATH)

    def messages(self, since: datetime | HasBegun | None = None) -> Messages:
        """Returns the inbox's messages, oldest first.

        `since` is a run, or a datetime with a time zone. Earlier messages are left out.

            af.slack.messages(since=run)
        """
        return Messages(tuple(self._read(since).messages), self.url)

    def wait_for(
        self, text: str, since: datetime | HasBegun | None = None, timeout: float | None = None
    ) -> Message:
        """Waits for the first message whose text, blocks or attachments contain `text`.

        `since` is a run or a datetime. Earlier messages are ignored. Given a run, the wait stops
        as soon as nothing in Airflow can post any more, and says what the run's callbacks did.
        `timeout` is in seconds, and 60 by default.

            af.slack.wait_for("failed", since=run)
        """
        if not isinstance(text, str):
            raise BadInput(
                f"wait_for() needs a string to search for, not {type(text).__name__}.",
                next_step='Pass a part of the message: wait_for("failed_job", since=run).',
            )
        limit = seconds(timeout, WAIT_TIMEOUT)

        began = time.monotonic()
        next_check = began + SILENCE_CHECKS

        def look() -> Message | None:
            nonlocal next_check
            account = None
            if self._silence and isinstance(since, Run) and time.monotonic() >= next_check:
                # Before the inbox is read, so that a message cannot slip in between.
                account = self._silence(since, limit - (time.monotonic() - began))
                next_check = time.monotonic() + SILENCE_CHECKS
            for message in self._read_on(client, reading):
                if text in message:
                    return message
            if account is not None:
                raise _will_not_come(text, reading, account)
            progress.show(f"{count(len(reading.messages), 'other message')} so far")
            return None

        title = f"Waiting for a Slack message with {text!r}"
        with self._client() as client, Progress(title) as progress:
            reading = _Reading(_inbox_time(client, since))
            return until(look, timeout=limit, give_up=lambda: _timed_out(text, limit, reading))

    def clear(self) -> None:
        """Deletes every message, and ends a rate limit."""
        with self._client() as client:
            _request(client, "DELETE", "/messages")

    def rate_limit(self, posts: int = 1, retry_after: int = 1) -> None:
        """Refuses the next `posts` posts with status 429, as Slack does when it gets too many.

        `retry_after` is the number of seconds in the reply's `Retry-After` header.

            af.slack.rate_limit(posts=2, retry_after=1)
        """
        for name, value in (("posts", posts), ("retry_after", retry_after)):
            if type(value) is not int or value < 0:
                raise BadInput(
                    f"{name} must be an integer of 0 or more, not {value!r}.",
                    next_step="Try rate_limit(posts=1, retry_after=1).",
                )
        with self._client() as client:
            _request(client, "POST", "/rate-limit", posts=posts, retry_after=retry_after)

    def webhook_url(self, channel: str = "alerts") -> SecretUrl:
        """Returns the webhook URL with which this notebook can post to `channel`.

        httpx.post(af.slack.webhook_url("alerts"), json={"text": "Hello"}, trust_env=False)
        """
        return self._webhook(self._server_url, channel)

    def connection_url(self, channel: str = "alerts") -> SecretUrl:
        """Returns the webhook URL with which Airflow's tasks can post to `channel`.

        Use it as the password of a Slack connection. Under Docker Compose it differs from
        `webhook_url()`, since the tasks run in containers.

            af.slack.connection_url("payments")
        """
        return self._webhook(self.url_for_airflow, channel)

    def __str__(self) -> str:
        return str(self.messages())

    def _repr_html_(self) -> str:
        return self.messages()._repr_html_()

    def _read(self, since: datetime | HasBegun | None) -> _Reading:
        with self._client() as client:
            self._read_on(client, reading := _Reading(_inbox_time(client, since)))
        return reading

    def _webhook(self, base: str, channel: str) -> SecretUrl:
        if not isinstance(channel, str) or not re.fullmatch(r"#?[\w-]{1,80}", channel):
            raise BadInput(
                f"{channel!r} is not a valid channel name.",
                next_step="Use up to 80 letters, digits, hyphens and underscores: 'data-alerts'.",
            )
        name = quote(channel.removeprefix("#"))
        return SecretUrl(f"{base}/services/{name}/{quote(self._secret, safe='')}")

    def _client(self) -> httpx.Client:
        return httpx.Client(
            base_url=self._server_url,
            headers={"Authorization": f"Bearer {self._secret}"},
            timeout=REQUEST_TIMEOUT,
            trust_env=False,  # a proxy from the shell must not see the secret
            verify=False,  # the inbox has no TLS, and loading certificates is most of a call's cost
        )

    def _read_on(self, client: httpx.Client, reading: _Reading) -> list[Message]:
        """The messages that are new to a reading, which are also added to it."""
        known = len(reading.messages)
        while True:
            query = {"after": reading.last_id, "since": reading.since}
            page = _request(client, "GET", "/messages", **query).json()
            reading.refused = page["refused"]
            for row in page["messages"]:
                received_at = ServerTime.fromtimestamp(row["received_at"], UTC)
                posted = row["channel"], row["payload"], received_at
                message = Message(*posted, self._hide_secrets, row["sender"], self.url)
                reading.messages.append(message)
                reading.last_id = row["id"]
            if not page["more"]:
                return reading.messages[known:]


def _request(client: httpx.Client, method: str, path: str, **params: float) -> httpx.Response:
    try:
        response = client.request(method, path, params=params)
    except httpx.TransportError as error:
        raise NotRunning(
            "The Slack inbox does not answer.",
            evidence=f"{client.base_url}: {error}",
            next_step=START,
        ) from None
    if response.status_code == 500:  # its file failed, and it says what to do about that
        cause, _, next_step = response.text.partition(": ")[2].partition(". ")
        raise LabFault(f"{cause}.", next_step=next_step)
    if response.status_code != 200:
        raise LabFault(
            "The Slack inbox refused the lab's request.",
            evidence=f"{client.base_url} answered {response.status_code} {response.text[:200]}",
            next_step="Run `af = lab.start()` again. If that does not help, read `lab logs`.",
        )
    return response


def _inbox_time(client: httpx.Client, since: datetime | HasBegun | None) -> float:
    """That moment by the inbox's clock, which is also Airflow's."""
    if since is None:
        return 0
    moment = getattr(since, "began", since)
    if not isinstance(moment, datetime) or moment.utcoffset() is None:
        raise BadInput(
            "`since` must be a run, or a datetime with a time zone.",
            evidence=f"Given: {moment!r:.200}",
            next_step="Pass since=run, or since=datetime.now(UTC) taken before the post.",
        )
    if moment is not since or isinstance(moment, ServerTime):
        return moment.timestamp()
    asked = time.time()
    theirs: float = _request(client, "GET", "/clock").json()["now"]
    answered = time.time()
    # Take the least that its clock can be ahead of ours, so that no later message is missed.
    ahead = 0 if asked <= theirs <= answered else theirs - answered
    return moment.timestamp() + ahead


def _timed_out(text: str, timeout: float, reading: _Reading) -> Stuck:
    return Stuck(
        f"No Slack message with {text!r} arrived within {timeout:g} s.",
        evidence="\n".join(_arrivals(reading)),
        next_step="`run.alerts()` says which callbacks were called, and why the others were not.",
    )


def _will_not_come(text: str, reading: _Reading, account: list[str]) -> Stuck:
    return Stuck(
        f"No Slack message with {text!r} arrived, and none will: Airflow has no work left.",
        evidence="\n".join([*account, *_arrivals(reading)]),
        next_step="Fix the cause above, and run the DAG again. `run.alerts()` shows the same "
        "details, and `run.explain()` looks for a known cause.",
    )


def _arrivals(reading: _Reading) -> list[str]:
    others = reading.messages
    lines = ["What did arrive:" if others else "No other message arrived either."]
    if len(others) > MAX_SHOWN:
        lines.append(f"({len(others) - MAX_SHOWN:,} older left out)")
    for message in others[-MAX_SHOWN:]:
        lines.append(f"{message.destination}: {' '.join(message.layout.plain().split()):.120}")
    return lines + [
        f"The inbox refused a post with {why}" for why in dict.fromkeys(reading.refused)
    ]
