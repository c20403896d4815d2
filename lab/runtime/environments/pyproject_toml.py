"""Reads the dependencies in pyproject.toml, with the lock of uv or Poetry beside it."""

import contextlib
import re
import tomllib
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from lab.errors import BadInput
from lab.runtime.environments.declared import Declared, Mention, name_of, parsed
from lab.runtime.environments.releases import AIRFLOW
from lab.workspace import text_files

NAME = "pyproject.toml"
LOCKS = ("uv.lock", "poetry.lock")
LOCKED = re.compile(r'^\[\[package\]\]\nname = "([\w.-]+)"\nversion = "([\w.!+]+)"', re.M)
MAX_LOCK_BYTES = 50_000_000


def read(declared: Declared, *, with_packages: bool) -> None:
    """Without `with_packages`, only the versions of Airflow and Python count."""
    try:
        _read(declared, tomllib.loads(declared.read(NAME)), with_packages=with_packages)
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        raise text_files.malformed(NAME, str(error)) from None
    for lock in LOCKS:
        declared.files.append(declared.root / lock)
        text = text_files.read(declared.root / lock, lock, limit=MAX_LOCK_BYTES)
        for name, version in LOCKED.findall(text):
            if name == AIRFLOW:
                where = f"{lock} has {name} {version}"
                declared.mentions.append(Mention(SpecifierSet(f"=={version}"), where))
            elif with_packages:
                declared.preferences.append(f"{name}=={version}")


def _read(declared: Declared, content: dict[str, Any], *, with_packages: bool) -> None:
    project, tools = content.get("project", {}), content.get("tool", {})
    with contextlib.suppress(InvalidSpecifier):  # Poetry also takes a bare version
        declared.python &= project.get("requires-python", "")
    poetry = tools.get("poetry", {})
    of_poetry = {
        name: entry
        for name, entry in poetry.get("dependencies", {}).items()
        if name != "python" and not (isinstance(entry, dict) and entry.get("optional"))
    }
    lines = project.get("dependencies") or [_from_poetry(*entry) for entry in of_poetry.items()]
    # Where the image brings Airflow, a team lists it only for development.
    groups = {**content.get("dependency-groups", {}), **project.get("optional-dependencies", {})}
    optional = [line for group in groups.values() for line in group if isinstance(line, str)]
    for group in poetry.get("group", {}).values():
        optional += [_from_poetry(*entry) for entry in group.get("dependencies", {}).items()]
    for line in (*lines, *optional):
        if name_of(line) == AIRFLOW:
            declared.add(line, NAME)
    if not with_packages:
        return
    uv = tools.get("uv", {})
    sources = {name_of(name): source for name, source in uv.get("sources", {}).items()}
    sources |= {name_of(k): v for k, v in of_poetry.items() if _has_own_source(v)}
    indexes = {entry.get("name"): entry.get("url") for entry in uv.get("index", [])}
    for entry in poetry.get("source", []):
        if url := entry.get("url"):
            declared.add(f"--extra-index-url {url}", NAME)
    for line in lines:
        if not parsed(line):
            raise ValueError(
                "One of its dependencies is not a valid requirement, such as `pandas>=2`."
            )
        if (name := name_of(line)) != AIRFLOW:
            for own in _from_source(line, sources[name], indexes) if name in sources else [line]:
                declared.add(own, NAME)


def _from_poetry(name: str, entry: Any) -> str:
    """Poetry's `^2.1` means `>=2.1,<3`, its `~2.1` means `>=2.1,<2.2`, and `2.1` is exact."""
    details = entry if isinstance(entry, dict) else {"version": entry}
    version = details.get("version", "*")
    extras = ",".join(details.get("extras", []))
    # Of several alternatives, the last is the newest.
    version = version.rpartition("|")[2].strip() if isinstance(version, str) else ""
    if version in ("", "*"):
        version = ""
    elif short := re.fullmatch(r"([\^~])(\d+(?:\.\d+)*)", version):
        numbers = short[2].split(".")
        first_nonzero = next((n for n, number in enumerate(numbers) if int(number)), 0)
        kept = first_nonzero + 1 if short[1] == "^" else 2
        version = f">={short[2]},=={'.'.join(numbers[:kept])}.*"
    elif version[0].isdigit():
        version = f"=={version}"
    markers = [details["markers"]] if "markers" in details else []
    markers += [f"sys_platform == '{details['platform']}'"] if "platform" in details else []
    line = f"{name}[{extras}]{version}" if extras else f"{name}{version}"
    return f"{line}; {' and '.join(f'({marker})' for marker in markers)}" if markers else line


def _has_own_source(entry: Any) -> bool:
    return isinstance(entry, dict) and bool({"git", "path", "url"} & entry.keys())


def _from_source(line: str, source: Any, indexes: dict[str, str]) -> list[str]:
    """A private package must never be looked for under its bare name in the public index."""
    name = re.split(r"[^\w.\[\],-]", line, maxsplit=1)[0]
    match source:
        case {"git": url}:
            revision = source.get("rev") or source.get("tag") or source.get("branch")
            url += f"@{revision}" if revision else ""
            url += f"#subdirectory={source['subdirectory']}" if "subdirectory" in source else ""
            return [f"{name} @ git+{url.removeprefix('git+')}"]
        case {"url": url}:
            return [f"{name} @ {url}"]
        case {"path": path}:
            return [path if "/" in path else f"./{path}"]
        case {"index": index} if index in indexes:
            return [f"--extra-index-url {indexes[index]}", line]
    raise BadInput(
        f"The lab cannot follow the source that {NAME} gives for {name}.",
        next_step="Build the environment with `uv sync`, then run `lab up --python .venv`.",
    )
