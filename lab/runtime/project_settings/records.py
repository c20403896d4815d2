"""What a repository's settings files hold."""

import json
import re
from dataclasses import dataclass, field
from typing import Self

from lab.rest import connection_uri
from lab.rest.api import Json
from lab.workspace.text_files import malformed

MAX_SLOTS = 2**31 - 1  # of a pool: what Airflow's column holds
SLACK_WEBHOOK = re.compile(r"https?://hooks\.slack(?:-gov)?\.com(?![\w.-])[\w/-]*", re.I)
SLACK_HOST = re.compile(r"(.+\.)?slack(-gov)?\.com\.?")
THIS_MACHINE = re.compile(r"localhost|127(\.\d+){3}|::1")
FILE_TYPES = ("sqlite", "fs")  # their host is a path
URL = re.compile(r"\w+://[^\s\"']+")


@dataclass(frozen=True)
class Variable:
    value: str = field(repr=False)
    description: str


@dataclass(frozen=True)
class Pool:
    slots: int
    description: str


@dataclass(frozen=True)
class Connection:
    fields: Json = field(repr=False)  # as `connection_uri.fields_of` gives them

    @classmethod
    def parse(cls, conn_id: str, text: str, where: str, description: str, notes: list[str]) -> Self:
        """`text` is a URI or JSON, and `where` the file and line that it comes from."""
        if not re.fullmatch(r"[\w.-]{1,200}", conn_id):
            raise malformed(where, "A connection's id takes letters, digits, _, - and . only.")
        fields = connection_uri.fields_of(text, needs_type=False)
        if not fields["conn_type"]:  # Airflow's database, unlike its environment, needs one
            fields["conn_type"] = "generic"
            notes.append(f"{where}: Connection {conn_id} has no conn_type, so it gets `generic`.")
        return cls(fields | {"description": description})

    @property
    def hosts(self) -> list[str]:
        """All that it names, since many hooks take an address from the extra."""
        extra = self.fields["extra"]
        named = [self.fields["host"], *(extra.get(key) for key in ("host", "hostaddr", "account"))]
        named += URL.findall(json.dumps(extra))
        addresses = (part for address in filter(None, named) for part in str(address).split(","))
        return list(dict.fromkeys(map(_host, addresses)))

    @property
    def is_slack(self) -> bool:
        """Before Airflow had types for Slack, these were HTTP connections."""
        return (
            "slack" in self.fields["conn_type"].lower()
            or any(map(SLACK_HOST.fullmatch, self.hosts))
            or bool(SLACK_WEBHOOK.search(self.fields["password"] or ""))
        )

    @property
    def is_local(self) -> bool:
        """With no host, a type such as `aws` still reaches its cloud."""
        if self.fields["conn_type"] in FILE_TYPES:
            return True
        if not self.hosts:
            return bool(self.fields["conn_type"] == "generic")
        return all(map(THIS_MACHINE.fullmatch, self.hosts))

    @property
    def target(self) -> str:
        """Where it leads, with no secret."""
        kind = self.fields["conn_type"]
        return f"{kind} at {', '.join(self.hosts)}" if self.hosts else kind


@dataclass
class ProjectSettings:
    variables: dict[str, Variable] = field(default_factory=dict)
    pools: dict[str, Pool] = field(default_factory=dict)
    connections: dict[str, Connection] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict, repr=False)
    # The AIRFLOW_VAR_… entries of .env, under their names as written
    variable_environment: dict[str, str] = field(default_factory=dict, repr=False)
    ignored: list[str] = field(default_factory=list)  # names in .env
    notes: list[str] = field(default_factory=list)  # entries that were skipped or completed
    from_dot_env: dict[str, list[str]] = field(
        default_factory=lambda: {"variables": [], "connections": []}
    )

    def note_skipped(self, where: str, what: str, why: str) -> None:
        self.notes.append(f"{where}: {what} is skipped. {why}")


def redirect_webhooks(text: str, webhook: str) -> str:
    """Code may post to a Slack URL from a Variable or the environment, with no connection."""
    return SLACK_WEBHOOK.sub(webhook, text)


def _host(address: str) -> str:
    authority = re.split(r"[/?#]", address.strip().split("://", 1)[-1])[0].rpartition("@")[2]
    return (
        (authority if authority == "::1" else re.sub(r":\d*$", "", authority)).strip("[]").lower()
    )
