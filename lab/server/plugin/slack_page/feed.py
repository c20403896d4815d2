"""Reads the inbox's latest messages, and gives them to the page as masked HTML."""

import http.client
import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from lab.display import render
from lab.display.slack_message import Message, channel_label
from lab.display.text import cut

Json = dict[str, Any]
Masker = Callable[[str], str]

TIMEOUT = 5
MAX_RUN_NAME = 200


class InboxFailed(Exception):
    """Its message is for the reader of the page."""


@dataclass(frozen=True, repr=False)
class Feed:
    inbox_url: str
    inbox_secret: str
    masker: Callable[[], Masker]  # asked at each request, since the lab learns of new secrets
    airflow_path: str = "/"  # where the browser finds Airflow's UI

    def latest(self, *, channel: int = 0, after: int = 0, before: int = 0) -> Json:
        """As the inbox's `GET /latest`, with every string fit to show."""
        hide = self.masker()
        reply = self._get({"channel": channel, "after": after, "before": before})
        return reply | {
            "messages": [self._drawn(row, hide) for row in reply["messages"]],
            "channels": [
                row | {"name": hide(channel_label(row["name"]))} for row in reply["channels"]
            ],
            "refused": hide(reply["refused"]),
        }

    def _get(self, query: dict[str, int]) -> Json:
        # Unlike other clients, this one ignores proxy variables and logs no line for a request.
        connection = http.client.HTTPConnection(urlsplit(self.inbox_url).netloc, timeout=TIMEOUT)
        login = {"Authorization": f"Bearer {self.inbox_secret}"}
        try:
            with closing(connection):
                connection.request("GET", f"/latest?{urlencode(query)}", headers=login)
                reply = connection.getresponse()
                body = reply.read()
        except (OSError, http.client.HTTPException):
            raise InboxFailed(
                "Airflow is running, but the Slack inbox does not answer. "
                "Run `af = lab.start()` in a notebook, or `lab up` in a terminal."
            ) from None
        if reply.status != 200:
            raise InboxFailed(
                f"The Slack inbox answered with status {reply.status}: "
                f"{self.masker()(body.decode(errors='replace')):.300}"
            )
        return dict(json.loads(body))

    def _drawn(self, row: Json, hide: Masker) -> Json:
        payload, received_at = row["payload"], datetime.fromtimestamp(row["received_at"], UTC)
        dag_id, _, run_id = (quote(hide(part), safe="") for part in row["sender"].partition("/"))
        html = render(
            "slack_page_message",
            it=Message(row["channel"], payload, received_at, hide),
            run_name=cut(hide(row["sender"]).replace("/", ", run ", 1), MAX_RUN_NAME),
            run_url=f"{self.airflow_path}dags/{dag_id}/runs/{run_id}" if run_id else "",
        )

        def timestamp(key: str) -> str:
            """Slack identifies a message by its channel and its `ts`."""
            return hide(f"{row['channel']} {payload[key]}")[:200] if payload.get(key) else ""

        return {
            "id": row["id"],
            "day": f"{received_at:%A, %B} {received_at.day}, {received_at.year} (UTC)",
            "ts": timestamp("ts"),
            "thread": timestamp("thread_ts"),
            "html": html,
        }
