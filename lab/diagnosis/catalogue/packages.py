"""Which package has a missing module, and how to install it where Airflow runs."""

import importlib.metadata
import importlib.util
import re
import shlex
import sys

from lab.diagnosis.catalogue.removed import provider_package

REMOTE = "remote"  # in place of a runtime, for an Airflow that the lab did not start
FOR_THE_IMAGE = ".lab/packages.txt"

# Listed, not guessed: a module's name may belong to a stranger's package, or be the author's own.
SAME_NAME = "boto3 duckdb matplotlib numpy openpyxl pandas polars pyarrow pymongo pymysql scipy"
PACKAGES = {name: name for name in SAME_NAME.split()} | {
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "PIL": "pillow",
    "psycopg2": "psycopg2-binary",
    "sklearn": "scikit-learn",
}


def package_of(module: str) -> str:
    """Empty if it is not known."""
    if module.startswith("airflow.providers."):
        return provider_package(module)
    return PACKAGES.get(module, "")


def how_to_install(package: str, runtime: str) -> str:
    if runtime == REMOTE:
        return f"Add {package} to the requirements of that Airflow, and deploy it again."
    if runtime == "compose":
        line = f"RUN pip install {_airflow()} {package}"
        return f"Add `{line}` to the Dockerfile, then run `lab down` and `lab up`."
    return f"Run `{_pip(package)}`, then `lab down` and `lab up`."


def missing_in_repository(module: str, runtime: str, listed: tuple[str, ...]) -> tuple[str, str]:
    """The cause and the cure. `listed` are the lines of its requirements.txt."""
    package = package_of(module)
    wanted = [line for line in listed if _may_bring(line, package, module)]
    if runtime == "compose":
        lines = shlex.join(wanted or [package or "PACKAGE"])
        one = f"printf '%s\\n' {lines} >> {FOR_THE_IMAGE}"
        every = f"cat requirements.txt >> {FOR_THE_IMAGE}"
    else:
        one, every = _pip(shlex.join(wanted or [package or "PACKAGE"])), _pip("-r requirements.txt")
    restart = "in the project's folder, then `lab down` and `lab up`."
    if wanted:
        return (
            f"requirements.txt lists {', '.join(wanted)}, which Airflow's Python does not have",
            f"Run `{one}` {restart} For all that the file lists, run `{every}`.",
        )
    if package:
        unlisted = ", and requirements.txt does not list it" if listed else ""
        return f"{package} is not installed where Airflow runs{unlisted}", f"Run `{one}` {restart}"
    source = (
        "a package in requirements.txt" if listed else "a package, put its name for PACKAGE and"
    )
    return (
        f"Airflow's Python has no module `{module}`",
        "If it is your own, import it by its path from the project's root, dags/ or plugins/. "
        f"If it comes from {source}{',' * bool(listed)} run `{every if listed else one}` {restart}",
    )


def _may_bring(requirement: str, package: str, module: str) -> bool:
    """The team chose these, so a like name is enough: astronomer-cosmos for `cosmos`."""
    name = _dashed(re.split(r"[^\w.-]", requirement, maxsplit=1)[0])
    if name == _dashed(package):
        return True
    top = _dashed(module.partition(".")[0])
    is_alike = name == f"py{top}" or f"-{top}-" in f"-{name}-"
    is_installed = any(importlib.metadata.distributions(name=name)) if is_alike else False
    return is_alike and not is_installed and not name.startswith("apache-airflow")


def _dashed(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _pip(wanted: str) -> str:
    python = shlex.quote(sys.executable)
    if importlib.util.find_spec("pip"):
        return f"{python} -m pip install {_airflow()} {wanted}"
    return f"uv pip install --python {python} {_airflow()} {wanted}"  # uv's environments lack pip


def _airflow() -> str:
    """Naming Airflow's version keeps the installer from changing it to suit a package."""
    return f"apache-airflow=={importlib.metadata.version('apache-airflow')}"
