"""Which files in the DAG folder Airflow looks at, judged before it has read them."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from lab.workspace import folders, ignore_files, text_files

CLAIM = re.compile(rb"""(?:\bdag_id\s*=|\b(?:DAG|dag)\()\s*["']([^"'\n]+)["']|^def (\w+)\(""", re.M)
YAML_CLAIM = re.compile(rb"""^dag_id\s*:\s*["']?([^\s"']+)""", re.M)
YAML_DAG_SCHEMA = re.compile(
    rb"""\$schema["']?\s*:\s*["']?https://airflow\.apache\.org/schemas/dag/"""
)
YAML_SUFFIXES = (".yaml", ".yml")
DAG_SUFFIXES = (".py", *YAML_SUFFIXES)


def is_hidden(relative: PurePath) -> bool:
    """Whether a file, or a folder above it, has a name that starts with a dot.

    That is where editors keep their copies: JupyterLab's `.ipynb_checkpoints/`, VS Code's
    `.history/`, a desktop's `.Trash-1000/`, and the `._name.py` that macOS puts in archives.
    """
    return any(part.startswith(".") for part in relative.parts)


def may_hold_dag(file: PurePath, content: bytes) -> bool:
    """Airflow's own test of whether a file is worth reading."""
    if file.suffix in YAML_SUFFIXES:
        return bool(YAML_DAG_SCHEMA.search(content))
    return file.suffix == ".py" and may_hold_python_dag(content)


def may_hold_python_dag(content: bytes) -> bool:
    content = content.lower()
    return b"airflow" in content and (b"dag" in content or b"asset" in content)


def visible_files(folder: Path, *, follow_links: bool = False) -> Iterator[Path]:
    """The files in a folder, at any depth, less hidden ones, caches and virtual environments.

    It raises for a `.airflowignore` that is not UTF-8, so that none is copied to where Airflow
    would die of it.
    """

    def is_skipped(subfolder: Path) -> bool:
        return folders.is_hidden_or_cache(subfolder) or folders.is_virtual_environment(subfolder)

    for file in folders.walk_files(folder, skip_folder=is_skipped, follow_links=follow_links):
        if file.name == ignore_files.NAME:
            text_files.read(file, str(file))
        elif file.name.startswith("."):
            continue
        if file.is_file():
            yield file


def dag_files(folder: Path) -> dict[Path, bytes]:
    """The files that may define a DAG, with their content. An archive's content is left empty."""
    contents = {}
    for file in sorted(visible_files(folder, follow_links=True)):  # as Airflow searches
        with contextlib.suppress(OSError):  # deleted this moment, or not ours to read
            if file.suffix == ".zip":
                contents[file] = b""
            elif file.suffix in DAG_SUFFIXES and may_hold_dag(file, content := file.read_bytes()):
                contents[file] = content
    return contents


def claimed_ids(content: bytes) -> set[str]:
    """The DAG ids that a file seems to define, as a string or as the name of a function."""
    names = [b"".join(groups) for groups in CLAIM.findall(content)]
    if YAML_DAG_SCHEMA.search(content):
        names += YAML_CLAIM.findall(content)
    return {name.decode(errors="replace") for name in names}
