"""Which files in the DAG folder Airflow looks at, judged before it has read them."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from lab.workspace import ignore_files, text_files

CLAIM = re.compile(rb"""(?:\bdag_id\s*=|\b(?:DAG|dag)\()\s*["']([^"'\n]+)["']|^def (\w+)\(""", re.M)


def is_hidden(relative: PurePath) -> bool:
    """Whether a file, or a folder above it, has a name that starts with a dot.

    That is where editors keep their copies: JupyterLab's `.ipynb_checkpoints/`, VS Code's
    `.history/`, a desktop's `.Trash-1000/`, and the `._name.py` that macOS puts in archives.
    """
    return any(part.startswith(".") for part in relative.parts)


def may_hold_dag(content: bytes) -> bool:
    """Airflow's own test of whether a file is worth importing."""
    content = content.lower()
    return b"airflow" in content and (b"dag" in content or b"asset" in content)


def visible_files(folder: Path) -> Iterator[Path]:
    """The files in a folder, at any depth, less hidden ones, caches and virtual environments.

    It raises for a `.airflowignore` that is not UTF-8, so that none is copied to where Airflow
    would die of it.
    """
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__pycache__"))
            and not Path(parent, name, "pyvenv.cfg").exists()
        ]
        wanted = [name for name in names if not name.startswith(".")]
        if ignore_files.NAME in names:
            ignore_file = Path(parent, ignore_files.NAME)
            text_files.read(ignore_file, str(ignore_file))
            wanted.append(ignore_files.NAME)
        yield from (file for name in wanted if (file := Path(parent, name)).is_file())


def dag_files(folder: Path) -> dict[Path, bytes]:
    """The files that may define a DAG, with their content."""
    found = {}
    for file in sorted(visible_files(folder)):
        with contextlib.suppress(OSError):  # deleted this moment, or not ours to read
            if file.suffix == ".py" and may_hold_dag(content := file.read_bytes()):
                found[file] = content
    return found


def claimed_ids(content: bytes) -> set[str]:
    """The DAG ids that a file seems to define, as text or as the name of a function."""
    return {b"".join(groups).decode(errors="replace") for groups in CLAIM.findall(content)}
