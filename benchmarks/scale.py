"""The lab at the usual size and at ten times that: `python -m benchmarks.scale`."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import psutil

import lab
from benchmarks.measures import cpu_percent, megabytes, seconds
from benchmarks.sides import Lab
from lab.client import add_dag
from lab.display import View
from lab.display.status import no_notices
from lab.display.text import columns

LOUD = """
from airflow.sdk import DAG, task
@task
def shout(dag_run):
    for number in range(dag_run.conf["lines"]):
        print(f"{number:0999d}")
with DAG("loud"):
    shout()
"""

# Each step sets up work of a size, and gives what to time. That gives a view, and its item count.
Work = Callable[[], tuple[View, int]]


def files(af: lab.Airflow, size: int) -> Work:
    folder = af.workspace.root / f"many_{size}"
    folder.mkdir()
    for number in range(size):
        (folder / f"d{number}.py").write_text(LOUD.replace('"loud"', f'"m{size}_{number}"'))

    def work() -> tuple[View, int]:
        added = af.add_dag(folder)
        return added, len(added) if isinstance(added, add_dag.Added) else 1

    return work


def backfill(af: lab.Airflow, size: int) -> Work:
    first = date(2021 + size // 100, 1, 1)

    def work() -> tuple[View, int]:
        fill = af.backfill("bench_daily", first, first + timedelta(days=size - 1)).wait()
        return fill, sum(run.state == "success" for run in fill.runs)

    return work


def log(af: lab.Airflow, size: int) -> Work:
    add_dag.add_text(af._local, "loud.py", LOUD)
    run = af.trigger("loud", conf={"lines": size}).wait(timeout=600)

    def work() -> tuple[View, int]:
        read = run["shout"].log()
        return read, sum(line.is_own for line in read.lines) + read.left_out

    return work


def messages(af: lab.Airflow, size: int) -> Work:
    af.slack.clear()
    with httpx.Client(trust_env=False) as http:
        for number in range(size):
            http.post(af.slack.webhook_url(), json={"text": f"*alert* {number}"})
    return lambda: (found := af.slack.messages(), len(found))


def main() -> None:
    rows: list[tuple[object, ...]] = [("", "size", "got", "s", "HTML kB", "lab MB", "kernel MB")]
    with tempfile.TemporaryDirectory() as root, no_notices():
        side = Lab(Path(root))
        try:
            side.start()
            side.run()
            attach = median(seconds(side.start) for _ in range(5))
            print(f"Attach to a running lab: {attach:.2f} s")
            importing = partial(subprocess.run, [sys.executable, "-c", "import lab; lab.start"])
            print(
                f"Start Python and import lab: {median(seconds(importing) for _ in range(5)):.2f} s"
            )
            for name, step, sizes in [
                ("Inbox messages, read", messages, (500, 5_000)),
                ("Backfill days", backfill, (36, 365)),
                ("Log lines of 1 kB, read", log, (5_000, 50_000)),
                ("DAG files, added", files, (30, 300)),
            ]:
                for size in sizes:
                    work = step(side.af, size)
                    started = time.perf_counter()
                    view, got = work()
                    shown = len(view._repr_html_()) / 1000
                    took = time.perf_counter() - started
                    memory = megabytes(side.processes()), megabytes([psutil.Process()])
                    rows.append((name, size, got, f"{took:.2f}", round(shown), *map(round, memory)))
            print(*columns(rows, indent=""), sep="\n")
            print(f"A 3-task run beside them: {median(seconds(side.run) for _ in range(5)):.2f} s")
            print(f"Idle CPU: {cpu_percent(side.processes, 20):.1f}% of a core")
        finally:
            side.stop()


if __name__ == "__main__":
    main()
