"""The list of the project's files that Airflow's servers have loaded since they started.

Every server appends to it. It lies among the logs, which the containers share with this machine.
"""

import contextlib
import json
from pathlib import Path

NAME = ".held.jsonl"


def add(logs: Path, name: str, digest: str | None) -> None:
    """`name` is the file's path from the DAG folder. With no digest, a server writes the file."""
    # A full disk must not fail the import. The leading line break ends a line that it cut short.
    with contextlib.suppress(OSError), (logs / NAME).open("ab") as file:
        file.write(f"\n{json.dumps([name, digest])}".encode())


def read(logs: Path) -> set[tuple[str, str]]:
    """Names with digests. A file has two if it was edited between two servers' imports."""
    entries = set()
    with contextlib.suppress(OSError):
        for line in set((logs / NAME).read_bytes().splitlines()):
            with contextlib.suppress(ValueError):
                name, digest = json.loads(line)
                entries.add((name, digest))
    written = {name for name, digest in entries if digest is None}
    return {(name, digest) for name, digest in entries if name not in written}


def clear(logs: Path) -> None:
    (logs / NAME).unlink(missing_ok=True)
