"""Reads a file in pip's format, with the files that it includes."""

import os
import re

from packaging.specifiers import SpecifierSet

from lab.errors import BadInput
from lab.runtime.environments.declared import Declared, Mention, parsed
from lab.workspace import text_files

INCLUDE = re.compile(r"(?:(?P<constraint>-c|--constraint)|-r|--requirement)[ =]*(?P<file>.+)")
AIRFLOWS_CONSTRAINTS = re.compile(r"/apache/airflow/.*?constraints-(?:(\d+\.\d+\.\d+)/)?")
# The usual way to keep the version that the image has.
IMAGES_VERSION = re.compile(r"==\s*\$\{?AIRFLOW_VERSION\}?")
IS_FOR_THE_INSTALLER = re.compile(r"-|.*(/|\$\{)|\.(\[.*\])?$")  # an option, a path or a URL


def read(declared: Declared, name: str, *, is_constraint: bool = False) -> None:
    """`name` is from the project's root."""
    if declared.root / name in declared.files:  # two files may include each other
        return
    for number, line in _lines(declared.read(name)):
        if include := INCLUDE.fullmatch(line):
            _include(declared, name, include, is_constraint=is_constraint)
        elif parsed(line := IMAGES_VERSION.sub("", line)) or IS_FOR_THE_INSTALLER.match(line):
            declared.add(line, name, is_constraint=is_constraint)
        else:
            raise text_files.malformed(
                f"{name}, line {number}",
                "It is not a valid requirement, such as `pandas`, `pandas==2.3.1` or `pandas>=2`.",
            )


def _lines(text: str) -> list[tuple[int, str]]:
    """Without comments and hashes. A line that ends in a backslash goes on in the next."""
    lines = []
    for match in re.finditer(r"^(?:[^#\n]*\\\n)*.*", text, re.M):
        line = re.sub(
            r"(^|\s)#.*|\s--hash[= ]\S+|^--require-hashes", "", match[0].replace("\\\n", " ")
        ).strip()
        if line:
            lines.append((text.count("\n", 0, match.start()) + 1, line))
    return lines


def _include(declared: Declared, name: str, include: re.Match[str], *, is_constraint: bool) -> None:
    target = include["file"].strip("\"'")
    if airflows := AIRFLOWS_CONSTRAINTS.search(target):
        # It is on GitHub, which a closed network lacks. The lab has its own list for each release.
        if version := airflows[1]:
            where = f"{name} has the constraints of Airflow {version}"
            declared.mentions.append(Mention(SpecifierSet(f"=={version}"), where))
    elif "://" in target:
        declared.add(include[0], name)
    else:
        other = os.path.normpath(os.path.join(os.path.dirname(name), target))  # noqa: PTH118, PTH120
        if target.startswith("/") and not (declared.root / other).is_file():
            other = declared.locate(target) or other  # such as /usr/local/airflow/dags/...
        if not (declared.root / other).is_file():
            raise BadInput(
                f"{name} includes {target}, and there is no such file.",
                next_step="Correct that line, then try again.",
            )
        read(declared, other, is_constraint=is_constraint or bool(include["constraint"]))
