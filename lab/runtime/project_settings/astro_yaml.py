"""Reads `airflow_settings.yaml`, in the format of Astronomer's CLI.

It walks YAML's nodes, which keep their line numbers and their text: loaded the usual way, a
password `0123` would become 83, and a Variable `no` would become False.
"""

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
    malformed,
    text_of,
)

NAME = "airflow_settings.yaml"
DESCRIPTION = f"From the project's {NAME}"
ID_KEYS = {"variables": "variable_name", "pools": "pool_name", "connections": "conn_id"}
CONNECTION_KEYS = ("host", "schema", "login", "password", "port", "extra")


def read(file: Path, found: ProjectSettings) -> None:
    try:
        for section, name, entry, where in _entries(text_of(file)):
            if section == "variables":
                if "variable_value" not in entry:
                    raise malformed(where, f"Variable {name} has no variable_value.")
                found.variables[name] = Variable(entry["variable_value"], DESCRIPTION)
            elif section == "pools":
                found.pools[name] = _pool(name, entry, where)
            else:
                found.connections[name] = Connection.parse(name, _uri(entry), where, DESCRIPTION)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise malformed(NAME + line, f"It is not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        why = str(error).partition("\n")[0]
        raise malformed(NAME, f"It is not valid YAML: {why}.") from None


def _entries(text: str) -> Iterator[tuple[str, str, dict[str, str], str]]:
    """The section, name, fields and place of each entry."""
    document = yaml.compose(text, yaml.SafeLoader)
    top = _mapping(document)
    if misplaced := [key for key in top if key in ID_KEYS or "airflow" not in top]:
        raise _at(top[misplaced[0]], f"`{misplaced[0]:.40}` must be indented under `airflow:`.")
    for section, entries in _mapping(top.get("airflow")).items():
        if section not in ID_KEYS:
            raise _at(entries, f"`airflow:` takes {', '.join(ID_KEYS)}, and not `{section:.40}`.")
        if _is_empty(entries):
            continue
        if not isinstance(entries, yaml.SequenceNode):
            raise _at(entries, f"`{section}:` must be a list: start each entry with a dash.")
        for node in entries.value:
            entry = {key: _text(value) for key, value in _mapping(node).items()}
            if entry and ID_KEYS[section] not in entry:
                raise _at(node, f"This entry has no {ID_KEYS[section]}.")
            # Astronomer's template has one entry of each kind, with no name.
            if name := entry.get(ID_KEYS[section], "").strip():
                yield section, name, entry, _place(node)


def _pool(name: str, entry: dict[str, str], where: str) -> Pool:
    slots = entry.get("pool_slot", "")
    if slots != "-1" and not (slots.isdecimal() and int(slots) <= MAX_SLOTS):
        raise malformed(where, f"Pool {name} needs a whole number as its pool_slot.")
    return Pool(int(slots), entry.get("pool_description") or DESCRIPTION)


def _uri(entry: dict[str, str]) -> str:
    fields = {key: entry.get(f"conn_{key}") or None for key in CONNECTION_KEYS}
    kind = entry.get("conn_type") or "generic"
    return entry.get("conn_uri") or json.dumps({"conn_type": kind} | fields)


def _mapping(node: yaml.Node | None) -> dict[str, yaml.Node]:
    if node is None or _is_empty(node):
        return {}
    if not isinstance(node, yaml.MappingNode):
        raise _at(node, "Lines of the form `name: value` are expected here.")
    merged = yaml.MappingNode(node.tag, list(node.value))  # an alias may use `node` again
    names = [str(key.value) for key, _ in merged.value]
    for index, (key, _) in enumerate(merged.value):
        if names[index] in names[:index]:
            raise _at(key, f"`{names[index]:.40}` comes twice. Is a dash missing before it?")
    yaml.SafeLoader("").flatten_mapping(merged)  # for `<<: *defaults`
    return {str(key.value): value for key, value in merged.value}


def _text(node: yaml.Node) -> str:
    """A scalar as it is written, and a list or a mapping as JSON."""
    if isinstance(node, yaml.ScalarNode):
        return "" if _is_empty(node) else str(node.value)
    value = yaml.SafeLoader("").construct_document(node)
    return json.dumps(value, ensure_ascii=False, default=str)


def _is_empty(node: yaml.Node) -> bool:
    return bool(node.tag == "tag:yaml.org,2002:null")


def _place(node: yaml.Node) -> str:
    return f"{NAME}, line {node.start_mark.line + 1}"


def _at(node: yaml.Node, why: str) -> BadInput:
    return malformed(_place(node), why)
