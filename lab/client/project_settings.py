"""Gives Airflow a repository's Variables, pools and connections, and says what it withheld."""

import hashlib
import json
import shlex
from collections.abc import Collection
from pathlib import Path

from lab.api.models import Json
from lab.api.settings import Kind
from lab.client.connections import api_url
from lab.client.inbox import Inbox
from lab.display.text import columns
from lab.runtime import allowed, lifecycle, project_settings, restarts
from lab.runtime.local import Local
from lab.runtime.project_settings import Connection, ProjectSettings
from lab.workspace import Workspace, local_settings, reach
from lab.workspace.files import read_record, write_record

FORMAT = 1
DEFAULT_POOL = "default_pool"  # Airflow refuses to delete it


def notes(workspace: Workspace) -> list[str]:
    """What the project's code can reach, and where the lab departs from its settings."""
    settings = project_settings.read(workspace)
    said = [*settings.notes, *reach_notes(workspace, settings)]
    if settings.ignored:
        heading = "These settings in .env are ignored, since the lab runs an Airflow of its own:"
        said.append("\n  ".join([heading, *settings.ignored]))
    if workspace.project.reads_settings:
        unread = ("airflow.cfg", "config/airflow.cfg")
        said += [f"{name} is ignored." for name in unread if (workspace.root / name).exists()]
        if policies := local_settings.file_in(workspace.root):
            file = workspace.shown(policies)
            said.append(
                f"The cluster policies in {file} apply. Any other setting in it is ignored."
            )
    return said


def reach_notes(workspace: Workspace, settings: ProjectSettings) -> list[str]:
    if not workspace.project.is_gated:
        return []
    said, missing = [], allowed.withheld(workspace, settings)
    slack = [name for name, each in settings.connections.items() if reach.is_slack(each.fields)]
    in_use = [name for name in settings.connections if name not in (*slack, *missing)]

    def listing(heading: str, names: Collection[str], *after: str) -> str:
        rows = [(name, f"({reach.target(settings.connections[name].fields)})") for name in names]
        return "\n".join([heading, *columns(rows, most=len(rows)), *after])

    if slack:
        said.append(
            f"These Slack connections are redirected to the lab's inbox: {', '.join(slack)}."
        )
    if in_use:
        said.append(listing("These connections are in use:", in_use))
    if missing:
        advice = f"To use one, name it: `lab up --allow-connection {next(iter(missing))}`."
        heading = "These connections may point to other machines, so they are withheld:"
        said.append(listing(heading, missing, advice))
    if hosts := allowed.read(workspace).hosts:
        undo = shlex.join(["lab", "up", "--revoke", hosts[0]])
        said.append(f"Allowed hosts: {', '.join(hosts)}. To undo one: `{undo}`.")
    else:
        said.append("Other hosts are refused. To allow one: `lab up --allow-host HOST`.")
    return said


def apply(local: Local, inbox: Inbox) -> None:
    """Follow each change to the files. What the user has set since stays."""
    workspace = local.workspace
    if not workspace.project.reads_settings:
        return
    with workspace.lock("settings"):
        settings, now = project_settings.read(workspace), {}
        lifecycle.apply_safeguards(workspace, settings)
        record = _read(workspace.applied_settings)
        before, earlier_hosts = record.get("applied", {}), record.get("hosts", [])
        hosts = allowed.read(workspace).hosts
        for kind, wanted in _entities(workspace, settings, inbox).items():
            where = f"/{kind}"  # as the record names it
            digests = {name: _digest(workspace, entity) for name, entity in wanted.items()}
            earlier = before.get(where, {})
            changed = {name for name in wanted if earlier.get(name) != digests[name]}
            gone = sorted(earlier.keys() - wanted.keys() - {DEFAULT_POOL})
            if kind == "connections":  # an overwrite would keep a password that was removed
                gone += changed
            local.api.settings.delete(kind, gone)
            local.api.settings.save(kind, [wanted[name] for name in changed])
            local.api.settings.save(kind, [*wanted.values()], overwrite=False)
            if digests:
                now[where] = digests
        # A new record makes Airflow read every DAG file again, and one may call a host as it loads.
        if (now, hosts) != (before, earlier_hosts):
            record = {"applied": now, "from_dot_env": settings.from_dot_env, "hosts": hosts}
            write_record(workspace.applied_settings, FORMAT, record)
    if hosts != earlier_hosts and "--allow-host" in str(local.api.dags.plugin_errors()):
        restarts.forget(workspace)  # the servers import a plugin only as they start
        lifecycle.up(workspace)


def _entities(
    workspace: Workspace, settings: ProjectSettings, inbox: Inbox
) -> dict[Kind, dict[str, Json]]:
    """As Airflow's API takes them, by their kind and their name."""
    missing, webhook = allowed.withheld(workspace, settings), str(inbox.connection_url())
    return {
        "variables": {
            key: {
                "key": key,
                "value": project_settings.redirect_webhooks(variable.value, webhook),
                "description": variable.description,
            }
            for key, variable in settings.variables.items()
        },
        "pools": {
            name: {"name": name, "slots": pool.slots, "description": pool.description}
            for name, pool in settings.pools.items()
        },
        "connections": {
            conn_id: _connection(conn_id, connection, inbox)
            for conn_id, connection in settings.connections.items()
            if conn_id not in missing
        },
    }


def _connection(conn_id: str, connection: Connection, inbox: Inbox) -> Json:
    fields = connection.fields
    if reach.is_slack(fields):  # nothing of the team's own is kept: a token, a proxy or a base_url
        webhook = str(inbox.connection_url())
        fields = dict.fromkeys(fields) | {
            "conn_type": fields["conn_type"],
            "description": fields["description"],
            "host": webhook if fields["conn_type"].startswith("http") else None,
            "password": webhook,
            "extra": {"base_url": api_url(inbox)},
        }
    extra = json.dumps(fields["extra"]) if fields["extra"] else None
    return fields | {"connection_id": conn_id, "extra": extra}


def _digest(workspace: Workspace, entity: Json) -> str:
    """Salted, since tasks can read the record and an entity may hold a short password."""
    return hashlib.sha256(json.dumps([workspace.state.secrets.api, entity]).encode()).hexdigest()


def _read(file: Path) -> Json:
    return read_record(file, FORMAT, dict, if_damaged="Delete it.") if file.exists() else {}
