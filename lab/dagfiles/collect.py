"""Reads what a user adds: a DAG file with whatever it needs beside it, or a folder."""

import ast
import contextlib
import itertools
import os
import stat
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from lab.dagfiles import discovery, git_ignored
from lab.errors import BadInput, not_found

MAX_BYTES = 5_000_000  # of one file
MAX_FILES, MAX_FOLDER_BYTES = 1_000, 100_000_000
CODE = (".py", ".sh", ".bash", ".sql")


@dataclass(frozen=True)
class Copy:
    content: bytes
    mode: int | None = None  # the original's permissions, if there is one
    is_git_ignored: bool = False  # whether the original is


def read(source: Path) -> dict[Path, Copy]:
    """The files to add, by their paths from the folder that is added, or that holds the file."""
    if source.is_dir():
        base, files = source, _under(source)
    elif source.is_file():
        base, files = source.parent, _with_helpers(source)
    else:
        near = [p.name for p in source.parent.glob("*") if p.suffix in discovery.DAG_SUFFIXES]
        raise not_found("file or folder", source.name, near, f"in {source.parent}")
    if sum(file.stat().st_size for file in files) > MAX_FOLDER_BYTES:
        raise _too_much(source, f"{MAX_FOLDER_BYTES // 10**6} MB")
    ignored = git_ignored.among(files)
    return {
        file.relative_to(base): Copy(content_of(file), _mode(file, source), file in ignored)
        for file in files
    }


def content_of(file: Path) -> bytes:
    """A file's bytes. Code loses its BOM and its Windows line ends, on which bash trips."""
    try:
        check_size(file.name, file.stat().st_size)
        content = file.read_bytes()
        if file.suffix in CODE or discovery.may_hold_dag(file, content):
            return file.read_text(encoding="utf-8-sig").encode()
        return content
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise BadInput(
            f"{file.name} is not UTF-8 text, which is all that Airflow reads.",
            evidence=f"Line {line} is in another encoding, such as CP949 or UTF-16.",
            next_step='Save it again with the encoding "UTF-8".',
        ) from None
    except OSError as error:
        raise BadInput(
            f"{file.name} cannot be read: {error.strerror}.", next_step="Check its permissions."
        ) from None


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise BadInput(
            f"{name} is {size / 10**6:.1f} MB; the lab takes files up to {MAX_BYTES // 10**6} MB.",
            next_step="Keep data outside the DAG's files, and let a task read it by its path.",
        )


def _mode(file: Path, source: Path) -> int:
    """No wider than the original, nor than a private folder that it is copied out of."""
    mode = file.stat().st_mode & 0o755
    for folder in file.parents:
        if source.parent in folder.parents:
            for may_enter, rights in ((stat.S_IXGRP, stat.S_IRWXG), (stat.S_IXOTH, stat.S_IRWXO)):
                if not folder.stat().st_mode & may_enter:
                    mode &= ~rights
    return mode


def _under(folder: Path) -> list[Path]:
    files = sorted(itertools.islice(discovery.visible_files(folder), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise _too_much(folder, f"{MAX_FILES:,} files")
    return files


def _with_helpers(file: Path) -> list[Path]:
    files = [file]
    if file.suffix in discovery.YAML_SUFFIXES:
        files += sorted(set(_named_by_yaml(file)) - {file})
    for current in files:  # grows while it is read
        if current.suffix == ".py":
            files += sorted(set(_named_by_python(current, file.parent)) - set(files))
    return files


def _named_by_python(file: Path, base: Path) -> Iterator[Path]:
    """The modules that a file imports from `base`, and the files there that its strings name."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(content_of(file))
    except (SyntaxError, ValueError):
        return  # Airflow reports it, with the line
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, base)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield from _module_files(node.module, base)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from _named_file(node.value, base)


def _named_by_yaml(file: Path) -> Iterator[Path]:
    """The modules beside a file that hold its operators, and the files there that it names."""
    key = None
    with contextlib.suppress(yaml.YAMLError):  # Airflow reports it, with the line
        for event in yaml.parse(content_of(file)):
            if isinstance(event, yaml.ScalarEvent):
                if key == "uses":
                    yield from _module_files(event.value, file.parent)
                yield from _named_file(event.value, file.parent)
                key = event.value


def _module_files(module: str, base: Path) -> Iterator[Path]:
    top = module.partition(".")[0]
    if not top.isidentifier():
        return
    if (base / f"{top}.py").is_file():
        yield base / f"{top}.py"
    # A folder named "airflow" beside a DAG is somebody's Airflow home, not a package.
    elif top != "airflow" and any((base / top).glob("*.py")):
        yield from _under(base / top)


def _named_file(string: str, base: Path) -> Iterator[Path]:
    named = Path(string.strip())
    inside = not named.is_absolute() and ".." not in named.parts
    # os.path, because it takes a string that is too long for a file name as a plain no.
    if inside and named.suffix and os.path.isfile(base / named):  # noqa: PTH113
        yield base / named


def _too_much(source: Path, limit: str) -> BadInput:
    return BadInput(
        f"{source.name} holds more than {limit}, which is too much for a folder of DAGs.",
        next_step="Add the one DAG file, or the folder that holds only the DAGs and their helpers.",
    )
