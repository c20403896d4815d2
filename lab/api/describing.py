"""Describes a value in bounded time, with no secret in it.

No method of a user's class is called, so a `repr` that raises, hangs or connects does no harm.
"""

import dataclasses
import functools
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import islice
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from lab import masking
from lab.api.recorded import Value
from lab.masking import LONGEST_SECRET

MAX_TEXT = 300  # characters
MAX_DEPTH = 4
MAX_SORTED = 200  # a set's order changes with the process, and a dict's with the database
MAX_LEARNED = 300  # secrets. Each makes all later masking slower.
UNITS = {str: "character", bytes: "byte", bytearray: "byte", dict: "key"}
BRACKETS = {list: "[]", tuple: "()", set: "{}", frozenset: "{}"}
SCALARS: dict[type, Any] = {
    bool: bool.__repr__,
    float: float.__repr__,
    datetime: functools.partial(datetime.isoformat, sep=" "),
    date: date.isoformat,
    time: time.isoformat,
    timedelta: timedelta.__str__,
    Decimal: Decimal.__str__,
    PurePath: PurePath.__str__,
    range: range.__repr__,
}
# As in JSON, a URL's query or a command.
SETTING = re.compile(r"""(?<!\w)(\w{2,40})["']?\s*[:=]\s*["']?(?=([^\s"'&;,}]+))""")
IN_WORDS = {"ArgNotSet": "<not set>", "LazyXComSequence": "<LazyXComSequence, which is not a list>"}
HAVE_A_SHAPE = ("pandas", "numpy", "polars", "pyarrow")

_learned: set[str] = set()


def describe(value: object, name: str = "") -> Value:
    """`name` tells a secret from an ordinary value, as "password" does."""
    kind = type(value)
    try:
        text = hidden(_text(value, name, MAX_TEXT, 0))
        size = "" if text == repr(masking.HIDDEN) else _size(value)
        return Value(text, "None" if value is None else kind.__name__, size)
    except Exception:  # another thread changed it meanwhile
        return Value(f"<{kind.__name__}>", kind.__name__)


def hidden(text: str) -> str:
    """Masked and cut."""
    shown = masking.mask(text[: MAX_TEXT + LONGEST_SECRET])
    return shown if len(shown) <= MAX_TEXT else f"{shown[:MAX_TEXT]}…"


def learn_secrets(name: str, value: Any, depth: int = 0) -> set[str]:
    """Have the masker hide what has a secret's name, here or in a dict. Returns those secrets."""
    secrets: set[str] = set()
    if is_a(value, dict) and depth < MAX_DEPTH:
        for key, item in islice(dict.items(value), MAX_SORTED):
            inner = key if type(key) is str and not masking.is_secret_name(name) else name
            secrets |= learn_secrets(inner, item, depth + 1)
    elif type(value) is str and masking.is_secret_name(name):
        secrets = masking.secrets_in(name, value[:LONGEST_SECRET])
    if (new := secrets - _learned) and len(_learned) < MAX_LEARNED:
        _learned.update(new)
        masking.add(new)
    return secrets


def is_a(value: object, kinds: Any) -> bool:
    """`isinstance` would ask a lazy proxy for its class, which makes it load."""
    return issubclass(type(value), kinds)


def _base(value: object, kinds: Iterable[type]) -> Any:
    return next((kind for kind in kinds if is_a(value, kind)), None)


def _size(value: Any) -> str:
    if (kind := _base(value, [*UNITS, *BRACKETS])) and not is_a(value, Enum):
        number = kind.__len__(value)
        return f"{number:,} {UNITS.get(kind, 'item')}{'' if number == 1 else 's'}"
    if type(value).__module__.partition(".")[0] in HAVE_A_SHAPE:
        return " × ".join(f"{length:,}" for length in getattr(value, "shape", ()))
    return ""


