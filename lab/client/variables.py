"""Variables, and how much of one a view may show."""

import json
import re
import shlex
from dataclasses import dataclass
from typing import Any

from lab import masking
from lab.client import ids
from lab.display import View
from lab.display.text import clip
from lab.errors import BadInput
from lab.runtime.local import Local
from lab.workspace.redact import redactor

MAX_KEY_LENGTH = 250
MAX_BYTES = 1_000_000
MAX_SHOWN = 300


@dataclass(frozen=True, repr=False)
class Variable(View):
    key: str
    shown: str  # its value, less what is secret
    url: str  # of the page in Airflow's UI

    template = "setting"

    @property
    def command(self) -> str:
        value = self.shown if len(self.shown) <= MAX_SHOWN else "THE VALUE"
        options_end = ["--"] if self.key.startswith("-") or value.startswith("-") else []
        return shlex.join(["airflow", "variables", "set", *options_end, self.key, value])

    def __str__(self) -> str:
        return f"Variable {self.key} is {clip(repr(self.shown), MAX_SHOWN)}."


def save(local: Local, key: str, value: object) -> Variable:
    ids.check_name("a Variable's key", key, MAX_KEY_LENGTH)
    try:
        text = value if isinstance(value, str) else _dumps(value)
        size = len(text.encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise BadInput(
            f"Variable {key} cannot hold that value: Airflow stores only a string, which can be "
            "JSON.",
            evidence=f"{type(error).__name__}: {error}",
            next_step=(
                "Give a string, a number, or a list or dict of those. For a date, `str(day)`."
            ),
        ) from None
    if size > MAX_BYTES:
        raise BadInput(
            f"The value for Variable {key} has {size:,} bytes, and the limit is {MAX_BYTES:,}.",
            next_step="Keep the data in a file, and that file's path in the Variable.",
        )
    local.workspace.keep_secret(masking.secrets_in(key, text))
    local.api.settings.save("variables", [{"key": key, "value": text}])
    return Variable(key, redactor(local.workspace)(masked(key, text)), local.api.ui("/variables"))


def masked(key: str, text: str) -> str:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return str(_masked(key, text))
    hidden = _masked(key, value)
    return text if hidden == value else hidden if hidden == "***" else _dumps(hidden)


def _masked(name: str, value: Any) -> Any:
    if masking.SECRET_NAME.search(re.sub(r"\W+", "_", name.lower())):
        return "***"
    if isinstance(value, dict):
        return {key: _masked(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked("", item) for item in value]
    return masking.mask(value) if isinstance(value, str) else value


def _dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
