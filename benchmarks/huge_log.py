"""The kernel's growth when a task prints 100 MB and fails: `python -m benchmarks.huge_log`.

Linux only, since the peak is read from /proc.
"""

import multiprocessing
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import lab
from benchmarks.sides import Lab
from lab.client import add_dag
from lab.display.status import no_notices
from lab.testing.report import what_happened

KINDS = ("lines of 1 kB", "short lines", "huge lines", "one line", "not ASCII", "in the error")
DAG = """
from airflow.sdk import DAG, task

@task
def flood(dag_run):
    kind, size = dag_run.conf["kind"], dag_run.conf["bytes"]
    if kind == "in the error":
        raise ValueError("after the flood " + "x " * (size // 2))
    width = {"short lines": 100, "huge lines": size // 10, "one line": size}.get(kind, 1000)
    word = "커피 ☕ and 🍰 " if kind == "not ASCII" else "word "
    line = word * (width // len(word.encode()))
    for _ in range(size // width):
        print(line)
    raise ValueError("after the flood")

with DAG("huge_log"):
    flood()
"""


def kernel_growth(af: lab.Airflow, kind: str = KINDS[0], megabytes: float = 100) -> float:
    """By how many MB a new kernel's peak RSS passes its RSS on connecting to a running lab."""
    add_dag.add_text(af._local, "huge_log.py", DAG)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as kernel:
        growth = kernel.submit(_in_kernel, af.workspace.root, kind, int(megabytes * 1e6)).result()
    af.dag("huge_log").reset()
    return growth


def _in_kernel(root: Path, kind: str, size: int) -> float:
    with no_notices():
        af = lab.start(root)
        before = _memory("VmRSS")
        _look_into(af, af.trigger("huge_log", {"kind": kind, "bytes": size}).wait(timeout=1800))
    return _memory("VmHWM") - before


def _look_into(af: lab.Airflow, run: lab.Run) -> None:
    """All that a learner, an exercise's check or a failing test does with a failed run."""
    log = run["flood"].log()
    views = [run, run.explain(), log]
    for shown in (*map(str, views), *(view._repr_html_() for view in views), what_happened(af)):
        if "ValueError: after the flood" not in shown:
            raise RuntimeError(f"The task's error is missing from:\n{shown}")
    if "after the flood" not in log or "never printed" in log:
        raise RuntimeError("A search of the log gave the wrong answer.")


def _memory(name: str) -> float:
    """Not `ru_maxrss`, which a new process inherits from its parent."""
    [kibibytes] = re.findall(rf"{name}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as root, no_notices():
        side = Lab(Path(root))
        try:
            side.start()
            for kind in sys.argv[1:] or KINDS:
                print(f"{kind}: {kernel_growth(side.af, kind):.0f} MB", flush=True)
        finally:
            side.stop()


if __name__ == "__main__":
    main()
