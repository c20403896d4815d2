"""The one reader of task logs and of the DAG processor's logs.

Both runtimes keep them in the workspace, one JSON object a line. They are read from there, since
Airflow's API would first load a whole log, however large, into the API server's memory.
"""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from lab.rest import log_files, long_lines
from lab.workspace import ADDED_BUNDLE, DAGS_BUNDLE, Workspace
from lab.workspace.redact import redactor

# Each process of a task logs this first. One try can have several: a sensor's pokes, for example.
START = "::group::Pre Execute"
# What BashOperator logs around the command's own output.
SHELL_CHATTER = ("Tmp dir root location", "Running command: ", "Output:", "Command exited with")
# Loggers that speak of Airflow's machinery, or of this very run's ids and timing.
MACHINERY = ("airflow.", "task", "supervisor", "slack_sdk", "py.warnings", "processor", "httpx")
OPERATOR_LOGGER = re.compile(r"airflow\.task\.(?:operators|hooks)\.")  # a module's name follows
# A workspace may hold a virtual environment, and the checkout holds the lab itself.
NOT_THE_AUTHORS = re.compile(r"^(?!\.lab/mine/)[/<.]|^lab/server/|/lib/python3\.\d+/")


@dataclass(frozen=True)
class Frame:
    file: str  # relative to the workspace if it is inside: "dags/orders.py"
    line: int
    function: str


@dataclass(frozen=True)
class Error:
    """An exception, with its frames from the outermost in."""

    type: str
    message: str
    frames: tuple[Frame, ...] = ()
    cause: "Error | None" = None

    @property
    def place(self) -> Frame | None:
        """The innermost frame in the project's own files."""
        own = [frame for frame in self.frames if not NOT_THE_AUTHORS.search(frame.file)]
        return own[-1] if own else None


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of a log, with the workspace's secrets masked and its paths shortened."""

    event: str
    level: str = ""
    logger: str = ""
    time: str = ""  # ISO text, by Airflow's clock
    error: Error | None = None
    fields: dict[str, Any] = field(default_factory=dict)  # all else, such as a callback's "kind"

    @property
    def pieces(self) -> tuple[Iterable[str], Iterable[str]]:
        """Its event and its error's message, as `Source.whole` gives them."""
        return (self.event,), (self.error.message,) if self.error else ()

    @property
    def is_marker(self) -> bool:
        """Airflow's UI folds the log at these."""
        return self.event.startswith(("::group::", "::endgroup::"))

    @property
    def is_own(self) -> bool:
        """Whether the task's own code printed or logged this."""
        if self.logger.endswith("SubprocessHook"):
            return not self.event.startswith(SHELL_CHATTER)
        if self.logger in ("task.stdout", "task.stderr", "airflow.task"):
            return True
        module = OPERATOR_LOGGER.sub("", self.logger)
        return bool(module) and not module.startswith(MACHINERY) and not self.error

    @property
    def is_poke(self) -> bool:
        """Whether one of Airflow's sensors, or its trigger, says here what it looks for."""
        return not self.is_own and self.event.startswith(("Poking", "Checking if the "))


@dataclass(frozen=True)
class Excerpt:
    entries: tuple[Entry, ...]
    left_out: int  # lines from the middle of a large log
    is_abridged: bool  # whether a line was too long to keep whole


@dataclass(frozen=True)
class Source:
    """A log's files as far as they were written when this was made."""

    sizes: dict[Path, int]
    redact: Callable[[str], str]
    since: datetime | None = None
    place: str = ""  # the files, as messages give them

    def read(self) -> Excerpt:
        """All of a usual log. Of a large one, both ends and what may tell how the task ended."""
        ends = log_files.Ends(self.redact)
        is_abridged = False
        for line, long_line in self._lines():
            is_abridged |= long_line is not None
            ends.add(line)
        entries = list(filter(None, map(self._parse, ends.lines)))
        if len(self.sizes) > 1:  # a deferred task's trigger writes a file of its own
            entries.sort(key=lambda entry: entry.time)
        return Excerpt(tuple(entries), ends.left_out, is_abridged)

    def __iter__(self) -> Iterator[Entry]:
        """Every line, one file after the other. A very long one is abridged."""
        return filter(None, (self._parse(line) for line, _ in self._lines()))

    def whole(self) -> Iterator[tuple[Entry, Iterable[str], Iterable[str]]]:
        """Every line, with all of its event and all of its error's message, in pieces."""
        for line, long_line in self._lines(missing_ok=False):
            if not (entry := self._parse(line)):
                continue
            if long_line is None:
                yield entry, *entry.pieces
            else:
                message = long_lines.error_message(long_line, self.redact) if entry.error else ()
                yield entry, long_lines.event(long_line, self.redact), message

    def _lines(self, *, missing_ok: bool = True) -> Iterator[log_files.Line]:
        for path, size in self.sizes.items():
            try:
                for found in log_files.lines(path, size, self.redact):
                    if self.since is None or not log_files.is_before(found[0], self.since):
                        yield found
            except FileNotFoundError:
                if not missing_ok:
                    raise

    def _parse(self, line: bytes) -> Entry | None:
        # A full disk leaves half a line, to which the next line is then joined.
        for start in (0, line.rfind(log_files.LINE_START)):
            with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
                entry = _entry(from_json(line[start:].decode(errors="ignore")), self.redact)
                is_wanted = self.since is None or datetime.fromisoformat(entry.time) >= self.since
                return entry if is_wanted else None
        return None


def of_task(
    workspace: Workspace, dag_id: str, run_id: str, task_id: str, attempt: int, index: int = -1
) -> Source:
    """One try of a task. `index` is its map index, which is -1 unless the task is mapped."""
    folder = workspace.logs / f"dag_id={dag_id}/run_id={run_id}/task_id={task_id}"
    if index >= 0:
        folder /= f"map_index={index}"
    return _source(workspace, folder.glob(f"attempt={attempt}.log*"))


def of_processor(workspace: Workspace, file: str, since: datetime) -> Source:
    """What the DAG processor logged about a file in the DAG folder: parses and DAG callbacks."""
    first = str(since.astimezone(UTC).date())
    days = [day for day in workspace.logs.glob("dag_processor/????-??-??") if day.name >= first]
    in_bundle = f"{DAGS_BUNDLE}/{file}"
    if file.startswith("../"):
        in_bundle = f"{ADDED_BUNDLE}/{workspace.dag_file(file).relative_to(workspace.added)}"
    files = (day / f"{in_bundle}.log" for day in days)
    return _source(workspace, files, since)


def last_process(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """What the last process of a try logged."""
    entries = tuple(entries)
    starts = [index for index, entry in enumerate(entries) if entry.event == START]
    return entries[starts[-1] :] if starts else entries


def _source(workspace: Workspace, files: Iterable[Path], since: datetime | None = None) -> Source:
    sizes = {file: file.stat().st_size for file in sorted(files) if file.is_file()}
    return Source(sizes, redactor(workspace), since, " and ".join(map(workspace.shown, sizes)))


def _entry(values: dict[str, Any], redact: Callable[[str], str]) -> Entry:
    event, logger = redact(str(values.pop("event"))), values.pop("logger", "")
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
    return Entry(event, values.pop("level", ""), logger, values.pop("timestamp"), error, values)
