"""Asks git about a folder, which need not be a repository."""

import shutil
import subprocess
from pathlib import Path


def output(folder: Path, *args: str) -> bytes:
    """Nothing where git is missing or fails, as it does in a download of the source."""
    if not shutil.which("git"):
        return b""
    return subprocess.run(["git", *args], cwd=folder, capture_output=True).stdout
