"""Until 0.3.0 every project ran on the lab's own Python, and its user installed packages there."""

from importlib import metadata

from packaging.version import Version

from lab.display.status import notice
from lab.errors import BadInput
from lab.runtime.database.base import FIRST_AIRFLOW
from lab.runtime.environments import imported, installed, overrides, releases
from lab.runtime.environments.choice import Choice, choose
from lab.runtime.environments.declared import name_of
from lab.workspace import Workspace
from lab.workspace.files import write_atomic


def keep(workspace: Workspace) -> None:
    """Have the environment that is chosen from now on hold those packages, and read the history."""
    if not workspace.history.exists() or overrides.read(workspace) != overrides.Override():
        return
    own = installed.own()
    try:
        choice = choose(workspace)
        obstacle = _obstacle(choice)
    except BadInput as error:
        obstacle = error.what
    if obstacle and not workspace.project.has_course:
        overrides.write(workspace, overrides.Override(python=own.program))
        notice(
            f"{obstacle} It stays on the lab's own Python, with its history and your packages. To "
            "use the version in its files, run `lab reset` and `lab up --airflow auto`.",
            always=True,
        )
    elif not obstacle and not choice.python and workspace.state.runtime == "embedded":
        listed = set(map(name_of, choice.declared.requirements)) - {""}
        wanted = own.added_packages()
        wanted += [] if choice.is_course else _used_of_the_labs(workspace)
        _list(workspace, [line for line in wanted if name_of(line) not in listed])


def _used_of_the_labs(workspace: Workspace) -> list[str]:
    """Packages such as beautifulsoup4, which came with JupyterLab, so nobody had to add them."""
    modules = {name.partition(".")[0] for name in imported.names(workspace.root)}
    owners = metadata.packages_distributions()
    used = {name_of(package) for module in modules for package in owners.get(module, ())}
    return sorted(used & releases.names_in("lab", "dev") - releases.names_in("image"))


def _obstacle(choice: Choice) -> str:
    if Version(choice.airflow) >= Version(FIRST_AIRFLOW):
        return ""
    return (
        f"This repository asks for Airflow {choice.airflow}, which cannot read its history from "
        f"Airflow {FIRST_AIRFLOW}."
    )


def _list(workspace: Workspace, packages: list[str]) -> None:
    file = workspace.root / overrides.PACKAGES
    before = file.read_bytes().splitlines() if file.exists() else []
    if new := [line for line in packages if line.encode() not in before]:
        write_atomic(file, b"\n".join([*before, *map(str.encode, new), b""]), mode=0o600)
        notice(
            "Airflow now has an environment of its own. The packages that you installed beside "
            f"the lab are listed in {overrides.PACKAGES}, so it gets them too.",
            always=True,
        )
