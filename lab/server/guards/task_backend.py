"""In a repository, the lab's database answers for a Variable or connection before all else.

So `af.set_variable` wins over .env, and no code can put a withheld connection back through the
environment. A withheld connection is denied: told "not found", a cloud's hook would go on with
the credentials that it finds on this machine.
"""

from typing import Any

from airflow.sdk.exceptions import AirflowSecretsBackendAccessDenied
from airflow.sdk.execution_time.secrets import ExecutionAPISecretsBackend

from lab.server import compat
from lab.server.guards.gate import rules
from lab.server.guards.secret_record import fields_of
from lab.workspace import reach


class ForTasks(ExecutionAPISecretsBackend):
    """For `[workers] secrets_backend`: tasks, triggers and parses, which ask the API server.

    A task's supervisor loads this backend too, and has no channel to itself.
    """

    def get_variable(self, key: str, team_name: str | None = None) -> str | None:
        return super().get_variable(key) if compat.is_supervised() else None

    async def aget_variable(self, key: str) -> str | None:
        return await super().aget_variable(key) if compat.is_supervised() else None

    def get_connection(self, conn_id: str, team_name: str | None = None) -> Any:
        return admit(conn_id, super().get_connection(conn_id) if compat.is_supervised() else None)

    async def aget_connection(self, conn_id: str) -> Any:
        return admit(
            conn_id, await super().aget_connection(conn_id) if compat.is_supervised() else None
        )


def admit(conn_id: str, connection: Any) -> Any:
    """The database holds only connections that the user named or made, so their hosts open."""
    if connection:
        fields = fields_of(connection)
        is_mail = fields["conn_type"] in ("smtp", "email")
        hosts = reach.hosts(fields)
        if reach.SLACK_WEBHOOK.match(fields["password"] or "") or "slack" in fields["conn_type"]:
            hosts += map(reach.host_of, reach.URL.findall(fields["password"] or ""))
        local = [host for host in hosts if reach.THIS_MACHINE.fullmatch(host)]
        rules.open_to({*hosts, "localhost"} if is_mail and local else set(hosts) - set(local))
        return connection
    withheld = rules.choices().get("withheld", {})
    if name := next((name for name in (conn_id, conn_id.lower()) if name in withheld), None):
        message = (
            f"The lab withholds connection {name!r} ({withheld[name]}). "
            f"To use it, run `lab up --allow-connection {name}`."
        )
        rules.report(message)  # also where the code catches the error
        raise AirflowSecretsBackendAccessDenied(message)
    return None
