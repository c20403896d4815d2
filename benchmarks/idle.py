"""What an idle Airflow costs with the whole course loaded."""

import contextlib
import time
from collections.abc import Collection, Sequence

from benchmarks import whole_course
from benchmarks.figures import Figures
from benchmarks.measures import cpu_seconds, megabytes, seconds
from benchmarks.sides import Lab, fresh, require, timed_backfill

PARTS = ("memory", "cpu")


def measure(
    figures: Figures, kinds: Sequence[type[Lab]], parts: Collection[str], rest: float, window: float
) -> None:
    """The sides idle together, to save time, but PSS would share their libraries' pages out.

    So the first one's memory is taken before the second starts, and the second's once it is alone.
    """
    with contextlib.ExitStack() as stack:
        sides: list[Lab] = []
        for kind in kinds:
            side = stack.enter_context(fresh(kind))
            side.start()
            figures.add("The whole course", "DAGs", whole_course.load(side), side.name)
            if "memory" in parts and not sides:
                _after_a_backfill(figures, side, rest)
            sides.append(side)
        if "cpu" in parts:
            _cpu(figures, sides, window)
        if "memory" in parts and len(sides) > 1:
            sides[0].stop()
            _after_a_backfill(figures, sides[1], rest)


def _after_a_backfill(figures: Figures, side: Lab, rest: float) -> None:
    timed_backfill(side)
    time.sleep(rest)
    memory = megabytes(side.processes())
    require(side.is_healthy(), f"A component of {side.name} died")
    figures.add(f"Idle memory, whole course, {rest:g} s after a backfill", "MB", memory, side.name)
    figures.add(f"A 3-task run after that rest of {rest:g} s", "s", seconds(side.run), side.name)


def _cpu(figures: Figures, sides: list[Lab], window: float) -> None:
    before = [cpu_seconds(side.processes()) for side in sides]
    time.sleep(window)
    after = [cpu_seconds(side.processes()) for side in sides]
    for side, earlier, later in zip(sides, before, after, strict=True):
        percent = 100 * (later - earlier) / window
        require(side.is_healthy(), f"A component of {side.name} died")
        figures.add(f"Idle CPU of one core, whole course, {window:g} s", "%", percent, side.name)
