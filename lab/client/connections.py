"""Connections. Of a Slack one, the webhook hook reads the password and the API hook `base_url`."""

import json
import re
import shlex
from dataclasses import dataclass

from lab import masking
from lab.api import connection_uri
from lab.api.models import Json
from lab.client.inbox import Inbox
from lab.display import View
from lab.errors import BadInput
from lab.runtime.local import Local
from lab.workspace import reach

DEFAULT_CONN_ID = "slack_connection"
# Airflow never gives a password back, so the description says where a connection leads.
TO_INBOX = re.compile(r"Posts to #(?P<channel>\S+) in the lab's inbox at (?P<url>\S+)")
TO_OWN_WEBHOOK = "Posts to a webhook URL of your own"
INBOX_API = re.compile(r"http://(127\.0\.0\.1|inbox):\d+/api/")  # at any port, on either runtime


@dataclass(frozen=True, repr=False)
class Connection(View):
    conn_id: str
    conn_type: str
    leads_to: str  # where a Slack connection posts; empty for any other
    command: str  # the same in a terminal, without the secrets
    url: str  # of the page in Airflow's UI

    template = "setting"

    def __str__(self) -> str:
        does = f"posts to {self.leads_to}" if self.leads_to else "is set"
        return f"Connection {self.conn_id} (type {self.conn_type}) {does}."


def from_uri(local: Local, inbox: Inbox, conn_id: str, uri: str) -> Connection:
    """Make or replace a connection. One that could reach the real Slack leads to the inbox."""
    fields = connection_uri.fields_of(uri)
    kind, extra = fields["conn_type"], fields["extra"]
    if not reach.is_slack(fields):
        _save(local, conn_id, fields)
        # A secret may be in any part of it, so the view shows none.
        form = "json" if uri.lstrip().startswith("{") else "uri"
        command = _command(conn_id, f"--conn-{form}", f"THE {form.upper()}")
        return Connection(conn_id, kind, "", command, local.api.ui("/connections"))
    # Each hook fills in the real Slack where it finds no address, so both must find one.
    base_url = str(extra.get("base_url") or extra.get(f"extra__{kind}__base_url") or "")
    password = fields["password"] or ""
    webhook = password if "://" in password else fields["host"] or ""
    hosts = {reach.host_of(address) for address in (webhook, base_url) if address}
    if not hosts or any(not host or reach.SLACK_HOST.fullmatch(host) for host in hosts):
        extra = extra | {"base_url": api_url(inbox)}
        _save(local, conn_id, {"conn_type": kind, "extra": extra} | _inbox_fields(inbox, "alerts"))
        return _slack(local, conn_id, kind, "the lab's inbox, not to the real Slack")
    fields["host"] = fields["host"] if webhook else base_url
    _save(local, conn_id, fields | {"extra": extra | {"base_url": base_url or api_url(inbox)}})
    return _slack(local, conn_id, kind, "the address that you gave")


def to_inbox(local: Local, inbox: Inbox, conn_id: str, channel: str) -> Connection:
    _save_webhook(local, inbox, conn_id, _inbox_fields(inbox, channel))
    return _slack(local, conn_id, "slackwebhook", f"#{channel} in the lab's inbox")


def to_webhook(local: Local, conn_id: str, url: str) -> Connection:
    """A connection to a webhook URL that the learner entered. No message shows that URL."""
    if not re.fullmatch(r"https?://[^/\s]+/\S+", url := str(url).strip()):
        raise BadInput(
            "That is not a complete webhook URL.",
            next_step="Paste all of it, from https:// to the end.",
        )
    fields = {"password": url, "description": TO_OWN_WEBHOOK}
    _save_webhook(local, Inbox.of(local.workspace), conn_id, fields)
    return _slack(local, conn_id, "slackwebhook", "the webhook URL that you gave")


def keep_current(local: Local, inbox: Inbox) -> None:
    """Make the default connection, and point all that the lab made at the inbox as it is now."""
    existing = local.api.settings.connections()
    if all(connection.conn_id != DEFAULT_CONN_ID for connection in existing):
        to_inbox(local, inbox, DEFAULT_CONN_ID, "alerts")
    for connection in existing:
        ours = TO_INBOX.fullmatch(connection.description or "")
        if not (ours or connection.description == TO_OWN_WEBHOOK):
            continue
        changes = {}
        if ours and ours["url"] != inbox.url_for_airflow:
            changes = _inbox_fields(inbox, ours["channel"])
        extra = json.loads(connection.extra or "{}")
        base_url = extra.get("base_url") or ""
        if base_url != api_url(inbox) and (not base_url or INBOX_API.fullmatch(base_url)):
            changes["extra"] = json.dumps(extra | {"base_url": api_url(inbox)})
        if changes:
            named = {"connection_id": connection.conn_id, "conn_type": connection.conn_type}
            local.api.settings.update("connections", [named | changes])


def api_url(inbox: Inbox) -> str:
    """The `base_url` that leads Slack's API hook to the inbox."""
    return f"{inbox.url_for_airflow}/api/"


def _inbox_fields(inbox: Inbox, channel: str) -> Json:
    return {
        "password": str(inbox.connection_url(channel)),
        "description": f"Posts to #{channel} in the lab's inbox at {inbox.url_for_airflow}",
    }


def _save_webhook(local: Local, inbox: Inbox, conn_id: str, fields: Json) -> None:
    extra = {"base_url": api_url(inbox)}
    _save(local, conn_id, {"conn_type": "slackwebhook", "extra": extra} | fields)


def _save(local: Local, conn_id: str, fields: Json) -> None:
    if not (isinstance(conn_id, str) and re.fullmatch(r"[\w.-]+", conn_id, re.ASCII)):
        # It may be a URI in the wrong place, and so hold a password.
        shown = "A URI" if "://" in str(conn_id) else repr(conn_id)
        raise BadInput(
            f"{shown} cannot be a connection id.",
            next_step="Use letters, digits, underscores, dashes and dots.",
        )
    local.workspace.keep_secret(masking.secrets_in("", fields))
    # Airflow keeps the old value of each field that is left out, and never empties a password.
    if not fields["password"]:
        local.api.settings.delete("connections", [conn_id])
    entity = dict.fromkeys(connection_uri.FIELDS) | fields | {"connection_id": conn_id}
    entity["extra"] = json.dumps(fields["extra"]) if fields["extra"] else None
    local.api.settings.save("connections", [entity])


def _slack(local: Local, conn_id: str, kind: str, leads_to: str) -> Connection:
    secret = "THE BOT TOKEN" if kind == "slack" else "THE WEBHOOK URL"
    command = _command(conn_id, "--conn-type", kind, "--conn-password", secret)
    return Connection(conn_id, kind, leads_to, command, local.api.ui("/connections"))


def _command(conn_id: str, *options: str) -> str:
    return shlex.join(["airflow", "connections", "add", conn_id, *options])
