"""What a repository's settings files hold."""

import re
from dataclasses import dataclass, field
from typing import Self

from lab import masking
from lab.api import connection_uri
from lab.api.models import Json
from lab.workspace.reach import SLACK_WEBHOOK
from lab.workspace.text_files import malformed

MAX_SLOTS = 2**31 - 1  # of a pool: what Airflow's column holds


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


@dataclass
class ProjectSettings:
    variables: dict[str, Variable] = field(default_factory=dict)
    pools: dict[str, Pool] = field(default_factory=dict)
    connections: dict[str, Connection] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict, repr=False)
    dot_env: dict[str, str] = field(default_factory=dict, repr=False)  # also what is ignored
    ignored: list[str] = field(default_factory=list)  # names in .env
    notes: list[str] = field(default_factory=list)  # entries that were skipped or completed
    from_dot_env: dict[str, list[str]] = field(
        default_factory=lambda: {"variables": [], "connections": []}
    )

    @property
    def secrets(self) -> set[str]:
        named: list[tuple[str, object]] = [*self.dot_env.items()]
        named += [(key, variable.value) for key, variable in self.variables.items()]
        named += [("", connection.fields) for connection in self.connections.values()]
        return {secret for name, value in named for secret in masking.secrets_in(name, value)}

    def note_skipped(self, where: str, what: str, why: str) -> None:
        self.notes.append(f"{where}: {what} is skipped. {why}")


def redirect_webhooks(text: str, webhook: str) -> str:
    """Code may post to a Slack URL from a Variable or the environment, with no connection."""
    return SLACK_WEBHOOK.sub(webhook, text)
