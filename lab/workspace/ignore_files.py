"""Checks `.airflowignore` files. One that Airflow cannot read kills its DAG processor."""

import re
from collections.abc import Iterator
from pathlib import Path

from lab.workspace import folders, text_files

NAME = ".airflowignore"
BYTE_ORDER_MARK = "\ufeff"


def under(folder: Path) -> Iterator[Path]:
    """At any depth, and through links, as Airflow searches."""
    files = folders.walk_files(folder, skip_folder=folders.is_virtual_environment)
    return (file for file in files if file.name == NAME)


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
