"""The hosts and connections that the user has let a repository's code reach."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from lab.errors import BadInput, not_found
from lab.runtime import project_settings
from lab.runtime.project_settings import Connection, ProjectSettings
from lab.workspace import Workspace, reach
from lab.workspace.files import read_record, write_record

FORMAT = 1
HOST = re.compile(r"\*|(\*\.)?[\w-]+(\.[\w-]+)*|[\da-f:]+:[\da-f:.]+", re.ASCII)


@dataclass
class Allowed:
    hosts: list[str] = field(default_factory=list)
    connections: dict[str, str] = field(default_factory=dict)  # where each led when it was named


def read(workspace: Workspace) -> Allowed:
    if not workspace.allowed_file.exists():
        return Allowed()
    return read_record(
        workspace.allowed_file, FORMAT, lambda stored: Allowed(**stored), if_damaged="Delete it."
    )


def change(
    workspace: Workspace,
    hosts: Sequence[str] = (),
    connections: Sequence[str] = (),
    revoked: Sequence[str] = (),
) -> None:
    """Remember more hosts and connections, and forget the `revoked` of either kind."""
    if not (hosts or connections or revoked):
        return
    allowed = read(workspace)
    allowed.hosts = list(dict.fromkeys([*allowed.hosts, *map(_host, _listed(hosts))]))
    known = project_settings.read(workspace).connections
    for given in _listed(connections):
        conn_id = given if given in known else str(given).lower()
        if conn_id not in known:
            raise not_found("connection", given, known, "in .env or airflow_settings.yaml")
        if reach.is_slack(known[conn_id].fields):
            raise BadInput(
                f"{conn_id} is a Slack connection, and those are redirected to the lab's inbox.",
                next_step=f'To post to Slack, run `af.connect_slack("{conn_id}", url=...)`.',
            )
        allowed.connections[conn_id] = reach.target(known[conn_id].fields, with_port=False)
    for name in revoked:
        if allowed.connections.pop(name, None) is None:
            if reach.host_of(name) not in allowed.hosts:
                raise not_found("allowed name", name, [*allowed.hosts, *allowed.connections])
            allowed.hosts.remove(reach.host_of(name))
    if workspace.project.is_gated:  # the course has no gate
        workspace.make_private()
        write_record(workspace.allowed_file, FORMAT, asdict(allowed))


def replace_hosts(workspace: Workspace, hosts: Sequence[str]) -> None:
    """For the Airflow of a test run. It never gets the connections that the user has named."""
    workspace.allowed_file.unlink(missing_ok=True)
    change(workspace, hosts)


def withheld(workspace: Workspace, settings: ProjectSettings) -> dict[str, Connection]:
    """The connections in the settings files that Airflow is not given."""
    named = read(workspace).connections
    return {
        conn_id: connection
        for conn_id, connection in settings.connections.items()
        if not reach.is_slack(connection.fields)
        and not reach.is_local(connection.fields)
        and named.get(conn_id) != reach.target(connection.fields, with_port=False)
    }


def tell_gate(workspace: Workspace, settings: ProjectSettings) -> None:
    """Write the file that lab.server.guards.gate reads."""
    targets = {name: reach.target(c.fields) for name, c in withheld(workspace, settings).items()}
    write_record(workspace.gate_file, FORMAT, {"hosts": read(workspace).hosts, "withheld": targets})


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _host(given: str) -> str:
    """A pasted URL, or a host with its port, stands for that host."""
    host = reach.host_of(given).rstrip(".") if isinstance(given, str) else ""
    if not HOST.fullmatch(host):
        raise BadInput(
            f"{given!r} is not a host.",
            next_step="Give one name or address at a time, such as api.example.com, 10.0.0.7 "
            "or '*.example.com'.",
        )
    return host
