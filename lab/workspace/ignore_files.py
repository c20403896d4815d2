"""Checks `.airflowignore` files. One that Airflow cannot read kills its DAG processor."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from lab.workspace import text_files

NAME = ".airflowignore"
BYTE_ORDER_MARK = "\ufeff"


def under(folder: Path) -> Iterator[Path]:
    """At any depth, and through links, as Airflow searches."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen or "pyvenv.cfg" in names:  # a loop of links, or a virtual environment
            folders.clear()
        elif NAME in names:
            yield Path(parent, NAME)
        seen.add(real)


def check(file: Path, name: str, syntax: str = "glob") -> list[str]:
    """Raises for a file that stops Airflow, and gives notes for one that Airflow misreads.

    `syntax` is the value of `[core] dag_ignore_file_syntax`.
    """
    from pathspec import GitIgnoreSpec  # here, since most projects have no such file

    notes = []
    for number, line in enumerate(text_files.read(file, name, "utf-8").split("\n"), start=1):
        where, pattern = f"{name}, line {number}", re.sub(r"\s*#.*", "", line)
        if pattern.startswith(BYTE_ORDER_MARK) and pattern != BYTE_ORDER_MARK:
            notes.append(
                f"{where}: Airflow takes the file's byte order mark (BOM) for a part of this "
                'pattern, which then matches nothing. Save the file as "UTF-8", without a BOM.'
            )
        try:
            if syntax == "regexp":
                re.compile(pattern)
            else:
                GitIgnoreSpec.from_lines([pattern])
        except (re.error, ValueError):
            if syntax != "regexp":
                why = f"`{pattern}` is not a glob pattern. Write / between folders, and not \\."
                raise text_files.malformed(where, why) from None
            notes.append(f"{where}: Airflow skips `{pattern}`, which is not a regular expression.")
    return notes
