"""One line that says what a wait is waiting for, and that goes away when the wait ends."""

import contextlib
import sys
import time
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any, Self

from lab.display.view import render
from lab.masking import mask

SHOW_AFTER = 0.4  # a wait shorter than this shows nothing

_notices = ContextVar("notices", default=True)
_stages: ContextVar["Stages | None"] = ContextVar("stages", default=None)


class Progress:
    def __init__(self, title: str) -> None:
        self._title = title
        self._started = time.monotonic()
        self._line = ""
        self._handle: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._line:
            self._draw("")

    def show(self, detail: str = "") -> None:
        if stages := _stages.get():
            stages.tick()
            return
        waited = time.monotonic() - self._started
        line = f"{self._title}{f': {detail}' if detail else ''} ({waited:.0f} s)"
        if waited >= SHOW_AFTER and line != self._line:
            self._line = line
            self._draw(line)

    def _draw(self, line: str) -> None:
        if in_notebook():
            from IPython.display import display

            # HTML alone: nbval compares the plain text, and timing must not change that.
            bundle = {"text/html": render("progress", line=line)}
            if self._handle is None:
                self._handle = display(bundle, raw=True, display_id=True)
            else:
                self._handle.update(bundle, raw=True)
        elif sys.stderr.isatty():
            print(f"\r\033[K{line[:120]}", end="", file=sys.stderr, flush=True)


class Stages(Progress):
    """For a job of several waits. Its one line names the job's stage, in place of theirs."""

    def __enter__(self) -> Self:
        self._stage = ""
        self._token = _stages.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _stages.reset(self._token)
        super().__exit__()

    def begin(self, stage: str) -> None:
        self._stage = stage.replace("`", "")
        self.tick()

    def tick(self) -> None:
        line = f"{self._title}: {self._stage} ({time.monotonic() - self._started:.0f} s)"
        if line != self._line:
            self._line = line
            self._draw(line)


def begin_stage(stage: str) -> None:
    """Name the stage of the job that is under way, if there is one."""
    if stages := _stages.get():
        stages.begin(stage)


def notice(words: str, *, always: bool = False) -> None:
    """Say what a helper did on the side, without changing the plain text that nbval compares.

    With `always`, it is shown also where the caller has silenced other notices.
    """
    if not (always or _notices.get()):
        return
    if in_notebook():
        from IPython.display import display

        display({"text/html": render("notice", words=words)}, raw=True)
    else:
        print(mask(words), file=sys.stderr)


@contextlib.contextmanager
def no_notices() -> Iterator[None]:
    """For steps that the lab takes on its own behalf."""
    token = _notices.set(False)
    try:
        yield
    finally:
        _notices.reset(token)


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
