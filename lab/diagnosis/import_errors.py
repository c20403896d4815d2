"""Airflow's traceback for a DAG file, cut down to the learner's line, the cause and the fix."""

import re
from collections.abc import Mapping
from dataclasses import replace

from lab.api.log_entries import NOT_THE_AUTHORS
from lab.api.parse_errors import NOT_STORED
from lab.diagnosis import catalogue, scanner
from lab.diagnosis.catalogue.packages import INSTALL, REMOTE
from lab.diagnosis.topics import Topic
from lab.display.text import clip
from lab.errors import DagImportError

MAX_EXCEPTION_LENGTH = 1000
# Scan rules that say no more than the traceback and the catalogue do.
REPEATS_THE_ERROR = {"syntax-error", "dag-definition", "variable-at-import"}
UNCLOSED_IMPORT = re.compile(r"from \S+ import \([^)]*")
FRAME = re.compile(
    r'^  File "(?P<file>.+)", line (?P<line>\d+)(?:, in (?P<function>.+))?(?:\n    (?P<code>.+))?',
    re.M,
)


def own_files(trace: str) -> set[str]:
    """The project's files that a traceback with short paths goes through."""
    return {frame["file"] for frame in _own_frames(trace)}


def explain(
    file: str,
    trace: str,
    *,
    runtime: str,
    is_course: bool = True,
    install: str = INSTALL,
    sources: Mapping[str, str] | None = None,
    scan: scanner.Report | None = None,
) -> DagImportError:
    """For a DAG file or a plugin, by its path from the project's root.

    `trace` has short paths and no secrets. `sources` and `scan` are of the files that it names.
    """
    ours = _own_frames(trace)
    # With no traceback, only the scan can give the line.
    repeats = set() if trace.startswith(NOT_STORED) else REPEATS_THE_ERROR
    if scan is not None and all(finding.rule in repeats for finding in scan.findings):
        scan = None
    evidence = [f"{f['file']}, line {f['line']}: {(f['code'] or '').strip()}" for f in ours[-1:]]
    next_step = "Fix the file, then run the cell again."
    if runtime == REMOTE:
        next_step = "Fix the file, and deploy it again."
    elif not is_course:  # a repository's files are no notebook's cells
        next_step = "Fix the file, then try again."
    exception = _exception(trace)
    if timeout := re.search(r"DagBag import timeout .* after ([\d.]+)s", exception, re.S):
        evidence.append(f"Importing it took over {float(timeout[1]):g} s.")
        next_step = "Move slow or endless code into a task: top-level code runs at every parse."
    else:
        evidence.append(clip(exception, MAX_EXCEPTION_LENGTH))
        error = error_in(trace)
        if ours and UNCLOSED_IMPORT.fullmatch(error.code):
            source, line = (sources or {}).get(ours[-1]["file"], ""), int(ours[-1]["line"])
            error = replace(error, code=_whole_import(source, line) or error.code)
        cause = catalogue.cause_of(error, runtime=runtime, install=install)
        # For old code, the scan has the very line to write.
        if cause and not (scan and cause.topic is Topic.OLD_IMPORTS):
            evidence.append(f"Cause: {cause.because}.")
            next_step = cause.fix
    return DagImportError(
        f"Airflow could not import {file}.",
        evidence="\n".join(evidence),
        next_step=next_step,
        scan=scan,
    )


def error_in(trace: str) -> catalogue.Error:
    """The last exception of a traceback with short paths, and the frames of its whole chain."""
    frames, ours = list(FRAME.finditer(trace)), _own_frames(trace)
    kind, _, message = _exception(trace).partition(":")
    return catalogue.Error(
        type=kind.rpartition(".")[2].strip(),
        message=message.strip(),
        functions=tuple(frame["function"] or "" for frame in frames)
        + ("persist_parsing_result",) * trace.startswith(NOT_STORED),
        code=(ours[-1]["code"] or "") if ours else "",
        in_own_code=bool(ours) and ours[-1].start() == frames[-1].start(),
        files=tuple(frame["file"] for frame in frames),
    )


def _whole_import(source: str, line: int) -> str:
    """A traceback quotes only the first line of an import whose names are in brackets."""
    return "\n".join(source.split("\n")[line - 1 :]).partition(")")[0]


def _own_frames(trace: str) -> list[re.Match[str]]:
    return [frame for frame in FRAME.finditer(trace) if not NOT_THE_AUTHORS.search(frame["file"])]


def _exception(trace: str) -> str:
    frames = list(FRAME.finditer(trace))
    after = trace[frames[-1].end() :] if frames else trace
    return re.sub(r"\A(?:\n {4}.*)*\n", "", after)  # the ^^^ under the last frame
