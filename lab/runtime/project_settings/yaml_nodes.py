"""Reads YAML with each value as it is written, and with the line of each.

Loaded the usual way, a password `0123` would become 83, and a country `NO` would become False.
"""

import contextlib
import json
import re
from collections.abc import Iterable
from typing import Any

import yaml

from lab.errors import BadInput
from lab.workspace.text_files import malformed

STRING_TAG, NULL_TAG = "tag:yaml.org,2002:str", "tag:yaml.org,2002:null"
# Astronomer's CLI reads YAML 1.2, in which `no` and `12:30` are strings.
BOOLEAN = re.compile(r"true|True|TRUE|false|False|FALSE")
NUMBER = re.compile(
    r"[-+]?(0[xX][\da-fA-F_]+|0[oObB][0-7_]+|(\d[\d_]*(\.[\d_]*)?|\.\d+)([eE][-+]?\d+)?)", re.ASCII
)
QUOTE_IT = "Put the value in single quotes."


class Document:
    """A file's nodes. `notes` gets a line for each value that Astronomer's CLI would change."""

    def __init__(self, text: str, name: str, notes: list[str]) -> None:
        self._name, self._notes = name, notes
        self._tagged: set[int] = set()  # the positions of the values after `!!str`
        try:
            self._refuse_lost_values(text)
            self.root: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            # What follows a * or a ! may be a password.
            problem = re.sub(r"(alias|handle) '.*", rf"\1. {QUOTE_IT[:-1]}", str(error.problem))
            where = self.place(error.problem_mark) if error.problem_mark else name
            raise malformed(where, f"It is not valid YAML: {problem}.") from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            why = "It is not valid YAML: it has a control character."
            raise malformed(f"{name}, line {line}", why) from None

    def place(self, mark: Any) -> str:
        return f"{self._name}, line {mark.line + 1}"

    def error(self, node: yaml.Node, why: str) -> BadInput:
        return malformed(self.place(node.start_mark), why)

    def note(self, node: yaml.Node, text: str) -> None:
        if (note := f"{self.place(node.start_mark)}: {text}") not in self._notes:
            self._notes.append(note)

    def mapping(self, node: yaml.Node | None) -> dict[str, yaml.Node]:
        if node is None or is_empty(node):
            return {}
        if not isinstance(node, yaml.MappingNode):
            raise self.error(node, "Lines of the form `name: value` are expected here.")
        names = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.error(key, f"YAML reads {{{{ as a mapping in a mapping. {QUOTE_IT}")
            if key.value in names:
                why = f"`{key.value:.40}` comes twice. Is a dash missing before it?"
                raise self.error(key, why)
            names.add(key.value)
        merged: dict[str, yaml.Node] = {}
        for key, value in node.value:
            if key.tag != "tag:yaml.org,2002:merge":
                merged[key.value] = value
                continue
            for defaults in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                merged = self.mapping(defaults) | merged  # for `<<: *defaults`
        return merged

    def string(self, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self.error(node, f"YAML reads this as a list or a mapping. {QUOTE_IT}")
        value = self._json_value(node)
        if isinstance(value, bool):
            self.note(node, f"Astro would make this {value:d}, and the lab keeps it. {QUOTE_IT}")
        return "" if value is None else str(node.value)

    def string_or_json(self, node: yaml.Node) -> str:
        if isinstance(node, yaml.ScalarNode):
            return self.string(node)
        return json.dumps(self._json_value(node), ensure_ascii=False)

    def _json_value(self, node: yaml.Node) -> Any:
        if isinstance(node, yaml.SequenceNode):
            return [self._json_value(item) for item in node.value]
        if not isinstance(node, yaml.ScalarNode):
            return {key: self._json_value(value) for key, value in self.mapping(node).items()}
        if is_empty(node):
            return None
        text = node.value
        if node.style or node.start_mark.index in self._tagged:  # in quotes, or after `!!str`
            return text
        if BOOLEAN.fullmatch(text):
            return text.lower() == "true"
        if NUMBER.fullmatch(text):
            with contextlib.suppress(ValueError):
                if json.dumps(number := json.loads(text)) == text:
                    return number
            why = "Astro would rewrite this as a number, and the lab keeps it as a string."
            self.note(node, f"{why} {QUOTE_IT}")
        return text

    def _refuse_lost_values(self, text: str) -> None:
        """YAML takes a value that starts with !, & or # for a tag, an anchor or a comment."""
        events: Iterable[Any] = yaml.parse(text, yaml.SafeLoader)
        for event in events:
            where, end = self.place(event.start_mark), event.end_mark.index
            if (tag := getattr(event, "tag", None)) == STRING_TAG:
                self._tagged.add(event.start_mark.index)
            elif tag:
                raise malformed(where, f"YAML reads a ! as the start of a tag. {QUOTE_IT}")
            if isinstance(event, yaml.ScalarEvent) and not event.value and not event.style:
                if event.anchor:
                    raise malformed(where, f"YAML reads a & as the start of an anchor. {QUOTE_IT}")
                if re.compile(r" +#[^\s#]").match(text, end):
                    self._notes.append(
                        f"{where}: The value is empty, since # starts a comment. "
                        "If the # is a part of the value, put the value in single quotes."
                    )


def is_empty(node: yaml.Node) -> bool:
    return bool(node.tag == NULL_TAG)
