"""Learns which of the project's files each parse reads, and what they held at that moment.

The DAG processor forks a child for each parse, on every platform. The child notes what it opens
in memory that it shares with its parent, which works on a full disk and outlasts a crash.
"""

import contextlib
import json
import mmap
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lab
from lab.dagfiles.discovery import is_hidden
from lab.server import bundles
from lab.workspace.content_digest import digest

NOTEPAD_BYTES = 16_000_000  # only the pages that are written take up memory
UNSTEADY = "changed during the parse"  # equals no digest


class InputTracker:
    """The parent's side. `keep_seconds` is how long a child can live."""

    def __init__(self, keep_seconds: float) -> None:
        self._keep_seconds = keep_seconds
        self._notepads: dict[mmap.mmap, float] = {}
        self._is_parent = True
        os.register_at_fork(before=self._add_notepad, after_in_child=self._start_noting)

    def take(self, pid: int) -> dict[str, str]:
        """A finished child's inputs: digests, by path from the DAG folder."""
        for notepad in reversed(self._notepads):
            if notepad[:32].startswith(b"%d\n" % pid):
                del self._notepads[notepad]
                _, *lines, _ = notepad[: notepad.find(b"\0", 0)].split(b"\n")
                return {name: seen for name, seen in dict(map(json.loads, lines)).items() if seen}
        return {}

    def _add_notepad(self) -> None:
        if self._is_parent:
            now = time.monotonic()
            # Nobody takes the notes of a child that Airflow has killed.
            self._notepads = {n: end for n, end in self._notepads.items() if end > now}
            self._notepads[mmap.mmap(-1, NOTEPAD_BYTES)] = now + self._keep_seconds

    def _start_noting(self) -> None:
        if self._is_parent:
            self._is_parent = False
            recorder = _Recorder(next(reversed(self._notepads)))
            sys.addaudithook(recorder.on_event)
            sys.meta_path.insert(0, recorder)


class _Recorder:
    """The child's side."""

    def __init__(self, notepad: mmap.mmap) -> None:
        self._root, self._dags = Path(os.environ["LAB_ROOT"]), bundles.dags_folder()
        self._dag_folders = list(bundles.folders().values())
        self._tops = tuple(map(str, [self._root, *self._dag_folders]))
        self._notepad = notepad
        self._pid = os.getpid()
        self._seen: dict[Path, str | None] = {}
        self._busy = False
        notepad.write(b"%d\n" % self._pid)
        # Any file may read a Variable, so a change to a repository's own puts all out of date.
        if settings := os.environ.get("LAB_APPLIED_SETTINGS"):
            self._write(Path(settings), digest(Path(settings)))

    def on_event(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            self._note(args[0], written=bool(args[2] & (os.O_WRONLY | os.O_RDWR)))
        elif event in ("os.listdir", "os.scandir"):
            # Python lists every folder on the import path. Were that noted, each new file there
            # would put all DAGs out of date; `find_spec` notes the names that matter.
            caller = sys._getframe(1).f_globals.get("__name__", "")
            if "importlib" not in caller:
                self._note(args[0])

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Note where a module may be, so that one that appears there later counts as a change."""
        if name not in sys.stdlib_module_names:
            last = name.rpartition(".")[2]
            for folder in path or sys.path:
                if self._in_project(folder):
                    self._note(Path(folder, f"{last}.py"))
                    self._note(Path(folder, last, "__init__.py"))

    def _note(self, opened: object, *, written: bool = False) -> None:
        if self._busy or os.getpid() != self._pid or not (path := self._in_project(opened)):
            return
        self._busy = True  # taking a digest opens the file too
        try:
            now = None if written else digest(path)
        finally:
            self._busy = False
        before = self._seen.get(path, now)
        if before is None or now is None:  # what the parse writes itself is no input
            now = None
        elif before != now:
            now = UNSTEADY
        if path not in self._seen or now != before:
            self._seen[path] = now
            self._write(path, now)

    def _write(self, path: Path, seen: str | None) -> None:
        line = json.dumps([os.path.relpath(path, self._dags), seen])
        with contextlib.suppress(ValueError):  # a full notepad must not fail the import
            self._notepad.write(f"{line}\n".encode())

    def _in_project(self, opened: object) -> Path | None:
        if not isinstance(opened, str | bytes | os.PathLike):  # a file descriptor
            return None
        name = os.path.abspath(os.fsdecode(opened))  # noqa: PTH100 (links stay as they are)
        if not name.startswith(self._tops) or "site-packages" in name or "__pycache__" in name:
            return None
        path = Path(name)
        if any(map(path.is_relative_to, self._dag_folders)):
            return path
        if not path.is_relative_to(self._root) or path.is_relative_to(lab.__path__[0]):
            return None
        return None if is_hidden(path.relative_to(self._root)) else path
