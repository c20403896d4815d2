"""Airflow's traceback for a DAG file, cut down to the learner's line, the cause and the cure."""

import re
from dataclasses import replace

from lab.dagfiles.parse_errors import NOT_STORED
from lab.dagfiles.sources import read_files
from lab.diagnosis import catalogue, scanner
from lab.diagnosis.catalogue.packages import requirements_of
from lab.diagnosis.topics import Topic
from lab.display.text import clip
from lab.errors import BadInput, DagImportError
from lab.rest.logs import NOT_THE_AUTHORS
from lab.workspace import Workspace
from lab.workspace.redact import redactor

MAX_EXCEPTION_LENGTH = 1000
# Scan rules that say no more than the traceback and the catalogue do.
REPEATS_THE_ERROR = {"syntax-error", "dag-definition", "variable-at-import"}
UNCLOSED_IMPORT = re.compile(r"from \S+ import \([^)]*")
FRAME = re.compile(
    r'^  File "(?P<file>.+)", line (?P<line>\d+)(?:, in (?P<function>.+))?(?:\n    (?P<code>.+))?',
    re.M,
)


def import_error(workspace: Workspace, name: str, stack_trace: str) -> DagImportError:
    """`name` is the file's path from dags/."""
    return error_of(workspace, workspace.shown(workspace.dag_file(name)), stack_trace)


def error_of(workspace: Workspace, file: str, stack_trace: str) -> DagImportError:
    """For a DAG file or a plugin, by its path from the project's root."""
    trace = redactor(workspace)(stack_trace).rstrip()
    ours = _own_frames(trace)
    scan = _scan(workspace, {file, *(frame["file"] for frame in ours)})
    # With no traceback, only the scan can give the line.
    repeats = set() if trace.startswith(NOT_STORED) else REPEATS_THE_ERROR
    if scan is not None and all(finding.rule in repeats for finding in scan.findings):
        scan = None
    evidence = [f"{f['file']}, line {f['line']}: {(f['code'] or '').strip()}" for f in ours[-1:]]
    next_step = "Repair the file, then run the cell again."
    if workspace.project.is_repository:  # its files are no notebook's cells
        next_step = "Repair the file, then try again."
    exception = _exception(trace)
    if timeout := re.search(r"DagBag import timeout .* after ([\d.]+)s", exception, re.S):
        evidence.append(f"Importing it took over {float(timeout[1]):g} s.")
        next_step = "Move slow or endless code into a task: all other code runs at every parse."
    else:
        evidence.append(clip(exception, MAX_EXCEPTION_LENGTH))
        runtime, requirements = workspace.state.runtime, requirements_of(workspace)
        error = error_in(trace)
        if ours and UNCLOSED_IMPORT.fullmatch(error.code):
            error = replace(error, code=_whole_import(workspace, ours[-1]) or error.code)
        cause = catalogue.cause_of(error, runtime=runtime, requirements=requirements)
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


def _whole_import(workspace: Workspace, frame: re.Match[str]) -> str:
    """A traceback quotes only the first line of an import whose names are in brackets."""
    try:
        text = workspace.path_of(frame["file"]).read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""
    return "\n".join(text.split("\n")[int(frame["line"]) - 1 :]).partition(")")[0]


def _own_frames(trace: str) -> list[re.Match[str]]:
    return [frame for frame in FRAME.finditer(trace) if not NOT_THE_AUTHORS.search(frame["file"])]


def _exception(trace: str) -> str:
    frames = list(FRAME.finditer(trace))
    after = trace[frames[-1].end() :] if frames else trace
    return re.sub(r"\A(?:\n {4}.*)*\n", "", after)  # the ^^^ under the last frame


def _scan(workspace: Workspace, files: set[str]) -> scanner.Report | None:
    """Python stops at the first error; the scan names all that old code will hit after it."""
    try:
        sources = read_files([workspace.path_of(file) for file in sorted(files)])
        # The import has failed, whatever a comment excuses.
        return scanner.scan(*sources, lessons=workspace.project.lessons, obey_noqa=False)
    except BadInput:  # gone, huge or not text: Airflow's own error stands alone
        return None
