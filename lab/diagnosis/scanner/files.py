"""Which files a scan covers, and their text exactly as saved."""

import io
import os
import re
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lab.errors import BadInput

MAX_BYTES = 5 * 1024 * 1024
SUFFIXES = (".py", ".sh", ".sql")


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # short, for display
    text: str  # with its own line ends and no BOM
    encoding: str | None  # "utf-8-sig" puts a BOM back; None if the bytes could not be read

    @property
    def is_python(self) -> bool:
        return self.path.suffix == ".py"


def split_lines(text: str) -> list[str]:
    """Lines with their ends, as Python counts them: `str.splitlines` also splits at a form feed."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def read_files(paths: Sequence[str | Path]) -> list[File]:
    if not paths:
        raise BadInput("There is nothing to scan.", next_step="Name a DAG file or a folder.")
    found: dict[Path, Path] = {}
    try:
        for given in paths:
            for path in _files_at(Path(given).expanduser()):
                _refuse_if_large(path)
                found.setdefault(path.resolve(), Path(os.path.normpath(path.absolute())))
        base = _base(list(found.values()))
        return [_read(path, path.relative_to(base).as_posix()) for path in found.values()]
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

    seen = set()
    for folder, folders, names in os.walk(top, onerror=stop, followlinks=True):  # as Airflow does
        if (real := Path(folder).resolve()) in seen:  # a link may lead in a circle
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _is_skipped(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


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


def _read(path: Path, name: str) -> File:
    data = path.read_bytes()
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return File(path, name, data.decode(encoding), encoding)
    except (SyntaxError, UnicodeError, LookupError):
        return File(path, name, data.decode(errors="replace"), None)
