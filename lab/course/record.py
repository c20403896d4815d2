"""The hash of each file of the course as the lab last wrote it, which tells a user's changes."""

import hashlib
from pathlib import Path

from lab.workspace import Workspace
from lab.workspace.files import read_record, write_record

NAME = ".course.json"  # outside .lab/, so that a clone has it too
FORMAT = 1
EXERCISES = "notebooks/exercises"  # the course's are read from the package
GITIGNORE = b".lab/\n.env\n.ipynb_checkpoints/\n__pycache__/\n"


def read(file: Path) -> dict[str, str]:
    return read_record(
        file,
        FORMAT,
        lambda stored: dict(stored["files"]),
        if_damaged="Delete it and run `lab init` again. No file that you changed will be replaced.",
    )


def save(workspace: Workspace, hashes: dict[str, str]) -> None:
    write_record(workspace.root / NAME, FORMAT, {"files": dict(sorted(hashes.items()))})


def hashes_of(file: Path) -> set[str]:
    """Of a file as it is, and without the Windows line ends that git may give it in a clone."""
    if not file.exists():
        return set()
    content = file.read_bytes()
    return {hash_of(content), hash_of(content.replace(b"\r\n", b"\n"))}


def hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
