"""Recognizes a team's repository into which an earlier `lab init` wrote the course.

A course may have DAGs of its author's or learner's too. The team's were there before the course.
"""

import shutil
import subprocess
from pathlib import Path

from lab.workspace import STATE_NAME, bundled

ASTRO_SIGNS = (".astro", "airflow_settings.yaml")
SAME_COPY_SECONDS = 1  # files that came this close together were copied or cloned together


def has_older_dags(root: Path) -> bool:
    dags, ours = root / "dags", {path.name for path in (bundled.home() / "dags").iterdir()}
    entries = [path for path in dags.iterdir() if path.name not in {*ours, "mine"}]
    others = [file for path in entries for file in (path, *path.rglob("*.py"))]
    others = [file for file in others if file.suffix == ".py" and file.is_file()]
    if not others:
        return False
    dot_env = root / ".env"
    has_settings = dot_env.is_file() and b"AIRFLOW_" in dot_env.read_bytes()
    if has_settings or any((root / sign).exists() for sign in ASTRO_SIGNS):
        return True
    if _first_commit(root, "dags") != _first_commit(root, "dags/shop.py"):
        return True
    written = [*(dags / name for name in ours), root / STATE_NAME / ".gitignore"]
    arrived = min(path.stat().st_mtime for path in (dags, *written) if path.exists())
    # A copied file may keep its time of change, but never the time of its last status change.
    return any(file.stat().st_ctime < arrived - SAME_COPY_SECONDS for file in others)


def _first_commit(root: Path, path: str) -> str | None:
    if not shutil.which("git"):
        return None
    command = ["git", "log", "--format=%H", "--diff-filter=A", "--", path, ":!dags/mine"]
    commits = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.split()
    return commits[-1] if commits else None
