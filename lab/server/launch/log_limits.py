"""Keeps the logs from filling the disk. Airflow never shortens or removes one."""

import contextlib
import json
import os
import shutil
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

MB = 10**6
MAX_COMPONENT_LOG, COMPONENT_LOG_TAIL = 5 * MB, 1 * MB
MAX_RUN_LOGS = 500 * MB
MAX_TASK_LOG = 250 * MB  # for one try, and for what one file's parses print in a day
MIN_AGE = 3600  # seconds; a younger log may be written to, or about to be read
CHECK_INTERVAL = 60  # nothing signals that a file has grown
CHECKS_PER_PRUNING = 10
EXEMPT_LIST = ".exempt.json"  # written by lab.course.migrations, for an earlier lab's logs


@dataclass(frozen=True, order=True)
class Folder:
    """The logs of one run, or of one day of the DAG processor."""

    changed: float
    size: int
    path: Path


def enforce_in_background() -> None:
    from airflow.configuration import conf

    run_logs = Path(conf.get("logging", "base_log_folder"))
    component_logs = os.environ.get("LAB_COMPONENT_LOGS")  # in containers, Docker limits those

    def enforce() -> None:
        while True:
            for _ in range(CHECKS_PER_PRUNING):
                time.sleep(CHECK_INTERVAL)
                for log in Path(component_logs).glob("*.log") if component_logs else ():
                    with contextlib.suppress(OSError):
                        shorten(log)
                today = run_logs / "dag_processor" / str(datetime.now(UTC).date())
                with contextlib.suppress(OSError):
                    for log in today.rglob("*.log"):
                        shorten(log, MAX_TASK_LOG)
            with contextlib.suppress(OSError, ValueError):  # such as a folder deleted meanwhile
                prune(run_logs)

    threading.Thread(target=enforce, name="log-limits", daemon=True).start()


def shorten(log: Path, limit: int = MAX_COMPONENT_LOG) -> None:
    """Keep the end of a long log. In place, since its writers hold it open for appending."""
    if log.stat().st_size > limit:
        with log.open("a+b") as file:
            file.seek(-COMPONENT_LOG_TAIL, os.SEEK_END)
            tail = file.read().partition(b"\n")[2]
            file.truncate(0)
            file.write(b"The lab removed the earlier lines of this log, to save room.\n" + tail)


def prune(logs: Path, limit: int = MAX_RUN_LOGS) -> None:
    """Remove the oldest logs of the DAG that has the most, until all fit in the limit.

    So a DAG that runs every minute does not push out the few runs of another. A DAG's newest
    logs stay, and so do those in the exempt list.
    """
    exempt_list = logs / EXEMPT_LIST
    names = json.loads(exempt_list.read_bytes()) if exempt_list.exists() else []
    exempt = {logs / name for name in names}
    by_dag = defaultdict(list)
    for path in logs.glob("*/*"):
        if path not in exempt and path.is_dir() and not path.is_symlink():
            by_dag[path.parent].append(_measure(path))
    sizes = {dag: sum(folder.size for folder in found) for dag, found in by_dag.items()}
    cutoff = time.time() - MIN_AGE
    removable = {
        dag: [folder for folder in sorted(found, reverse=True)[1:] if folder.changed < cutoff]
        for dag, found in by_dag.items()
    }
    while sum(sizes.values()) > limit and any(removable.values()):
        dag = max(filter(removable.get, removable), key=sizes.__getitem__)
        oldest = removable[dag].pop()
        shutil.rmtree(oldest.path)
        sizes[dag] -= oldest.size
        print(f"Removed {oldest.path.relative_to(logs)}: the logs took over {limit // MB} MB.")


def _measure(path: Path) -> Folder:
    found = [entry.lstat() for entry in (path, *path.rglob("*"))]
    # Whole blocks, since most logs are far smaller than one.
    return Folder(max(s.st_mtime for s in found), sum(s.st_blocks * 512 for s in found), path)
