"""A short text for what a path holds, which the DAG processor and the lab work out alike."""

import hashlib
import os
from pathlib import Path

from lab.dagfiles.discovery import is_hidden

ABSENT = "absent"
MAX_HASHED_BYTES = 20_000_000  # a larger file is data, and too slow to read at every look


def digest(path: Path) -> str:
    """Of a file's content, or of the names in a folder."""
    try:
        if path.is_dir():
            names = (entry.name for entry in path.iterdir() if entry.name != "__pycache__")
            content = os.fsencode("/".join(sorted(n for n in names if not is_hidden(Path(n)))))
        elif not path.is_file():
            return ABSENT
        elif (size := path.stat().st_size) > MAX_HASHED_BYTES:
            return f"{size} bytes"
        else:
            content = path.read_bytes()
    except OSError:
        return ABSENT
    return hashlib.sha256(content).hexdigest()


def changed(dags: Path, inputs: dict[str, str]) -> list[str]:
    """Those of a parse's inputs, by their paths from the DAG folder, that now differ."""
    # normpath, because `..` must not lead out of the project if the DAG folder is a link.
    return [n for n, was in inputs.items() if digest(Path(os.path.normpath(dags / n))) != was]


def changed_since_parse(dags: Path, file: str, inputs: dict[str, str]) -> list[str]:
    """The same for a recorded parse, where a file that it never opened counts as absent then."""
    return changed(dags, {file: ABSENT} | inputs)
