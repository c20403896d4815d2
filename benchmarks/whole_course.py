"""The DAG files that a learner has after the last lesson."""

import json
import re
import time
from pathlib import Path

import lab
from benchmarks.sides import Lab, until
from lab.course.layout import notebooks_of
from lab.exercises import catalog
from lab.workspace import Workspace

DEFINES_DAG = re.compile(r"^\s*@dag\b|\bDAG\(", re.M)
OLD_SAMPLE = "blog_daily_sales.py"  # a lesson copies it, and ports it to Airflow 3


def load(side: Lab) -> int:
    """Returns the number of DAGs, once Airflow has read every file. They stay paused."""
    dags, files = side.workspace.dags, _files(side.workspace)
    # Not in mine/, where stock would not find the modules that they import. Those come first.
    for name in sorted(files, key=lambda name: bool(DEFINES_DAG.search(files[name]))):
        (dags / name).write_text(files[name], encoding="utf-8")
    lab.scan(dags / OLD_SAMPLE).fixes().apply()
    # Asking for any parse makes even stock look for new files.
    side.api.put("/parseDagFile/" + side.api.get("/dags/bench_chain")["file_token"])
    wanted = {name for name, code in files.items() if DEFINES_DAG.search(code)}

    def broken() -> set[str]:
        return {Path(e["filename"]).name for e in side.api.all("/importErrors", "import_errors")}

    def all_read() -> bool:
        time.sleep(1)  # listing them all takes CPU from the parsers
        loaded = {Path(dag["fileloc"]).name for dag in side.api.all("/dags", "dags")}
        return wanted <= loaded | broken()

    until("whole course", all_read, timeout=300)
    if failed := broken():
        print(f"{side.name:5}  cannot import {', '.join(sorted(failed))}")
    return int(side.api.get("/dags", limit=1)["total_entries"])


def _files(workspace: Workspace) -> dict[str, str]:
    """The solution of each exercise that is a DAG, and the last version of each `%%dag` cell."""
    notebooks = notebooks_of(workspace)
    exercises = [spec for spec in catalog.load_all(workspace) if spec.dag_ids]
    files = {f"{spec.name}.py": spec.code("solution").decode() for spec in exercises}
    files[OLD_SAMPLE] = (notebooks / "samples" / OLD_SAMPLE).read_text(encoding="utf-8")
    for lesson in sorted(notebooks.glob("*.ipynb")):
        for cell in json.loads(lesson.read_bytes())["cells"]:
            magic, _, code = "".join(cell["source"]).partition("\n")
            if magic.startswith("%%dag") and "--expect-error" not in magic:
                files[magic.split()[1]] = code
    return files
