"""The files that a scan covers: finding them, reading them exactly as saved, and saving fixes."""

import io
import itertools
import os
import shutil
import subprocess
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from lab.errors import BadInput
from lab.workspace import folders
from lab.workspace.files import write_atomic

MAX_BYTES = 5 * 1024 * 1024
SUFFIXES = (".py", ".sh", ".sql")
GIT_TIMEOUT = 10


@dataclass(frozen=True)
class SourceFile:
    path: Path
    name: str  # short, for display
    text: str  # with its own line ends and no BOM
    encoding: str | None  # "utf-8-sig" puts a BOM back; None if the bytes could not be decoded

    def with_text(self, text: str) -> Self:
        return replace(self, text=text)

    def needs_saving(self, text: str) -> bool:
        """False if `text` is already saved, as when a cell is run twice."""
        saved = self.path.read_bytes()
        if saved not in (self._encode(self.text), self._encode(text)):
            raise BadInput(
                f"{self.name} was edited after it was scanned, so no file was changed.",
                next_step="Scan it again, and apply the new fixes.",
            )
        return saved != self._encode(text)

    def save(self, text: str) -> Path | None:
        """Returns the backup of the original, unless git has the original."""
        path = self.path.resolve()
        backup = None if _is_committed(path) else _keep_original(path)
        write_atomic(path, self._encode(text), path.stat().st_mode & 0o777)
        return backup

    def _encode(self, text: str) -> bytes:
        return text.encode(self.encoding or "utf-8")


def read_files(paths: Sequence[str | Path]) -> list[SourceFile]:
    if not paths:
        raise BadInput("There is nothing to scan.", next_step="Name a DAG file or a folder.")
    by_target: dict[Path, Path] = {}
    try:
        for given in paths:
            for path in _files_at(Path(given).expanduser()):
                _refuse_if_large(path)
                by_target.setdefault(path.resolve(), Path(os.path.normpath(path.absolute())))
        base = _base(list(by_target.values()))
        return [_read(path, path.relative_to(base).as_posix()) for path in by_target.values()]
    except OSError as error:
        raise BadInput(
            f"Could not read {error.filename}.",
            evidence=error.strerror or "",
            next_step="Check the path and the file's permissions.",
        ) from error


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise BadInput(
            f"There is no file or folder {str(path)!r}.",
            next_step="Check the spelling. A relative path starts at the current folder.",
        )
    files = [
        file
        for file in (_walk(path) if path.is_dir() else [path])
        if file.suffix in SUFFIXES and file.is_file()
    ]
    if not files:
        raise BadInput(
            f"{str(path)!r} {'holds no' if path.is_dir() else 'is not a'} .py, .sh or .sql file.",
            next_step="Save the DAG's code in a file whose name ends in .py, and scan that.",
        )
    return files


def _walk(top: Path) -> Iterator[Path]:
    def stop(error: OSError) -> None:
        raise error  # a folder left out in silence would pass for clean

    files = folders.walk_files(top, skip_folder=_is_skipped, on_error=stop)
    return (file for file in files if not file.name.startswith("."))


def _is_skipped(folder: Path) -> bool:
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return folder.name.startswith(".") or is_environment


def _refuse_if_large(path: Path) -> None:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise BadInput(
            f"{path.name} is over the limit of 5 MB for one file.",
            evidence=f"It has {size:,} bytes.",
            next_step="Move the data out of the code, or scan the other files by name.",
        )


def _base(paths: list[Path]) -> Path:
    """Names start at the current folder if it holds every file, else at the folder they share."""
    shared = Path(os.path.commonpath([path.parent for path in paths]))
    return Path.cwd() if shared.is_relative_to(Path.cwd()) else shared


def _read(path: Path, name: str) -> SourceFile:
    data = path.read_bytes()
    try:
        # Python 3.14 refuses a NUL here, which is the parser's to report, with its line.
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data.replace(b"\0", b" ")).readline)
        return SourceFile(path, name, data.decode(encoding), encoding)
    except (SyntaxError, UnicodeError, LookupError):
        return SourceFile(path, name, data.decode(errors="replace"), None)


def _is_committed(path: Path) -> bool:
    """Whether git's last commit gives back exactly these bytes."""
    if not any((folder / ".git").exists() for folder in path.parents):
        return False  # on a Mac without developer tools, running git opens a dialog
    command = ["git", "cat-file", "--filters", f"HEAD:./{path.name}"]
    try:
        done = subprocess.run(command, cwd=path.parent, capture_output=True, timeout=GIT_TIMEOUT)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0 and done.stdout == path.read_bytes()


def _keep_original(path: Path) -> Path:
    """Airflow loads only .py files and zip archives, so it passes over the copy."""
    names = (f"{path.name}.orig{number if number > 1 else ''}" for number in itertools.count(1))
    backup = next(path.with_name(n) for n in names if not os.path.lexists(path.with_name(n)))
    with backup.open("xb") as copy:
        shutil.copymode(path, backup)
        copy.write(path.read_bytes())
    return backup
