"""Decides which Airflow and packages a project runs on, and says why. It installs nothing."""

import contextlib
import re
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from lab.errors import BadInput
from lab.runtime.environments import (
    images,
    installed,
    overrides,
    pyproject_toml,
    releases,
    requirements_txt,
)
from lab.runtime.environments.declared import Declared, Mention, name_of, without_logins
from lab.runtime.environments.installed import Python
from lab.runtime.environments.releases import SUPPORTED
from lab.workspace import Workspace

# The first of these that exists counts. The others are usual with Amazon's managed Airflow.
REQUIREMENTS = ("requirements.txt", "requirements/requirements.txt", "dags/requirements.txt")
BEFORE_3 = [Version(f"2.{minor}.{patch}") for minor in range(12) for patch in range(7)]
OF_3_0 = [Version(f"3.0.{patch}") for patch in range(7)]


@dataclass(frozen=True)
class Choice:
    airflow: str
    reason: str  # completes "Airflow 3.2.2, since ..."
    declared: Declared
    python: Python | None = None  # one that exists; otherwise the lab builds it
    is_named: bool = False  # by the user, so the lab installs nothing into it
    is_course: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether the course's lock holds all that is needed."""
        has_more = self.declared.requirements or self.declared.extras
        return self.airflow == releases.of_course() and not has_more

    def __str__(self) -> str:
        words = f"Airflow {self.airflow}, since {self.reason}."
        if self.declared.sources and not self.is_named:
            words += f" Packages from {', '.join(self.declared.sources)}."
        if skipped := self.declared.skipped:
            words += f" The lab cannot follow `pip install {without_logins(' '.join(skipped))}`."
        return words


def choose(workspace: Workspace) -> Choice:
    override = overrides.read(workspace)
    declared = Declared(workspace.root, files=[workspace.root / overrides.NAME])
    if override.python:
        return _named(workspace, declared, installed.ask(override.python))
    if workspace.project.has_course:
        return _of_course(declared, override.airflow)
    read_repository(declared, tolerate_tag=bool(override.airflow))
    _add_personal(declared)
    own = installed.own()
    if override.airflow:
        wanted = f"=={override.airflow}" + ("" if override.airflow.count(".") == 2 else ".*")
        asked = Mention(SpecifierSet(wanted), f"you asked for {override.airflow} with --airflow")
        airflow, reason = _version(asked, own, is_asked=True)
    elif declared.mentions:
        airflow, reason = _version(min(declared.mentions, key=_vagueness), own, is_asked=False)
    else:
        airflow = own.airflow or releases.of_course()
        reason = "the lab has it, and no file of the repository names a version"
    needs_nothing = airflow == own.airflow and not (declared.requirements or declared.extras)
    return Choice(airflow, reason, declared, own if needs_nothing else None)


def read_repository(declared: Declared, *, tolerate_tag: bool = False) -> None:
    """In the order in which their versions count: a requirement replaces the image's Airflow."""
    for name in REQUIREMENTS:
        requirements_txt.read(declared, name)
        if (declared.root / name).is_file():
            break
    pyproject_toml.read(declared, with_packages=not declared.requirements)
    if python := re.match(r"\s*(3\.\d+)", declared.read(".python-version")):
        declared.python &= f"=={python[1]}.*"
    with contextlib.suppress(*([images.UnknownTag] if tolerate_tag else [])):
        images.read(declared)


def _add_personal(declared: Declared) -> None:
    """A line of the user's own replaces the repository's for the same package."""
    personal = Declared(declared.root, files=declared.files)
    requirements_txt.read(personal, overrides.PACKAGES)
    replaced = set(map(name_of, personal.requirements)) - {""}
    for lines in (declared.requirements, declared.constraints):
        lines[:] = [line for line in lines if name_of(line) not in replaced]
    declared.requirements += personal.requirements
    declared.options += personal.options
    declared.local_files += personal.local_files
    declared.constraints += personal.constraints
    declared.extras |= personal.extras
    declared.sources += personal.sources


