"""Recognizes a team's repository into which an earlier `lab init` wrote the course.

A course may have DAGs of its author's or learner's too. The team's were there before the course.
"""

import os
import re
from pathlib import Path

from lab.workspace import STATE_NAME, bundled, git

ASTRO_SIGNS = (".astro", "airflow_settings.yaml")
SAME_COPY_SECONDS = 1  # files that came this close together were copied or cloned together


def has_older_dags(root: Path) -> bool:
    dags, ours = root / "dags", {path.name for path in (bundled.home() / "dags").iterdir()}
    entries = [path for path in dags.iterdir() if path.name not in {*ours, "mine"}]
    others = [file for path in entries for file in (path, *path.rglob("*.py"))]
    others = [file for file in others if file.suffix == ".py" and file.is_file()]
    if not others:
        return False
    if has_team_settings(root) or {*others} & _committed_before_course(root):
        return True
    written = [*(dags / name for name in ours), root / STATE_NAME / ".gitignore"]
    arrived = min(path.stat().st_mtime for path in (dags, *written) if path.exists())
    # A copied file may keep its time of change, but never the time of its last status change.
    return any(file.stat().st_ctime < arrived - SAME_COPY_SECONDS for file in others)


def has_team_settings(root: Path) -> bool:
    """The course reads neither Astronomer's files nor the connections and Variables in a .env."""
    dot_env = root / ".env"
    text = dot_env.read_bytes() if dot_env.is_file() and os.access(dot_env, os.R_OK) else b""
    has_entries = re.search(rb"AIRFLOW_(CONN|VAR)_", text)
    return bool(has_entries) or any((root / sign).exists() for sign in ASTRO_SIGNS)


def _committed_before_course(root: Path) -> set[Path]:
    added = git.output(root, "log", "--format=%H", "--diff-filter=A", "--", "dags/shop.py").split()
    before = f"{added[-1].decode()}^" if added else "HEAD"
    names = git.output(root, "ls-tree", "-r", "-z", "--name-only", before, "dags")
    return {root / os.fsdecode(name) for name in names.split(b"\0")}
