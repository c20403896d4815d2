"""The lines of a log's file, in the same little memory whatever its size."""

import contextlib
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

from lab.rest import long_lines
from lab.rest.long_lines import Redact

LINE_START = b'{"timestamp"'
TIME = re.compile(rb'\{"timestamp": ?"([^"]+)"')
FIRST_FIELDS = re.compile(rb'\{"timestamp":"[^"]+","level":"\w+","event":')
MAX_LINE_BYTES, CHUNK_BYTES = 200_000, 50_000
END_BYTES, END_LINES = 500_000, 2_000  # the most that is kept of each end of a log
# What is printed reaches the file by another pipe than what is logged, so megabytes of it can
# follow the line that tells how the task ended. Of each of these kinds, the first and last few
# lines between the ends are kept too.
NOTABLE = (b'"logger":"task"', b'"logger":"supervisor"', b'"error_detail":')
NOTABLE_LINES, NOTABLE_BYTES = 15, 20_000


@dataclass(frozen=True)
class LongLine:
    """Where a long line is. It can be read again and again, in chunks."""

    path: Path
    start: int
    end: int

    def __iter__(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            file.seek(self.start)
            while chunk := file.read(min(CHUNK_BYTES, self.end - file.tell())):
                yield chunk


Line = tuple[bytes, LongLine | None]  # its JSON, and where the whole is if that is abridged


def lines(path: Path, size: int, redact: Redact) -> Iterator[Line]:
    """The finished lines that begin in the first so many bytes."""
    with path.open("rb") as file:
        start = 0
        while start < size and (first := file.readline(MAX_LINE_BYTES)):
            if first.endswith(b"\n"):
                start += len(first)
                yield first, None
                continue
            if len(first) < MAX_LINE_BYTES:
                return  # it is still being written
            while not (part := file.readline(MAX_LINE_BYTES)).endswith(b"\n"):
                if not part:
                    return
            long_line = LongLine(path, start + _torn_bytes(first), file.tell())
            start = long_line.end
            yield _shortened(long_line, redact), long_line


def is_before(line: bytes, moment: datetime) -> bool:
    """A quick look, which may miss an old line but never takes a newer one for old."""
    if line.rfind(LINE_START) == 0 and (found := TIME.match(line)):
        with contextlib.suppress(ValueError, TypeError):
            return datetime.fromisoformat(found[1].decode()) < moment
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
            line if len(line) <= NOTABLE_BYTES else _shortened([line], self._redact)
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


def _torn_bytes(first: bytes) -> int:
    """A full disk leaves half a line, to which the next line is then joined."""
    return max((found.start() for found in FIRST_FIELDS.finditer(first)), default=0)


def _shortened(chunks: Iterable[bytes], redact: Redact) -> bytes:
    try:
        values = long_lines.shorten(chunks, redact)
    except ValueError:  # damaged
        return b""
    return json.dumps(values, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")
