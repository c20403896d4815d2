"""The one polling loop."""

import time
from collections.abc import Callable
from typing import TypeVar

from lab.errors import BadInput, LabError

T = TypeVar("T")

FIRST_PAUSE = 0.05


def until(
    look: Callable[[], T | None],
    *,
    timeout: float,
    give_up: Callable[[], LabError],
    min_pause: float = FIRST_PAUSE,
    max_pause: float = 1.0,
) -> T:
    """Call `look` until it returns something other than None; raise `give_up()` at the deadline.

    `look` raises by itself when it sees that waiting cannot help.
    """
    started = time.monotonic()
    while (result := look()) is None:
        waited = time.monotonic() - started
        if waited >= timeout:
            raise give_up()
        # Looking costs Airflow CPU that its tasks need, so a long wait looks less often.
        time.sleep(min(max(min_pause, waited / 20), max_pause))
    return result


def seconds(timeout: object, default: float) -> float:
    """A timeout that a user gave. Every wait has a deadline, so None means the default."""
    if timeout is None:
        return default
    if not isinstance(timeout, int | float) or not timeout >= 0:
        raise BadInput(
            f"timeout={timeout!r} is not a number of seconds.", next_step="Try timeout=30."
        )
    return timeout
