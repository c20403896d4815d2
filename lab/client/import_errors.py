"""Every file that Airflow cannot import."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lab.dagfiles import parsing
from lab.diagnosis.explain.wording import MAX_NAMES, listed
from lab.diagnosis.import_errors import error_of, import_error
from lab.diagnosis.scanner import Effect, Report
from lab.display import ListView, View
from lab.display.text import count
from lab.errors import DagImportError
from lab.rest.api import Api


@dataclass(frozen=True, repr=False)
class ImportFailure(View):
    file: str  # from the project's root: "dags/etl.py"
    error: DagImportError  # with the line, the cause and the next step

    def __str__(self) -> str:
        return str(self.error)

    @property
    def _cause(self) -> tuple[str, str]:
        """What files that fail for the same reason have in common: not the line, and its code."""
        known = re.search(r"^Cause: .*", self.error.evidence, re.M)
        exception = re.sub(r"\A.+, line \d+: .*\n", "", self.error.evidence)
        return known[0] if known else exception, self.error.next_step


@dataclass(frozen=True, repr=False)
class ImportErrors(ListView[ImportFailure]):
    entries: tuple[ImportFailure, ...]
    url: str  # of the page in Airflow's UI

    template = "import_errors"
    command = "airflow dags list-import-errors"

    @property
    def _items(self) -> tuple[ImportFailure, ...]:
        return self.entries

    @property
    def summary(self) -> str:
        if not self.entries:
            return "No import errors."
        return f"{count(len(self.entries), 'file')} cannot be imported."

    def __str__(self) -> str:
        return "\n\n".join([self.summary, *map(str, self.entries)])


def find(api: Api) -> ImportErrors:
    """The errors of the DAG files as they are now, then those of the plugins."""
    workspace = api.workspace
    of_dags = [
        ImportFailure(workspace.shown(parse.file), import_error(workspace, parse.name, parse.error))
        for parse in parsing.read_all(api)
        if parse.error
    ]
    return ImportErrors((*of_dags, *of_plugins(api)), api.ui("/dags"))


def of_plugins(api: Api) -> list[ImportFailure]:
    shorten, failures = api.workspace.shortener(), []
    for source, trace in sorted(api.request("GET", "/lab/plugin-errors").items()):
        error = error_of(api.workspace, file := shorten(source), trace)
        if "`lab up`" not in error.next_step:
            error.next_step += " Airflow loads plugins as it starts: run `lab down` and `lab up`."
        failures.append(ImportFailure(file, error))
    return failures


def by_cause(failures: Iterable[ImportFailure]) -> Iterator[str]:
    """A few lines for each cause, the most frequent first, with one file as the example."""
    groups: dict[tuple[str, str], list[ImportFailure]] = {}
    for failure in failures:
        groups.setdefault(failure._cause, []).append(failure)
    for first, *others in sorted(groups.values(), key=len, reverse=True):
        error = first.error
        evidence = [error.evidence, *_start_of_scan(error.scan, first.file)]
        if others:
            names = listed(other.file for other in others)
            evidence.append(f"The same cause stops {count(len(others), 'more file')}: {names}")
        if len(others) > MAX_NAMES:
            evidence.append("`lab dags --json` lists them all.")
        yield str(
            DagImportError(error.what, evidence="\n".join(evidence), next_step=error.next_step)
        )


def _start_of_scan(scan: object, file: str) -> Iterator[str]:
    """Python stops at a file's first error, so that is the finding to show."""
    if not isinstance(scan, Report):
        return
    fatal = [finding for finding in scan.findings if finding.effect is Effect.FAILS_TO_IMPORT]
    shown = fatal[:1]
    yield from map(str, shown)
    if len(scan.findings) > len(shown):
        yield f"`lab scan {shlex.quote(file)}` shows what else to change."
