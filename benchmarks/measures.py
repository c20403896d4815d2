"""Time, memory and CPU."""

import contextlib
import time
from collections.abc import Callable

import psutil


def seconds(*steps: Callable[[], object]) -> float:
    started = time.perf_counter()
    for step in steps:
        step()
    return time.perf_counter() - started


def megabytes(found: list[psutil.Process]) -> float:
    """PSS, which shares each page out among the processes that use it."""
    total = 0
    for process in found:
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def cpu_seconds(found: list[psutil.Process]) -> float:
    """Counting children that came and went, such as DAG parsers and workers.

    A child's time passes to its parent once that has waited for it. Until then it is a zombie's.
    """
    parents = {process.pid for process in found}
    children = [p for p in psutil.process_iter(["ppid"]) if p.info["ppid"] in parents]
    total = 0.0
    for process in {*found, *children}:
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def cpu_percent(find: Callable[[], list[psutil.Process]], window: float) -> float:
    """Of one core."""
    before = cpu_seconds(find())
    time.sleep(window)
    return 100 * (cpu_seconds(find()) - before) / window
