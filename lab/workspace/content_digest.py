"""A short text for what a path holds, which Airflow's servers and the lab work out alike."""

import hashlib
import os
from pathlib import Path

ABSENT = "absent"
MAX_HASHED_BYTES = 20_000_000  # a larger file is data, and too slow to read at every look


def digest(path: Path) -> str:
    """Of a file's content, or of the names in a folder, less hidden ones."""
    try:
        if path.is_dir():
            names = (entry.name for entry in path.iterdir() if entry.name != "__pycache__")
            content = os.fsencode("/".join(sorted(n for n in names if not n.startswith("."))))
        elif not path.is_file():
            return ABSENT
        elif (size := path.stat().st_size) > MAX_HASHED_BYTES:
            return f"{size} bytes"
        else:
            content = path.read_bytes()
    except OSError:
        return ABSENT
    return hashlib.sha256(content).hexdigest()
