"""Reads `airflow_settings.yaml`, and skips the entries that Astronomer's CLI skips."""

import difflib
import json
from collections.abc import Iterator
from pathlib import Path

import yaml

from lab.errors import BadInput
from lab.runtime.project_settings.records import (
    MAX_SLOTS,
    Connection,
    Pool,
    ProjectSettings,
    Variable,
)
from lab.runtime.project_settings.yaml_nodes import Document, is_empty
from lab.workspace import text_files
from lab.workspace.text_files import malformed

NAME = "airflow_settings.yaml"
DESCRIPTION = f"From the project's {NAME}"
CONNECTION_FIELDS = ("host", "schema", "login", "password", "port", "extra")
# By section. The first key names the entry.
KEYS = {
    "variables": ("variable_name", "variable_value"),
    "pools": ("pool_name", "pool_slot", "pool_description"),
    "connections": ("conn_id", "conn_type", "conn_uri", *(f"conn_{f}" for f in CONNECTION_FIELDS)),
}
MAY_BE_JSON = ("variable_value", "conn_extra")

Entry = dict[str, str]  # it has every key of its section


def read(file: Path, settings: ProjectSettings) -> None:
    add = {"variables": _add_variable, "pools": _add_pool, "connections": _add_connection}
    try:
        document = Document(text_files.read(file, NAME), NAME, settings.notes)
        for section, name, entry, where in _entries(document):
            add[section](name, entry, where, settings)
    except RecursionError:
        raise malformed(NAME, "It is nested too deeply, or an alias contains itself.") from None


def _entries(document: Document) -> Iterator[tuple[str, str, Entry, str]]:
    """The section, name, fields and place of each entry."""
    top = document.mapping(document.root)
    inner_keys = set(KEYS).union(*KEYS.values())
    # A line pasted from a web page may be indented with no-break spaces, which YAML does not count.
    if misplaced := [key for key in top if key.strip() in inner_keys or "airflow" not in top]:
        why = f"`{misplaced[0].strip():.40}` must be indented under `airflow:`, with plain spaces."
        raise document.error(top[misplaced[0]], why)
    for section, entries in document.mapping(top.get("airflow")).items():
        if section not in KEYS:
            why = f"`airflow:` takes {', '.join(KEYS)}, and not `{section:.40}`."
            raise document.error(entries, why)
        if is_empty(entries):
            continue
        if not isinstance(entries, yaml.SequenceNode):
            why = f"`{section}:` must be a list: start each entry with a dash."
            raise document.error(entries, why)
        for node in entries.value:
            entry = _entry(document, node, KEYS[section])
            # Astronomer's template has one entry of each kind, with no name.
            if name := entry[KEYS[section][0]].strip():
                yield section, name, entry, document.place(node.start_mark)


def _entry(document: Document, node: yaml.Node, keys: tuple[str, ...]) -> Entry:
    written = document.mapping(node)
    if written and keys[0] not in written:
        raise document.error(node, f"This entry has no {keys[0]}.")
    entry = dict.fromkeys(keys, "")
    for key, value in written.items():
        if key in MAY_BE_JSON and key in keys:
            entry[key] = document.string_or_json(value)
        elif key in keys:
            entry[key] = document.string(value)
        else:
            # The key is not shown: after a stray comma, it is the rest of a password.
            nearest = difflib.get_close_matches(key.lower(), keys, n=1, cutoff=0.7)
            advice = f"Did you mean {nearest[0]}?" if nearest else f"It takes {', '.join(keys)}."
            document.note(value, f"This key is skipped, since the entry has no such key. {advice}")
    return entry


def _add_variable(name: str, entry: Entry, where: str, settings: ProjectSettings) -> None:
    if entry["variable_value"]:
        settings.variables[name] = Variable(entry["variable_value"], DESCRIPTION)
    else:
        settings.note_skipped(where, f"Variable {name}", "It has no variable_value.")


def _add_pool(name: str, entry: Entry, where: str, settings: ProjectSettings) -> None:
    slots = entry["pool_slot"] or "0"
    if slots != "-1" and not (slots.isdecimal() and float(slots) <= MAX_SLOTS):
        raise malformed(where, f"Pool {name} needs a whole number as its pool_slot.")
    if int(slots):
        settings.pools[name] = Pool(int(slots), entry["pool_description"] or DESCRIPTION)
    else:
        settings.note_skipped(where, f"Pool {name}", "Its pool_slot is missing or 0.")


def _add_connection(name: str, entry: Entry, where: str, settings: ProjectSettings) -> None:
    kind, uri = entry["conn_type"], entry["conn_uri"]
    fields = {field: entry[f"conn_{field}"] or None for field in CONNECTION_FIELDS}
    if fields["port"] == "0":  # how Astro exports a connection that has no port
        fields["port"] = None
    if uri and not kind and not any(fields[field] for field in fields if field != "extra"):
        try:
            settings.connections[name] = Connection.parse(
                name, uri, where, DESCRIPTION, settings.notes
            )
        except BadInput as error:
            settings.note_skipped(where, f"Connection {name}", error.evidence)
        return
    try:
        text = json.dumps({"conn_type": "generic"} | fields)
        connection = Connection.parse(name, text, where, DESCRIPTION, settings.notes)
    except BadInput as error:
        raise malformed(where, f"Connection {name}: {error.evidence}") from None
    if not kind:
        why = "It needs a conn_type, or a conn_uri and no other field."
        settings.note_skipped(where, f"Connection {name}", why)
        return
    if uri:
        why = "Astro uses a conn_uri only where the type and the other fields are empty."
        settings.note_skipped(where, f"The conn_uri of {name}", why)
    # Airflow rewrites a type such as `postgresql` only in a URI or in JSON.
    settings.connections[name] = Connection(connection.fields | {"conn_type": kind})
