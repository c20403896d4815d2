"""The one reader of task logs and of the DAG processor's logs, which hold one JSON object a line.

The lab's own are read from the disk, since Airflow's API would first load a whole log into the API
server's memory. Those of another Airflow are downloaded to a temporary file.
"""

import contextlib
import json
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

from lab.api import log_files
from lab.api.log_entries import START, Entry, Error, Frame
from lab.api.log_files import Redact
from lab.api.models import Task
from lab.errors import Refused

MAX_DOWNLOAD = 250 * 10**6
SOURCES = "::group::Log message source details"  # the API puts this group before the log itself


@dataclass(frozen=True)
class Excerpt:
    entries: tuple[Entry, ...]
    left_out: int  # lines from the middle of a large log
    is_abridged: bool  # whether a line was too long to keep whole


@dataclass(frozen=True, eq=False)
class Source:
    """A log's files as far as they were written when this was made."""

    sizes: dict[Path, int]
    redact: Redact
    since: datetime | None = None
    place: str = ""  # where the user finds it, with "in" or "at"

    def read(self) -> Excerpt:
        """All of a usual log. Of a large one, both ends and what may tell how the task ended."""
        ends = log_files.Ends(self.redact)
        is_abridged = False
        for line in self._lines():
            is_abridged |= len(line) > log_files.MAX_LINE_BYTES
            ends.add(log_files.shortened(line, self.redact))
        entries = list(filter(None, map(self._parse, ends.lines)))
        if len(self.sizes) > 1:  # a deferred task's trigger writes a file of its own
            entries.sort(key=lambda entry: entry.time)
        return Excerpt(tuple(entries), ends.left_out, is_abridged)

    def __iter__(self) -> Iterator[Entry]:
        """Every line, one file after the other. A very long one is abridged."""
        lines = (log_files.shortened(line, self.redact) for line in self._lines())
        return filter(None, map(self._parse, lines))

    def whole(self) -> Iterator[Entry]:
        """Every line, in full."""
        return filter(None, map(self._parse, self._lines(missing_ok=False)))

    def _lines(self, *, missing_ok: bool = True) -> Iterator[bytes]:
        for path, size in self.sizes.items():
            try:
                for line in log_files.lines(path, size):
                    if self.since is None or not log_files.is_before(line, self.since):
                        yield line
            except FileNotFoundError:
                if not missing_ok:
                    raise

    def _parse(self, line: bytes) -> Entry | None:
        with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):  # damaged
            entry = _entry(log_files.values_of(line), self.redact)
            if self.since is None or datetime.fromisoformat(entry.time) >= self.since:
                return entry
        return None


def files_of_task(logs: Path, task: Task, attempt: int) -> list[Path]:
    """Those of one try, in the folder of an Airflow that keeps its default names for them."""
    folder = logs / f"dag_id={task.dag_id}/run_id={task.run_id}/task_id={task.task_id}"
    if task.map_index >= 0:
        folder /= f"map_index={task.map_index}"
    if task.iteration:
        folder /= f"pass={task.iteration}"
    if task.iteration and task.map_index >= 0:
        folder /= f"map={task.map_index}"
    return sorted(folder.glob(f"attempt={attempt}.log*"))


def files_of_processor(logs: Path, bundle: str, file: str, since: datetime) -> list[Path]:
    """Those in which the DAG processor logs a file's parses and DAG callbacks, one for each day."""
    first = str(since.astimezone(UTC).date())
    days = sorted(day for day in logs.glob("dag_processor/????-??-??") if day.name >= first)
    return [day / bundle / f"{file}.log" for day in days]


def download(lines: Iterable[str], redact: Redact, url: str) -> Source:
    """The file is deleted with the last reference to the result."""
    file = tempfile.NamedTemporaryFile(prefix="airflow-log-")  # noqa: SIM115
    for line in _log_or_reason(lines):
        file.write(line.encode(errors="replace") + b"\n")
        if file.tell() > MAX_DOWNLOAD:
            file.close()
            raise Refused(
                f"That log has over {MAX_DOWNLOAD // 10**6} MB, which is the most that the lab "
                "downloads.",
                next_step=f"Read it in Airflow's UI: {url}",
            )
    file.flush()
    source = Source({Path(file.name): file.tell()}, redact, place=f"at {url}")
    weakref.finalize(source, file.close)
    return source


def _log_or_reason(lines: Iterable[str]) -> Iterator[str]:
    """The log's own lines. If there is none, what the API says of the places where it looked."""
    lines = iter(lines)
    if SOURCES not in (first := next(lines, "")):
        yield from chain([first], lines)
        return
    sources = list(takewhile(lambda source: "::endgroup::" not in source, lines))
    # Before 3.3 they are a field of the first line.
    sources += [json.dumps({"event": text}) for text in json.loads(first).get("sources") or ()]
    if (line := next(lines, None)) is None:
        yield json.dumps({"event": "Airflow found no lines in this log."})
        yield from sources
    else:
        yield from chain([line], lines)


def _entry(values: dict[str, Any], redact: Redact) -> Entry:
    event, logger = redact(str(values.pop("event"))), values.pop("logger", None) or ""
    # On macOS a task's process logs this before it has its channel for logs, so it is printed.
    if logger == "task.stdout" and START in event[:200]:
        event, logger = START, "task"
    error = None
    for raised in reversed(values.pop("error_detail", None) or []):  # its causes follow it
        frames = (
            Frame(redact(frame["filename"]), frame["lineno"], frame["name"])
            for frame in raised.get("frames", ())
            if "name" in frame  # a very long chain of causes is cut anywhere
        )
        message = redact(raised.get("exc_value", ""))
        error = Error(raised.get("exc_type", ""), message, tuple(frames), error)
    return Entry(
        event,
        values.pop("level", None) or "",
        logger,
        values.pop("timestamp", None) or "",
        error,
        values,
    )
