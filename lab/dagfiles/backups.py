"""Replacing a user's files without losing them."""

import contextlib
import hashlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from lab.display.status import notice
from lab.workspace import Workspace
from lab.workspace.files import disk_errors, write_atomic

AS_WRITTEN = ".as-written"  # ends the name of a version that the lab wrote
OWNER_ONLY = 0o600  # for every backup, since its original may be a key


def keep(workspace: Workspace, file: Path) -> Path:
    """Copy a file as it is now to the backups folder, and say where."""
    content = file.read_bytes()
    write_atomic(copy := _backup_path(workspace, file, content), content, OWNER_ONLY)
    return copy


def replace_file(
    workspace: Workspace, file: Path, content: bytes | None, mode: int | None = None
) -> None:
    """Write a file in the workspace, or remove it when `content` is None.

    Every version that the lab writes or replaces is backed up. If the one it replaces is not one
    that it wrote, that is the user's own edit, and they are told where it went.
    Unless `mode` is given, a file keeps its permissions.
    """
    exists = file.exists()
    if mode is None:
        mode = stat.S_IMODE(file.stat().st_mode) if exists else 0o644
    if file.suffix == ".sh":  # whoever may read a script may run it
        mode |= (mode & 0o444) >> 2
    if exists:
        if (old := file.read_bytes()) == content:
            with disk_errors(file):
                file.chmod(mode)
            return
        if not _as_written(workspace, file, old).exists():
            copy = keep(workspace, file)
            notice(
                f"{workspace.shown(file)} had your edits. "
                f"They are saved in {workspace.shown(copy)}."
            )
    if content is None:
        with disk_errors(file):
            file.unlink(missing_ok=True)
    else:
        write_atomic(_as_written(workspace, file, content), content, OWNER_ONLY)
        write_atomic(file, content, mode)


@contextlib.contextmanager
def all_or_nothing(files: Iterable[Path], top: Path) -> Iterator[None]:
    """Put files under `top` back as they were if the block raises, or is interrupted.

    The copies are made beforehand, so that putting them back needs no room on the disk.
    """
    spares = {file: file.with_name(f".before-{os.getpid()}-{n}") for n, file in enumerate(files)}
    existing = {file for file in spares if file.is_file()}
    try:
        for file in existing:
            with disk_errors(file):
                shutil.copy2(file, spares[file])
        try:
            yield
        except BaseException:
            for file, spare in spares.items():
                if file in existing:
                    spare.replace(file)
                elif file.is_file():
                    file.unlink()
            raise
    finally:
        for file, spare in spares.items():
            if file in existing:
                spare.unlink(missing_ok=True)
            _remove_empty_folders(file, top)


def _remove_empty_folders(file: Path, top: Path) -> None:
    """Python would import an empty folder as a package."""
    with contextlib.suppress(OSError):  # ends the loop at the first folder that is not empty
        for folder in file.relative_to(top).parents[:-1]:
            (top / folder).rmdir()


def _backup_path(workspace: Workspace, file: Path, content: bytes) -> Path:
    digest = hashlib.sha256(content).hexdigest()[:10]
    return workspace.backups / f"{file.stem}.{digest}{file.suffix}"


def _as_written(workspace: Workspace, file: Path, content: bytes) -> Path:
    copy = _backup_path(workspace, file, content)
    return copy.with_name(copy.name + AS_WRITTEN)
