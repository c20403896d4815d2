"""Gives Airflow a repository's Variables, pools and connections, and says what it left out."""

import hashlib
import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from lab.client.connections import api_url
from lab.client.inbox import Inbox
from lab.display.text import columns
from lab.errors import BadInput, not_found
from lab.rest.api import Api, Json
from lab.runtime import project_settings
from lab.runtime.project_settings import Connection, ProjectSettings
from lab.workspace import Workspace
from lab.workspace.files import read_record, write_record

FORMAT = 1
DEFAULT_POOL = "default_pool"  # Airflow refuses to delete it


def allow(workspace: Workspace, conn_ids: Sequence[str]) -> None:
    """Remember that these connections may reach the hosts that they name now."""
    known = project_settings.read(workspace).connections
    allowed = _allowed(workspace)
    for given in [conn_ids] if isinstance(conn_ids, str) else conn_ids:
        conn_id = given if given in known else str(given).lower()
        if conn_id not in known:
            raise not_found("connection", given, known, "in .env or airflow_settings.yaml")
        if known[conn_id].is_slack:
            raise BadInput(
                f"{conn_id} is a Slack connection, and those lead to the lab's inbox.",
                next_step=f'To post to Slack, run `af.connect_slack("{conn_id}", url=...)`.',
            )
        allowed[conn_id] = known[conn_id].target
    if conn_ids:
        workspace.make_private()
        write_record(_allowed_file(workspace), FORMAT, {"connections": allowed})


def left_out(workspace: Workspace, settings: ProjectSettings) -> dict[str, Connection]:
    allowed = _allowed(workspace)
    return {
        conn_id: found
        for conn_id, found in settings.connections.items()
        if not (found.is_slack or found.is_local or allowed.get(conn_id) == found.target)
    }


def notes(workspace: Workspace) -> list[str]:
    """Where the lab departs from the project's settings."""
    settings = project_settings.read(workspace)
    said = list(settings.notes)
    if slack := [conn_id for conn_id, found in settings.connections.items() if found.is_slack]:
        said.append(f"These Slack connections lead to the lab's inbox: {', '.join(slack)}.")
    if missing := left_out(workspace, settings):
        rows = [(conn_id, f"({found.target})") for conn_id, found in missing.items()]
        command = shlex.join(["lab", "up", "--allow-connection", next(iter(missing))])
        lines = [
            "These connections lead to other hosts, so they are left out:",
            *columns(rows, most=len(rows)),
            f"To use one, name it: `{command}`.",
        ]
        said.append("\n".join(lines))
    if settings.ignored:
        heading = "These settings in .env are ignored, since the lab runs an Airflow of its own:"
        said.append("\n  ".join([heading, *settings.ignored]))
    if workspace.project.is_repository:
        unread = ("airflow.cfg", "config/airflow.cfg", "config/airflow_local_settings.py")
        said += [f"{name} is ignored." for name in unread if (workspace.root / name).exists()]
    return said


def apply(api: Api, inbox: Inbox) -> None:
    """Follow each change to the files. What the user has set since stays."""
    workspace = api.workspace
    if not workspace.project.is_repository:
        return
    with workspace.lock("settings"):
        before = _read(workspace.applied_settings, "applied")
        settings, now = project_settings.read(workspace), {}
        for where, wanted in _entities(workspace, settings, inbox).items():
            digests = {name: _digest(workspace, entity) for name, entity in wanted.items()}
            earlier = before.get(where, {})
            changed = {name for name in wanted if earlier.get(name) != digests[name]}
            gone = sorted(earlier.keys() - wanted.keys() - {DEFAULT_POOL})
            actions = [
                _action("delete", gone, action_on_non_existence="skip"),
                _action("create", [wanted[n] for n in changed], action_on_existence="overwrite"),
                _action("create", [*wanted.values()], action_on_existence="skip"),
            ]
            # Airflow lists errors in a reply's body only for actions that are set to "fail".
            for action in actions:
                if action["entities"]:
                    api.patch(where, {"actions": [action]})
            if digests:
                now[where] = digests
        if now != before:  # a new record makes Airflow read every DAG file again
            record = {"applied": now, "from_dot_env": settings.from_dot_env}
            write_record(workspace.applied_settings, FORMAT, record)


def _entities(
    workspace: Workspace, settings: ProjectSettings, inbox: Inbox
) -> dict[str, dict[str, Json]]:
    """As Airflow's API takes them, by their address and their name."""
    missing, webhook = left_out(workspace, settings), str(inbox.connection_url())
    return {
        "/variables": {
            key: {
                "key": key,
                "value": project_settings.redirect_webhooks(variable.value, webhook),
                "description": variable.description,
            }
            for key, variable in settings.variables.items()
        },
        "/pools": {
            name: {"name": name, "slots": pool.slots, "description": pool.description}
            for name, pool in settings.pools.items()
        },
        "/connections": {
            conn_id: _connection(conn_id, found, inbox)
            for conn_id, found in settings.connections.items()
            if conn_id not in missing
        },
    }


def _connection(conn_id: str, found: Connection, inbox: Inbox) -> Json:
    fields = found.fields
    if found.is_slack:  # nothing of the team's own is kept: a token, a proxy or a base_url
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


def _action(verb: str, entities: Sequence[object], **options: str) -> Json:
    return {"action": verb, "entities": entities, **options}


def _digest(workspace: Workspace, entity: Json) -> str:
    """Salted, since tasks can read the record and an entity may hold a short password."""
    return hashlib.sha256(json.dumps([workspace.state.secrets.api, entity]).encode()).hexdigest()


def _allowed(workspace: Workspace) -> Json:
    return _read(_allowed_file(workspace), "connections")


def _allowed_file(workspace: Workspace) -> Path:
    return workspace.history / "allowed.json"


def _read(file: Path, key: str) -> Json:
    if not file.exists():
        return {}
    return read_record(file, FORMAT, lambda stored: dict(stored[key]), if_damaged="Delete it.")
