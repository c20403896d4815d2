"""Writing a file whole, and the versioned JSON files that a workspace keeps."""

import contextlib
import errno
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, TypeVar

from lab.errors import LabFault

T = TypeVar("T")


@contextlib.contextmanager
def disk_errors(path: Path) -> Iterator[None]:
    """Turn a refusal of the disk, while the block writes at or under `path`, into a LabFault."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise disk_full(path) from None
        if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise LabFault(
                f"The lab may not write to {path}.",
                evidence=f"{error.strerror}: {error.filename or path}",
                next_step="Make that folder writable for your user, or work in another one.",
            ) from None
        raise


def is_same(first: Path | str, other: Path | str) -> bool:
    """Whether both name one folder, which on a Mac may differ in case or in Unicode form."""
    try:
        return str(first) == str(other) or Path(first).samefile(other)
    except (OSError, ValueError):
        return False


def disk_full(path: Path) -> LabFault:
    return LabFault(
        "The disk is full.",
        evidence=f"There is no room to write to {path}",
        next_step=(
            "Free some space on that disk, then try again. What was saved before is unharmed."
        ),
    )


def write_atomic(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Write all of a file or nothing, so that neither a crash nor a reader sees half of it."""
    with disk_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        # The draft's name has no .py ending, so Airflow never parses it.
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
        draft = Path(name)
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(handle)
                os.fchmod(handle, mode)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def delete(path: Path, *, ignore_errors: bool = False) -> None:
    """A file, a link, or a folder with all that it holds. It need not exist."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=ignore_errors)
    else:
        path.unlink(missing_ok=True)


def write_record(path: Path, version: int, values: dict[str, Any], mode: int = 0o644) -> None:
    write_atomic(path, json.dumps({"format": version, **values}, indent=2).encode(), mode)


def read_record(
    path: Path,
    version: int,
    build: Callable[[dict[str, Any]], T],
    *,
    if_damaged: str,
    also_reads: Collection[int] = (),
) -> T:
    """What `build` makes of a record's values. Another format is refused, and left as it is."""
    name = f"{path.parent.name}/{path.name}"
    try:
        stored = json.loads(path.read_bytes())
        if (number := stored.pop("format")) not in (version, *also_reads):
            raise LabFault(
                f"{name} has format {number}; this lab reads {version}.",
                next_step="Upgrade the lab. The file is untouched.",
            )
        return build(stored)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise LabFault(
            f"{name} is damaged.", evidence=f"{type(error).__name__}: {error}", next_step=if_damaged
        ) from None
