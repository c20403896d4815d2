"""Builds the Python environment that was chosen, once."""

import importlib.util
import os
import sys
from importlib import metadata
from pathlib import Path

from packaging.specifiers import SpecifierSet

from lab.display.status import notice
from lab.errors import BadInput
from lab.runtime.environments import cache, installed, releases, uv
from lab.runtime.environments.choice import Choice
from lab.runtime.environments.declared import name_of
from lab.runtime.environments.installed import Python
from lab.workspace import bundled
from lab.workspace.content_digest import digest
from lab.workspace.files import write_atomic

# What the lab's servers import beyond Airflow's own dependencies, and its plugin for pytest.
LINKED = ("lab", "lazy_loader", "pytest_airflow_lab")


def provide(choice: Choice) -> Python:
    if choice.python:
        return choice.python
    folder = place(choice)
    if cache.is_ready(folder) and not program(choice).exists():  # its base Python was removed
        (folder / cache.READY).unlink()
    cache.provide(folder, lambda: _install(choice, folder))
    if choice.is_course and not Path(sys.prefix).is_relative_to(folder):
        _link_lab(folder)
    return installed.ask(str(program(choice)))


def program(choice: Choice) -> Path:
    """Where the chosen Python is, or will be."""
    return Path(choice.python.program) if choice.python else place(choice) / "venv/bin/python"


def place(choice: Choice) -> Path:
    # The course's has the lab linked in, so that JupyterLab and pytest can run on it too.
    of_course = [digest(releases.lock("lab")), str(bundled.PACKAGE)] if choice.is_course else None
    inputs = [needs(choice), str(choice.declared.python), of_course]
    return cache.place(f"airflow-{choice.airflow}", inputs)


def needs(choice: Choice) -> list[object]:
    """All that decides which packages are installed."""
    declared = choice.declared
    return [
        choice.airflow,
        releases.packages_of(choice.airflow),
        sorted(declared.extras),
        *(declared.options, declared.requirements, declared.constraints, declared.preferences),
        [(str(file), digest(file)) for file in declared.local_files],
    ]


def links() -> Path:
    """A folder for the import path, which gives another Python the lab and nothing else of ours."""
    specs = filter(None, map(importlib.util.find_spec, LINKED))
    origins = [Path(str(spec.origin)).resolve() for spec in specs]
    targets = [file.parent if file.stem == "__init__" else file for file in origins]
    own = metadata.distribution("airflow-lab")
    targets += Path(str(own.locate_file(""))).resolve().glob("airflow_lab-*.dist-info")
    targets = list(map(Path.resolve, targets))
    folder = cache.place("lab", list(map(str, targets)))

    def link() -> None:
        for target in targets:
            (folder / target.name).symlink_to(target)

    cache.provide(folder, link)
    return folder


def _install(choice: Choice, folder: Path) -> None:
    notice(f"{choice}\nInstalling it. This happens only once.", always=True)
    python = str(program(choice))
    command = ["venv", "--quiet", "--no-project", f"--python={_base_python(choice)}"]
    uv.run("Making an environment", [*command, str(folder / "venv")], choice, folder)
    if choice.is_course and choice.is_plain:
        packages = ["--require-hashes", str(releases.lock("lab"))]
    else:
        # The course's other packages keep their locked versions too, unless an added one objects.
        more = _own_dependencies() if choice.is_course else []
        target = [f"--python={python}"]
        packages = [str(uv.resolve(choice, folder, target, more))]
    # Bytecode is compiled now, because Airflow's processes are told not to write any.
    command = ["pip", "sync", "--compile-bytecode", f"--python={python}", *packages]
    uv.run(f"Installing Airflow {choice.airflow} and its packages", command, choice, folder)


def _link_lab(folder: Path) -> None:
    """At each use, since an upgrade of the lab renames its metadata."""
    [site] = folder.glob("venv/lib/python*/site-packages")
    file, content = site / "lab.pth", os.fsencode(links())
    if not file.exists() or file.read_bytes() != content:  # a new file would restart Airflow
        write_atomic(file, content)


def _own_dependencies() -> list[str]:
    return [line for line in metadata.requires("airflow-lab") or () if name_of(line)]


def _base_python(choice: Choice) -> str:
    """The one that the project names, if this machine has it. The lab downloads none."""
    possible = releases.pythons_of(choice.airflow)
    if python := _python_in(possible & choice.declared.python):
        return python
    if python := _python_in(possible):
        notice(
            f"The repository asks for Python {choice.declared.python}, and the lab found none that "
            f"it can use. It takes Python {installed.ask(python).version}.",
            always=True,
        )
        return python
    raise BadInput(
        f"Airflow {choice.airflow} needs Python {possible}, and this machine has none.",
        next_step="Install one, as with `uv python install 3.12`, then try again.",
    )


def _python_in(versions: SpecifierSet) -> str | None:
    return sys.executable if installed.own().version in versions else uv.find_python(str(versions))
