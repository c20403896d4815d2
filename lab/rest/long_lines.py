"""Reads a log's line that is too long to hold in memory: one JSON object, a chunk at a time."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from pydantic_core import from_json

Redact = Callable[[str], str]
# Some JSON text, after how many quotes. So an odd number marks a part of a string.
Token = tuple[int, str]

MAX_LENGTH = 5_000  # a longer text is abridged
HEAD, TAIL = 300, 200  # to so many characters, which a view shows whole
MARGIN = 2_000  # longer than any secret or path that is redacted
MAX_ERROR_TOKENS = 50_000  # an exception group can hold any number of exceptions

UNFINISHED_ESCAPE = re.compile(r"(\\u[dD][89abAB]..)?(\\(u.{0,3})?)?\Z")
UNFINISHED_WORD = re.compile(r"\w*\Z")
AS_PYTHON = {",": ", ", ":": ": ", "true": "True", "false": "False", "null": "None"}


def shorten(chunks: Iterable[bytes], redact: Redact) -> dict[str, Any]:
    """The line's fields, with each long text abridged."""
    values: dict[str, Any] = {}
    for name, tokens in _fields(chunks):
        if name == "error_detail":
            parts = islice(_abridged_json(tokens, redact), MAX_ERROR_TOKENS)
            values[name] = from_json("".join(parts), allow_partial=True)
        else:
            values[name] = abridge(_text(tokens), redact)
    return values


def event(chunks: Iterable[bytes], redact: Redact) -> Iterator[str]:
    """All that the line says, in pieces."""
    return _redacted(_text(_field(chunks, "event")), redact)


def error_message(chunks: Iterable[bytes], redact: Redact) -> Iterator[str]:
    """The whole message of the line's exception, in pieces."""
    tokens = _field(chunks, "error_detail")
    groups = (group for number, group in groupby(tokens, itemgetter(0)) if number % 2)
    for group in groups:
        if abridge(_text(group), redact) == "exc_value":
            return _redacted(_text(next(groups)), redact)
    return iter(())


def abridge(pieces: Iterable[str], redact: Redact) -> str:
    """Both ends of a long text, and how much stood between them."""
    head, tail, length = "", "", 0
    for piece in pieces:
        length += len(piece)
        head += piece[: MAX_LENGTH - len(head)]
        tail = (tail + piece)[-MAX_LENGTH:]
    if length <= MAX_LENGTH:
        return head
    head = head[: _safe_cut(head, HEAD, redact)]
    # At a space if there is one: without its start, a token would not be known for one and masked.
    tail = tail[_safe_cut(tail, max(tail.find(" ", -TAIL), len(tail) - TAIL), redact) :]
    return f"{head}… ({length - len(head) - len(tail):,} characters left out) …{tail}"


def _safe_cut(text: str, wanted: int, redact: Redact) -> int:
    """The last place up to this one that is not within a secret or a path to be shortened."""
    for place in range(wanted, 0, -1):
        before, after = text[max(place - MARGIN, 0) : place], text[place : place + MARGIN]
        if redact(before) + redact(after) == redact(before + after):
            return place
    return 0


def _redacted(pieces: Iterable[str], redact: Redact) -> Iterator[str]:
    text = ""
    for piece in pieces:
        text += piece
        if len(text) > 10 * MARGIN:
            place = _safe_cut(text, len(text) - MARGIN, redact)
            yield redact(text[:place])
            text = text[place:]
    yield redact(text)


def _text(tokens: Iterator[Token]) -> Iterator[str]:
    """What `str` would make of a value. Airflow keeps a list or dict that is logged as JSON."""
    is_nested = False
    for number, group in groupby(tokens, itemgetter(0)):
        if number % 2 == 0:
            is_nested = True
            yield from (AS_PYTHON.get(part, part) for _, part in group)
            continue
        pieces = (json.loads(f'"{part}"') for _, part in group)
        yield from _quoted(pieces) if is_nested else pieces


def _quoted(pieces: Iterator[str]) -> Iterator[str]:
    """As `repr`, except that a long string always gets single quotes."""
    start = ""
    for piece in pieces:
        start += piece
        if len(start) > MAX_LENGTH:
            escaped = (repr(f'{part}"')[1:-2] for part in chain([start], pieces))
            yield from chain("'", escaped, "'")
            return
    yield repr(start)


def _abridged_json(tokens: Iterator[Token], redact: Redact) -> Iterator[str]:
    for number, group in groupby(tokens, itemgetter(0)):
        if number % 2:
            yield json.dumps(abridge(_text(group), redact))
        else:
            yield from (part for _, part in group)


def _field(chunks: Iterable[bytes], wanted: str) -> Iterator[Token]:
    return next((tokens for name, tokens in _fields(chunks) if name == wanted), iter(()))


def _fields(chunks: Iterable[bytes]) -> Iterator[tuple[str, Iterator[Token]]]:
    for name, group in groupby(_named_tokens(chunks), itemgetter(0)):
        yield name, map(itemgetter(1), group)


def _named_tokens(chunks: Iterable[bytes]) -> Iterator[tuple[str, Token]]:
    """The tokens of the object's values, each with the name of its field."""
    depth, name, is_value = 0, "", False
    for number, text in _tokens(chunks):
        if number % 2 and is_value:
            yield name, (number, text)
        elif number % 2:
            name += text
        else:
            for part in re.findall(r"[][{},:]|[^][{},:\s]+", text):
                depth += (part in "[{") - (part in "]}")
                if depth == 0 or (depth == 1 and part in ",:"):
                    is_value = part == ":"
                    name = name if is_value else ""
                elif is_value:
                    yield name, (number, part)


def _tokens(chunks: Iterable[bytes]) -> Iterator[Token]:
    """Split at the quotes, and never within a character, an escape or a word such as `null`."""
    number, rest = 0, ""
    for chunk in codecs.iterdecode(chunks, "utf-8", errors="ignore"):
        # After this, every quote begins or ends a string, and every backslash begins an escape.
        text = (rest + chunk).replace("\\\\", "\\u005c").replace('\\"', "\\u0022")
        *parts, last = text.split('"')
        yield from enumerate(parts, number)
        number += len(parts)
        unfinished = UNFINISHED_ESCAPE if number % 2 else UNFINISHED_WORD
        found = unfinished.search(last, max(len(last) - 12, 0))
        rest = found[0] if found else ""
        yield number, last.removesuffix(rest)
