"""Variables, connections and pools."""

from collections.abc import Sequence
from typing import Literal

from lab.api.models import Connection, Json, Pool, Variable
from lab.api.transport import Transport, path
from lab.errors import Refused

Kind = Literal["variables", "connections", "pools"]


class Settings:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def pools(self) -> list[Pool]:
        return self._transport.list_of(Pool, "/pools", "pools")

    def variable_keys(self) -> list[str]:
        return [each.key for each in self._transport.list_of(Variable, "/variables", "variables")]

    def connections(self) -> list[Connection]:
        return self._transport.list_of(Connection, "/connections", "connections")

    def save(self, kind: Kind, entities: Sequence[Json], *, overwrite: bool = True) -> None:
        """Make each, and replace or keep one that exists."""
        self._bulk(
            kind, "create", entities, action_on_existence="overwrite" if overwrite else "skip"
        )

    def update(self, kind: Kind, entities: Sequence[Json]) -> None:
        """Leaves other fields alone, and keeps what Airflow listed as "***"."""
        self._bulk(kind, "update", entities)

    def delete(self, kind: Kind, names: Sequence[str]) -> None:
        """A name that does not exist is passed over."""
        self._bulk(kind, "delete", names, action_on_non_existence="skip")

    def _bulk(self, kind: Kind, verb: str, entities: Sequence[object], **options: str) -> None:
        if not entities:
            return
        action = {"action": verb, "entities": entities, **options}
        reply = self._transport.call("PATCH", path(kind), {"actions": [action]})
        # A bulk request reports a refusal in its body, under the status 200.
        if errors := reply[verb]["errors"]:
            raise Refused(
                "Airflow refused the request.",
                evidence=errors[0]["error"],
                next_step="Fix the problem that Airflow reports, and try again.",
            )
