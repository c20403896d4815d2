"""Reads a repository's .env, and sorts out what the lab must not obey."""

import os
import re
from pathlib import Path

from lab.errors import BadInput
from lab.runtime.project_settings import airflow_options, env_syntax
from lab.runtime.project_settings.env_syntax import Entry
from lab.runtime.project_settings.records import Connection, ProjectSettings, Variable
from lab.workspace import text_files

NAME = ".env"
DESCRIPTION = f"From the project's {NAME}"
VARIABLE, CONNECTION = "AIRFLOW_VAR_", "AIRFLOW_CONN_"
# These describe the team's containers, or would steer the lab's own processes and database.
RESERVED = re.compile(
    r"(_AIRFLOW|LAB_|PYTHON[A-Z]|PG[A-Z]|LD_|DYLD_|CELERY_|OPENLINEAGE_|OTEL_).*"
    r"|AIRFLOW_(HOME|CONFIG)|PATH|HOME|TZ"
)


def read(file: Path, settings: ProjectSettings) -> None:
    shell = os.environ | {"PWD": str(file.parent)}  # Compose is started in the project's folder
    entries, notes = env_syntax.parse(text_files.read(file, NAME), NAME, shell)
    settings.notes += notes
    for name, entry in entries.items():
        settings.dot_env[name] = entry.value
        if name.startswith(VARIABLE):  # code may read it with `os.getenv` too
            settings.environment[name] = entry.value
        if name.startswith((VARIABLE, CONNECTION, airflow_options.PREFIX)) and name != name.upper():
            why = f"Airflow finds it only under the name {name.upper()}."
            settings.note_skipped(entry.where, name, why)
        elif name.startswith(VARIABLE):
            _add_variable(name, entry, settings)
        elif name.startswith(CONNECTION):
            _add_connection(name, entry, settings)
        elif name.startswith(airflow_options.PREFIX):
            _add_option(name, entry, settings)
        elif RESERVED.fullmatch(name):
            settings.ignored.append(name)
        else:
            settings.environment[name] = entry.value


def _add_variable(name: str, entry: Entry, settings: ProjectSettings) -> None:
    key = name.removeprefix(VARIABLE).lower()
    settings.variables = {k: v for k, v in settings.variables.items() if k.lower() != key}
    settings.variables[key] = Variable(entry.value, DESCRIPTION)
    settings.from_dot_env["variables"].append(key)


def _add_connection(name: str, entry: Entry, settings: ProjectSettings) -> None:
    """Airflow passes over one that is empty or unreadable, and looks in its database."""
    if not entry.value:
        return
    key = name.removeprefix(CONNECTION).lower()
    try:
        connection = Connection.parse(key, entry.value, entry.where, DESCRIPTION, settings.notes)
    except BadInput as error:
        settings.note_skipped(entry.where, f"Connection {key}", error.evidence)
        return
    settings.connections = {k: c for k, c in settings.connections.items() if k.lower() != key}
    settings.connections[key] = connection
    settings.from_dot_env["connections"].append(key)


def _add_option(name: str, entry: Entry, settings: ProjectSettings) -> None:
    if not airflow_options.is_obeyed(name):
        settings.ignored.append(name)
    elif why := airflow_options.problem(name, entry.value):
        settings.note_skipped(entry.where, name, why)
    else:
        settings.environment[name] = entry.value
