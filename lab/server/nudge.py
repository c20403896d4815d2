"""Wakes the DAG processor, which otherwise looks for parse requests once a second.

No setting shortens that second, and every edit in a notebook would wait for it. The processor
spends it in `selectors`, which takes an InterruptedError as "nothing happened" and returns.
"""

import contextlib
import linecache
import os
import selectors
import signal
from pathlib import Path
from types import FrameType

SIGNAL = signal.SIGURG  # which a process that does not expect it ignores


def listen() -> None:
    """In the DAG processor."""
    signal.signal(SIGNAL, _end_the_wait)
    _pid_file().write_text(str(os.getpid()))


def send() -> None:
    """In the API server. Where the two are in different containers, there is no such file."""
    with contextlib.suppress(OSError, ValueError):
        os.kill(int(_pid_file().read_text()), SIGNAL)


def _end_the_wait(_number: int, frame: FrameType | None) -> None:
    # Anywhere but on the line that waits, the error would not be caught.
    if frame and frame.f_code.co_filename == selectors.__file__:
        line = linecache.getline(selectors.__file__, frame.f_lineno)
        if "self._selector.poll(" in line or "self._selector.control(" in line:
            raise InterruptedError


def _pid_file() -> Path:
    return Path(os.environ["AIRFLOW_HOME"], "dag-processor.pid")
