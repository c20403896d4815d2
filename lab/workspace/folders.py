"""Walks a folder through its links, as Airflow searches for DAGs and plugins."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path


def walk_files(
    top: Path,
    *,
    skip_folder: Callable[[Path], bool],
    follow_links: bool = True,
    on_error: Callable[[OSError], None] | None = None,
) -> Iterator[Path]:
    """The files at any depth, in the order of their names.

    Each folder is visited once, since links may lead in a circle. A folder that cannot be read is
    left out, unless `on_error` raises.
    """
    visited = set()
    for parent, folders, names in os.walk(top, onerror=on_error, followlinks=follow_links):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not skip_folder(Path(parent, name)))
        yield from (Path(parent, name) for name in sorted(names))


def is_virtual_environment(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg")  # noqa: PTH110 (false where it may not be read)


def is_hidden_or_cache(folder: Path) -> bool:
    return folder.name.startswith((".", "__pycache__"))
