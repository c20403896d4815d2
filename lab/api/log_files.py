"""The lines of a log's file. The memory needed follows its longest line, not its size."""

import contextlib
import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic_core import from_json

Redact = Callable[[str], str]

LINE_START = b'{"timestamp"'
TIME = re.compile(rb'\{"timestamp": ?"([^"]+)"')
MAX_LINE_BYTES = 200_000  # in a longer line, each long string is abridged
MAX_LENGTH = 5_000  # a longer string is abridged
HEAD, TAIL = 300, 200  # to so many characters, which a view shows whole
MAX_ITEMS = 100  # of a list in such a line: an exception group can hold any number of exceptions
END_BYTES, END_LINES = 500_000, 2_000  # the most that is kept of each end of a log
# What is printed reaches the file by another pipe than what is logged, so megabytes of it can
# follow the line that tells how the task ended. Of each of these kinds, the first and last few
# lines between the ends are kept too.
NOTABLE = (b'"logger":"task"', b'"logger":"supervisor"', b'"error_detail":')
NOTABLE_LINES, NOTABLE_BYTES = 15, 20_000


def lines(path: Path, size: int) -> Iterator[bytes]:
    """The finished lines that begin in the first so many bytes."""
    with path.open("rb") as file:
        while size > 0 and (line := file.readline()).endswith(b"\n"):
            size -= len(line)
            yield line


def values_of(line: bytes) -> dict[str, Any]:
    try:
        return dict(from_json(line))
    except ValueError:
        # A full disk leaves half a line, to which the next line is then joined.
        return dict(from_json(line[max(line.rfind(LINE_START), 0) :].decode(errors="ignore")))


def shortened(line: bytes, redact: Redact, most: int = MAX_LINE_BYTES) -> bytes:
    if len(line) <= most:
        return line
    try:
        values = values_of(line)
    except (ValueError, TypeError):  # damaged
        return b""
    # Airflow keeps a list or dict that is logged as JSON.
    values = {key: value if key == "error_detail" else str(value) for key, value in values.items()}
    short = json.dumps(_abridged(values, redact), separators=(",", ":"), ensure_ascii=False)
    return short.encode(errors="replace")


def abridge(text: str, redact: Redact) -> str:
    """Both ends of a long string, and how much stood between them."""
    # Redacted first, since a secret that is cut in two would no longer be recognized.
    if len(text := redact(text)) <= MAX_LENGTH:
        return text
    head, tail = text[:HEAD], text[-TAIL:]
    tail = tail[max(tail.find(" "), 0) :]
    return f"{head}… ({len(text) - len(head) - len(tail):,} characters left out) …{tail}"


def _abridged(value: Any, redact: Redact) -> Any:
    if isinstance(value, dict):
        return {key: _abridged(item, redact) for key, item in value.items()}
    if isinstance(value, list):
        kept = value if len(value) <= 2 * MAX_ITEMS else value[:MAX_ITEMS] + value[-MAX_ITEMS:]
        return [_abridged(item, redact) for item in kept]
    return abridge(value, redact) if isinstance(value, str) else value


def is_before(line: bytes, moment: datetime) -> bool:
    """A quick look, which may miss an old line but never takes a newer one for old."""
    if line.rfind(LINE_START) == 0 and (stamp := TIME.match(line)):
        with contextlib.suppress(ValueError, TypeError):
            return datetime.fromisoformat(stamp[1].decode()) < moment
    return False


class Ends:
    """Keeps the first and the last of the lines that are added, and the notable ones between."""

    def __init__(self, redact: Redact) -> None:
        self._redact = redact
        self._head: list[bytes] = []
        self._tail: deque[bytes] = deque()
        self._head_bytes = self._tail_bytes = self._between = 0
        self._notable: dict[bytes, list[tuple[int, bytes]]] = {kind: [] for kind in NOTABLE}

    def add(self, line: bytes) -> None:
        if self._head_bytes < END_BYTES and len(self._head) < END_LINES:
            self._head.append(line)
            self._head_bytes += len(line)
            return
        self._tail.append(line)
        self._tail_bytes += len(line)
        while self._tail_bytes > END_BYTES or len(self._tail) > END_LINES:
            self._tail_bytes -= len(dropped := self._tail.popleft())
            self._between += 1
            self._keep_if_notable(dropped)

    @property
    def lines(self) -> list[bytes]:
        between = (
            shortened(line, self._redact, NOTABLE_BYTES)
            for _, line in sorted(chain(*self._notable.values()))
        )
        return [*self._head, *between, *self._tail]

    @property
    def left_out(self) -> int:
        return self._between - sum(map(len, self._notable.values()))

    def _keep_if_notable(self, line: bytes) -> None:
        for kind, kept in self._notable.items():
            if kind in line:
                kept.append((self._between, line))
                del kept[NOTABLE_LINES:-NOTABLE_LINES]
                return
