"""A log, as a learner reads it."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Self

from lab.api import logs
from lab.api.log_entries import Entry
from lab.display import View
from lab.display.text import clip
from lab.errors import NotFound

HEAD, TAIL = 20, 40  # the lines of a long log that a view shows
MB = 10**6


@dataclass(frozen=True, repr=False)
class Log(View):
    """Shows what the task itself wrote, then how it ended.

    `text`, `count` and `in` cover all of every line.
    """

    title: str
    url: str
    lines: tuple[Entry, ...]  # of a large log, only both ends
    left_out: int
    _source: logs.Source = field(compare=False)
    is_abridged: bool = False  # whether a line was too long to keep whole

    template = "log"

    @classmethod
    def read(cls, title: str, source: logs.Source, url: str = "") -> Self:
        excerpt = source.read()
        lines = tuple(entry for entry in excerpt.entries if not entry.is_marker)
        return cls(title, url, lines, excerpt.left_out, source, excerpt.is_abridged)

    @property
    def text(self) -> str:
        """Unlike the views, `count` and `in`, this needs the memory for all of it."""
        text = io.StringIO()
        text.writelines(self._pieces())
        return text.getvalue()

    def count(self, words: str) -> int:
        """As `text.count(words)`, in little memory."""
        return sum(self._counts(words))

    def __contains__(self, words: str) -> bool:
        return any(self._counts(words))

    @property
    def gist(self) -> list[tuple[str, str]]:
        # Each only once, since how often a sensor pokes depends on timing.
        pokes = [re.sub(r" at 0x[0-9a-f]+", "", line.event) for line in self.lines if line.is_poke]
        shown = [Entry(poke, "info") for poke in dict.fromkeys(pokes)]
        # Apart, because printed and logged lines reach the file by two pipes, in either order.
        shown += [line for line in self.lines if line.is_own]
        # A line with no time is the API's own word, such as that it could not reach the log.
        shown += [line for line in self.lines if not line.time and not line.is_own]
        return self._excerpt(shown + list(filter(_is_outcome, self.lines)), _text)

    @property
    def everything(self) -> list[tuple[str, str]]:
        return self._excerpt(
            list(self.lines), lambda line: f"{line.time[11:19]} {line.level:7} {_text(line)}"
        )

    def __str__(self) -> str:
        lines = [text for _, text in self.gist] or ["(the task printed nothing)"]
        return "\n".join([self.title, *(f"  {line}".rstrip() for line in lines)])

    @property
    def _whereabouts(self) -> str:
        size = sum(self._source.sizes.values())
        return f"The whole log, {size / MB:,.1f} MB, is {self._source.place}"

    def _pieces(self) -> Iterator[str]:
        """The whole text, a little at a time."""
        lines = self._source.whole() if self.left_out or self.is_abridged else self.lines
        separator = ""
        try:
            for entry in lines:
                if not entry.is_marker:
                    yield separator
                    yield _worded(entry, entry.error.message if entry.error else "")
                    separator = "\n"
        except FileNotFoundError:
            raise NotFound(
                "This log has been removed, and only its first and last lines were kept in memory.",
                evidence=f"It was {self._source.place}",
                next_step="If the DAG was reset meanwhile, trigger a new run.",
            ) from None

    def _counts(self, words: str) -> Iterator[int]:
        """How many matches end in each piece of the text."""
        if not words:  # as for a string: before each character, and at the end
            yield from chain([1], map(len, self._pieces()))
            return
        rest = ""
        for piece in self._pieces():
            *before, rest = (rest + piece).split(words)
            rest = rest[-len(words) :]
            yield len(before)

    def _excerpt(self, lines: list[Entry], word: Callable[[Entry], str]) -> list[tuple[str, str]]:
        """The level and text of the first and last lines."""

        def worded(part: list[Entry]) -> list[tuple[str, str]]:
            return [(line.level, clip(word(line), 1000)) for line in part]

        note = [("", self._whereabouts)] if self.left_out or self.is_abridged else []
        if len(lines) <= HEAD + TAIL + 1 and not self.left_out:
            return worded(lines) + note
        head, tail = lines[:HEAD], lines[HEAD:][-TAIL:]
        number = len(lines) - len(head) - len(tail) + self.left_out
        gap = f"… {number:,} lines left out; `.text` has them all …"
        return [*worded(head), ("", gap), *worded(tail), *note]


def _is_outcome(entry: Entry) -> bool:
    returned = entry.event.startswith("Done. Returned value was")
    return not entry.is_own and (returned or entry.level in ("error", "critical"))


def _text(entry: Entry) -> str:
    return _worded(entry, clip(entry.error.message, 600) if entry.error else "")


def _worded(entry: Entry, message: str) -> str:
    if not (error := entry.error):
        return entry.event
    place = f" ({error.place.file}, line {error.place.line})" if error.place else ""
    return f"{entry.event}: {error.type}: {message}{place}"
