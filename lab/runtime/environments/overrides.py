"""What the user has chosen with `--airflow` or `--python`. It lies in the project's .lab/."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from lab.errors import BadInput
from lab.runtime.environments.releases import SUPPORTED
from lab.workspace import STATE_NAME, Workspace
from lab.workspace.files import read_record, write_atomic, write_record

NAME, FORMAT = f"{STATE_NAME}/environment.json", 1
PACKAGES = f"{STATE_NAME}/packages.txt"  # the user's own, beside the project's
AUTO = "auto"


@dataclass(frozen=True)
class Override:
    airflow: str = ""
    python: str = ""


def given(airflow: str | None, python: str | Path | None) -> Override | None:
    """None if neither was given."""
    if airflow is not None and python is not None:
        raise BadInput(
            "An Airflow version and a Python were both given.",
            next_step=(
                "Give only one of the two. A Python environment runs the Airflow that is "
                "installed in it."
            ),
        )
    if python is not None:
        return Override(python=_program(str(python)))
    if airflow is not None and not re.fullmatch(rf"\d+(\.\d+){{0,2}}|{AUTO}", str(airflow)):
        raise BadInput(
            f"{airflow!r} is not a version of Airflow.",
            next_step=f"Give one from {SUPPORTED}, such as 3.2 or 3.2.2. Or give `{AUTO}`, to "
            "follow the repository's files.",
        )
    return None if airflow is None else Override(airflow="" if airflow == AUTO else str(airflow))


def read(workspace: Workspace) -> Override:
    if not (file := workspace.root / NAME).exists():
        return Override()
    return read_record(file, FORMAT, lambda stored: Override(**stored), if_damaged="Delete it.")


def write(workspace: Workspace, override: Override) -> None:
    if override == Override():
        (workspace.root / NAME).unlink(missing_ok=True)
    else:
        write_record(workspace.root / NAME, FORMAT, asdict(override))


def copy(source: Workspace, target: Workspace) -> None:
    """So that a scratch copy runs on the same environment."""
    for name in (NAME, PACKAGES):
        if (source.root / name).is_file():
            write_atomic(target.root / name, (source.root / name).read_bytes(), mode=0o600)
        else:
            (target.root / name).unlink(missing_ok=True)


@contextlib.contextmanager
def trying(workspace: Workspace, override: Override | None) -> Iterator[None]:
    """It is remembered only if the block succeeds."""
    if override is None:
        yield
        return
    before = read(workspace)
    write(workspace, override)
    try:
        yield
    except BaseException:
        write(workspace, before)
        raise


def _program(given: str) -> str:
    """Links are not followed: a virtual environment's Python is a link out of it."""
    path = Path(given).expanduser()
    if path.is_dir():
        path /= "bin/python"
    return os.path.abspath(shutil.which(path) or path)  # noqa: PTH100