def _of_course(declared: Declared, asked: str) -> Choice:
    airflow = releases.of_course()
    if asked and not f"{airflow}.".startswith(f"{asked}."):
        raise _not_the_courses(asked)
    _add_personal(declared)
    own = installed.own()
    python = own if own.has_the_lock and not (declared.requirements or declared.extras) else None
    return Choice(airflow, "the course is written for it", declared, python, is_course=True)


def _named(workspace: Workspace, declared: Declared, python: Python) -> Choice:
    build = "Or run `lab up --airflow auto`, and the lab builds an environment."
    if not (airflow := python.airflow):
        raise BadInput(
            f"{python.program} has no Airflow.",
            next_step=f"Install apache-airflow {SUPPORTED} there. {build}",
        )
    reason = f"{python.program} has it"
    if not releases.is_supported(Version(airflow)):
        raise _unsupported(Mention(SpecifierSet(f"=={airflow}"), f"{python.program} has {airflow}"))
    if python.version not in (pythons := releases.pythons_of(airflow)):
        raise BadInput(
            f"{python.program} is Python {python.version}, and the lab needs {pythons}.",
            next_step=f"Name another environment. {build}",
        )
    if workspace.project.has_course and airflow != releases.of_course():
        raise _not_the_courses(airflow)
    if workspace.state.runtime == "compose":  # whose image gets the same packages
        for line in python.added_packages():
            declared.add(line, python.program)
        _add_personal(declared)
    return Choice(airflow, reason, declared, python, is_named=True)


def _vagueness(mention: Mention) -> int:
    """An exact version counts before a minor version, and that before a range."""
    exact = [part.version for part in mention.versions if part.operator in ("==", "===")]
    if not exact or mention.versions != SpecifierSet(f"=={exact[0]}"):
        return 2
    return int(exact[0].endswith("*"))


def _version(mention: Mention, own: Python, *, is_asked: bool) -> tuple[str, str]:
    if not is_asked and _vagueness(mention) == 2 and own.airflow in _known_in(mention):
        return str(own.airflow), f"{mention.where}, and the lab has it"
    if airflow := releases.newest(mention.versions):
        is_exact = _vagueness(mention) == 0
        return airflow, mention.where + ("" if is_exact else ", and this is the newest that fits")
    if not is_asked and any(mention.versions.filter(OF_3_0)):
        nearest = releases.newest(SpecifierSet("==3.1.*"))
        return str(nearest), f"{mention.where}, and the lab runs nothing before 3.1"
    if not is_asked and _vagueness(mention) == 0:
        exact = Version(next(iter(mention.versions)).version)
        later = [release for release in releases.known() if release > exact]
        if later and releases.is_supported(exact):
            return str(
                later[0]
            ), f"{mention.where}, and this is the next release that the lab knows"
    raise _unsupported(mention)


def _known_in(mention: Mention) -> list[str]:
    return [str(version) for version in mention.versions.filter(releases.known())]


def _unsupported(mention: Mention) -> BadInput:
    if any(mention.versions.filter(BEFORE_3)):
        return BadInput(
            f"This is for Airflow 2: {mention.where}. The lab runs Airflow {SUPPORTED}.",
            next_step="Run `lab scan dags` to see what Airflow 3 needs changed. To try the DAGs on "
            "it anyway, run `lab up --airflow 3.1`.",
        )
    return BadInput(
        f"The lab cannot run that Airflow: {mention.where}.",
        evidence=f"It runs: {', '.join(map(str, releases.known()))}",
        next_step="Name one of those, as in `lab up --airflow 3.2`.",
    )


def _not_the_courses(airflow: str) -> BadInput:
    return BadInput(
        f"The course is written for Airflow {releases.of_course()}, and does not run on {airflow}.",
        next_step="Another Airflow is for a team's repository: `lab up --project DIR`.",
    )
