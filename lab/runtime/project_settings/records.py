"""What a repository's settings files hold."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from lab.errors import BadInput
from lab.rest import connection_uri
from lab.rest.api import Json

MAX_FILE_BYTES = 1_000_000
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
    def parse(cls, conn_id: str, text: str, where: str, description: str) -> Self:
        """`text` is a URI or JSON, and `where` the file and line that it comes from."""
        if not re.fullmatch(r"[\w.-]{1,200}", conn_id):
            raise malformed(where, "A connection's id takes letters, digits, _, - and . only.")
        try:
            return cls(connection_uri.fields_of(text) | {"description": description})
        except BadInput as error:
            raise malformed(where, f"Connection {conn_id}: {error.evidence}") from None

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
    ignored: list[str] = field(default_factory=list)  # names in .env
    notes: list[str] = field(default_factory=list)  # entries that were skipped or completed
    from_dot_env: dict[str, list[str]] = field(
        default_factory=lambda: {"variables": [], "connections": []}
    )


def redirect_webhooks(text: str, webhook: str) -> str:
    """Code may post to a Slack URL from a Variable or the environment, with no connection."""
    return SLACK_WEBHOOK.sub(webhook, text)


def text_of(file: Path) -> str:
    """Empty if there is no such file. A folder named .env is a virtual environment."""
    if not file.is_file():
        return ""
    try:
        if (size := file.stat().st_size) > MAX_FILE_BYTES:
            raise BadInput(
                f"{file.name} has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}.",
                next_step="Keep large values in files under include/.",
            )
        if "\0" not in (text := file.read_text(encoding="utf-8-sig")):
            return text
    except UnicodeDecodeError:
        pass
    except OSError as error:
        raise BadInput(
            f"{file.name} cannot be read.",
            evidence=f"{error.strerror}: {file}",
            next_step="Check the file's permissions.",
        ) from None
    raise BadInput(
        f"{file.name} is not saved as UTF-8.",
        evidence="On Windows, PowerShell and older editors use UTF-16 or a local encoding.",
        next_step='Open it in an editor, and save it with the encoding "UTF-8".',
    )


def malformed(where: str, why: str) -> BadInput:
    """It never quotes the line, which may hold a password."""
    return BadInput(
        f"The lab cannot read {where}.", evidence=why, next_step="Repair that, then try again."
    )


def _host(address: str) -> str:
    authority = re.split(r"[/?#]", address.strip().split("://", 1)[-1])[0].rpartition("@")[2]
    return (
        (authority if authority == "::1" else re.sub(r":\d*$", "", authority)).strip("[]").lower()
    )