def _text(value: Any, name: str, room: int, depth: int) -> str:
    kind = type(value)
    if value is None:
        return "None"
    if is_a(value, Enum):
        return _text(vars(value)["_value_"], name, room, depth)
    if base := _base(value, SCALARS):
        return str(SCALARS[base](value))
    if is_a(value, int):
        if int.bit_length(value) > 3 * MAX_TEXT:
            return "<a huge int>"
        return _string(int.__repr__(value), name)
    if is_a(value, str):
        start = str.__getitem__(value, slice(MAX_TEXT + LONGEST_SECRET))
        return repr(_string(start, name))
    if base := _base(value, [bytes, bytearray]):
        start = base.__getitem__(value, slice(MAX_TEXT + LONGEST_SECRET)).decode(errors="replace")
        return f"b{_string(start, name)!r}"
    if is_a(value, FunctionType | MethodType | BuiltinFunctionType):
        return f"<function {value.__name__}>"
    if depth < MAX_DEPTH and (parts := _parts(value, name)):
        opening, items, closing = parts
        return opening + ", ".join(_fitting(items, room, depth + 1)) + closing
    if kind.__module__.partition(".")[0] == "numpy" and not _size(value):
        return str(value)  # a number
    return IN_WORDS.get(kind.__name__, f"<{kind.__name__}>")


def _string(text: str, name: str) -> str:
    is_json = text.lstrip()[:1] in ("{", "[") and not text.lstrip().startswith("{{")
    if text in learn_secrets(name, text) or (is_json and masking.is_secret_name(name)):
        return masking.HIDDEN
    for inner_name, inner in SETTING.findall(text[: 2 * MAX_TEXT]):
        learn_secrets(inner_name, inner)
    return masking.without_random_words(hidden(text), name)


def _parts(value: Any, name: str) -> tuple[str, Iterable[tuple[str, str, Any]], str] | None:
    """A container's brackets, and its items: each with its label and the name that it goes by."""
    kind = type(value)
    if is_a(value, dict):
        is_secret = masking.is_secret_name(name)
        keyed: Iterable[Any] = dict.items(value)
        if dict.__len__(value) <= MAX_SORTED:
            keyed = sorted(keyed, key=lambda item: _order(item[0]))
        labelled = ((_text(key, "", 40, MAX_DEPTH - 1), item) for key, item in keyed)
        items = ((f"{key}: ", name if is_secret else key.strip("'"), v) for key, v in labelled)
        return "{", items, "}"
    if base := _base(value, BRACKETS):
        members: Iterable[Any] = base.__iter__(value)
        if base in (set, frozenset) and base.__len__(value) <= MAX_SORTED:
            members = sorted(members, key=_order)
        fields = getattr(kind, "_fields", None)  # a named tuple's
        if fields:
            pairs = zip(fields, members, strict=False)
            return f"{kind.__name__}(", ((f"{key}=", key, item) for key, item in pairs), ")"
        return BRACKETS[base][0], (("", name, item) for item in members), BRACKETS[base][1]
    if dataclasses.is_dataclass(kind):
        stored = attributes(value)
        shown = [each.name for each in dataclasses.fields(kind) if each.repr]
        named = ((f"{key}=", key, stored[key]) for key in shown if key in stored)
        return f"{kind.__name__}(", named, ")"
    return None


def attributes(value: object) -> dict[str, Any]:
    """Those that an object stores, and none that a property would work out."""
    if type(getattr(type(value), "__dict__", {}).get("__dict__")) is property:  # a proxy's
        return {}
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return {}


def _order(key: Any) -> tuple[str, Any]:
    kind = type(key)
    return (kind.__name__, key if kind in (str, int, float) else _text(key, "", 40, MAX_DEPTH - 1))


def _fitting(items: Iterable[tuple[str, str, Any]], room: int, depth: int) -> Iterator[str]:
    for label, name, item in islice(items, MAX_TEXT):
        if room <= 0:
            yield "…"
            return
        text = label + _text(item, name, room - len(label), depth)
        room -= len(text) + 2
        yield text
