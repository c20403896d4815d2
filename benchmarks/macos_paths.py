"""What Airflow costs on the code paths that it takes on macOS, simulated on Linux."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.figures import Figures
from benchmarks.measures import cpu_seconds, megabytes
from benchmarks.sides import Lab, fresh

SHIM = Path(__file__).parents[1] / "tests" / "macos_paths" / "shim"
DAG = "xcom_tutorial"
AFTERMATH = 2  # seconds. A task's process still works after it has reported its result.


def measure(figures: Figures, rest: float) -> None:
    # The shim must be there when Python starts, so the lab is driven by another process.
    command = [sys.executable, "-m", __name__, str(rest)]
    shimmed = os.environ | {"PYTHONPATH": str(SHIM.resolve(strict=True))}
    costs = {
        "macOS's paths": json.loads(subprocess.check_output(command, env=shimmed)),
        "Linux's paths": _costs(rest),
    }
    rows = [
        (f"CPU for the first run of `{DAG}`", "s"),
        (f"CPU for a later run of `{DAG}`", "s"),
        (f"Idle memory {rest:g} s after those runs", "MB"),
    ]
    for number, (row, unit) in enumerate(rows):
        for paths, values in costs.items():
            figures.add(f"{row}, {paths}", unit, values[number])


def _costs(rest: float) -> list[float]:
    with fresh(Lab) as side:
        side.start()
        side.af.dag(DAG)  # waits until it is parsed
        time.sleep(AFTERMATH)
        costs = []
        for _ in ("first", "later"):
            before = cpu_seconds(side.processes())
            side.run(DAG)
            time.sleep(AFTERMATH)
            costs.append(cpu_seconds(side.processes()) - before)
        time.sleep(max(rest - AFTERMATH, 0))
        return [*costs, megabytes(side.processes())]


if __name__ == "__main__":
    print(json.dumps(_costs(float(sys.argv[1]))))
