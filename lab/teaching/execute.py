"""The three ways to run a lesson: to save its outputs, under nbval, and under papermill."""

import copy
import json
import os
import re
import stat
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import nbformat
import papermill  # type: ignore[import-untyped]
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from lab import masking
from lab.course.layout import notebooks_of
from lab.display.kernel import PICTURES
from lab.errors import BadInput
from lab.notebook.kernels import OwnKernel
from lab.teaching import executed, lessons, sanitize
from lab.teaching.lessons import LessonFailed, Notebook
from lab.workspace import Workspace, adjustments
from lab.workspace.files import write_atomic

CELL_TIMEOUT = 240
KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
QUIET = "--IPKernelApp.log_level=ERROR"  # or each kernel warns that loopback is not encrypted
PARAMETERS = "tests/course/parameters"
REPAIR = "Fix that cell. For an error on purpose, use `with lab.expect_error():`."
# A saved link would lead to this run's port, which on the reader's machine is dead.
LINK_TO_UI = re.compile(
    r'(?:&nbsp;)?<a href="http://127\.0\.0\.1[^>]*>Open [^<]*(?:Airflow|Slack inbox)[^<]*</a>'
)
LOCAL_LINK = re.compile(
    r'<a [^>]*href="(?:http://127\.0\.0\.1|\.\./dags/mine/)[^>]*>(.*?)</a>', re.S
)
MACHINE_LINES = re.compile(r"<details><summary[^>]*><span[^>]*>With Airflow.*?</details>", re.S)


@dataclass(frozen=True)
class Variation:
    """Other values for a lesson's `parameters` cell, and words that must then be shown."""

    parameters: dict[str, Any] = field(default_factory=dict)
    expect: list[str] = field(default_factory=list)


class ThisPython(AsyncKernelManager):
    """Whatever kernel the user has registered as "python3", it may lack the lab."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, kernel_spec_manager=OwnKernel())

    async def shutdown_kernel(self, now: bool = False, restart: bool = False) -> None:  # type: ignore[override]
        # Asked to end in the middle of a cell, ipykernel closes its sockets and prints a traceback.
        interrupted = isinstance(sys.exception(), KeyboardInterrupt)
        await super().shutdown_kernel(now=now or interrupted, restart=restart)


def refresh(lesson: Path, workspace: Workspace) -> None:
    """Run a lesson in the workspace, and save its outputs. If it fails, the file stays as it is."""
    adjustments.clear(workspace.logs)  # a lesson must not lean on the stubs of the one before
    notebook, before = lessons.read(lesson), lesson.read_bytes()
    client = NotebookClient(
        notebook,
        kernel_name=KERNEL["name"],
        kernel_manager_class=ThisPython,
        extra_arguments=[QUIET],
        timeout=CELL_TIMEOUT,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": notebooks_of(workspace)}},
    )
    # `client.execute()` would take over Ctrl-C and `kill`, after which the lab must stop Airflow.
    with client.setup_kernel():
        for position, cell in enumerate(notebook.cells):
            try:
                client.execute_cell(cell, position, client.code_cells_executed + 1)
            except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
                index = sum(earlier.cell_type == "code" for earlier in notebook.cells[:position])
                detail = _error_of(cell) or str(error)
                raise lessons.failure(lesson, index, "failed", detail, REPAIR) from None
        client.set_widgets_metadata()
    notebook.metadata.update(kernelspec=KERNEL, language_info={"name": "python"})
    for cell in lessons.code_cells(notebook):
        # Progress lines and notices have no plain text, and belong to one run only.
        kept = [each for each in cell.outputs if "text/plain" in each.get("data", ["text/plain"])]
        cell.outputs = [_portable(output, workspace) for output in kept]
    if lesson.read_bytes() != before:
        raise LessonFailed(
            f"{lesson.name} was edited while it ran, so its outputs were not saved.",
            next_step="Run `lab refresh` again.",
        )
    mode = stat.S_IMODE(lesson.stat().st_mode)
    write_atomic(lesson.resolve(), f"{nbformat.writes(notebook)}\n".encode(), mode)


def run_nbval(lesson: Path, workspace: Workspace) -> None:
    """Run a lesson in the workspace, and compare each cell's output with the saved one."""
    adjustments.clear(workspace.logs)
    notebooks = notebooks_of(workspace)
    write_atomic(notebooks / lesson.name, f"{nbformat.writes(lessons.read(lesson))}\n".encode())
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.xml")
        # A team's own pytest settings and plugins are for its own tests.
        command = [sys.executable, "-P", "-m", "pytest", "-c", os.devnull, "-x", "-vv"]
        command += ["--disable-plugin-autoload", "-p", "no:cacheprovider", "--color=no"]
        command += ["--rootdir=.", "--confcutdir=.", f"--junitxml={results}"]
        command += ["-p", "nbval.plugin", "-p", sanitize.__name__, "--nbval", "--nbval-current-env"]
        command += [f"--nbval-cell-timeout={CELL_TIMEOUT}", f"./{lesson.name}"]
        env = os.environ | {"PYTEST_ADDOPTS": ""}
        done = subprocess.run(command, cwd=notebooks, env=env, capture_output=True, text=True)
        if done.returncode == 0:
            return
        said = ElementTree.parse(results).findtext(".//failure", "") if results.exists() else ""
    if not (found := re.search(r"^Cell (\d+): ([^\n]*).*?\nTraceback:(.*)", said, re.M | re.S)):
        raise LessonFailed(
            f"nbval could not run {lesson.name}.",
            evidence="\n".join((done.stdout + done.stderr).splitlines()[-30:]),
            next_step=(
                "Check that it has a code cell, and that notebooks/conftest.py has no errors."
            ),
        )
    index, detail = int(found[1]), found[3]
    if found[2] != "Cell outputs differ":
        raise lessons.failure(lesson, index, "failed", f"{found[2]}\n{detail}", REPAIR)
    advice = f"If the new output is right, save it: `lab refresh {lesson.stem}`."
    raise lessons.failure(
        lesson, index, "gives output that differs from the saved output", detail, advice
    )


def run_papermill(
    lesson: Path, workspace: Workspace, variation: Variation, out: Path | None = None
) -> Notebook:
    """Run a lesson in the workspace with other parameters, and give the executed copy.

    That is also saved in the folder `out`, as far as it got.
    """
    adjustments.clear(workspace.logs)
    saved = lessons.read(lesson)
    declared = "\n".join(
        c.source for c in saved.cells if "parameters" in c.metadata.get("tags", [])
    )
    # papermill itself only warns of a name that the lesson does not have.
    assigned = re.findall(r"^(\w+)\s*[:=]", declared, re.M)
    if unknown := [name for name in variation.parameters if name not in assigned]:
        raise LessonFailed(
            f"{lesson.name} sets no {', '.join(unknown)} in a cell with the tag `parameters`.",
            next_step=f"Add that to the cell, or correct {PARAMETERS}/{lesson.stem}.json.",
        )
    started: list[Notebook] = []
    running: list[Notebook] = []  # papermill works on a copy, which an error does not return
    notebook = lessons.read(lesson)
    notebook.metadata.update(kernelspec=KERNEL)
    try:
        result = papermill.execute_notebook(
            notebook,
            None,
            parameters=variation.parameters,
            cwd=notebooks_of(workspace),
            kernel_manager_class=ThisPython,
            extra_arguments=[QUIET],
            execution_timeout=CELL_TIMEOUT,
            progress_bar=False,
            coalesce_streams=True,
            on_notebook_start=lambda notebook: running.append(notebook),
            on_cell_start=lambda cell, cell_index: started.append(cell),
        )
    except (papermill.PapermillExecutionError, CellTimeoutError, DeadKernelError) as error:
        own = [c for c in started if "injected-parameters" not in c.metadata.get("tags", [])]
        index = sum(cell.cell_type == "code" for cell in own) - 1
        what = "failed under papermill" + (" with other parameters" if variation.parameters else "")
        advice = (
            "A lesson must also pass when it has run before: `.reset()` a DAG with fixed dates."
        )
        detail = _error_of(started[-1]) or str(error)
        raise lessons.failure(lesson, index, what, detail, advice) from None
    finally:
        if out and running:
            executed.save(_fit_to_share(running[0], lesson, workspace), out / lesson.name)
    if missing := [words for words in variation.expect if words not in plain_outputs(result)]:
        raise LessonFailed(
            f"With other parameters, {lesson.name} does not show what is expected.",
            evidence="\n".join(f"Not shown: {words!r}" for words in missing),
            next_step=f"Correct the lesson, or {PARAMETERS}/{lesson.stem}.json.",
        )
    return result


def variation_of(lesson: Path) -> Variation:
    """From the lesson's file in tests/course/parameters/, if it has one."""
    name = f"{PARAMETERS}/{lesson.stem}.json"
    if not (file := lesson.parents[1] / name).exists():
        return Variation()
    try:
        found = Variation(**json.loads(file.read_bytes()))
        if not isinstance(found.parameters, dict) or not isinstance(found.expect, list):
            raise TypeError("`parameters` must be an object, and `expect` a list.")
    except (ValueError, TypeError) as error:
        raise BadInput(
            f"{name} cannot be read.",
            evidence=str(error),
            next_step='Give it this form: {"parameters": {"DAY": "2022-10-04"}, "expect": ["158"]}',
        ) from None
    return Variation(found.parameters, [str(words) for words in found.expect])


def plain_outputs(notebook: Notebook) -> str:
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "\n".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in outputs)


def _error_of(cell: Notebook) -> str:
    return "\n".join(line for output in cell.outputs for line in output.get("traceback", []))


def _fit_to_share(notebook: Notebook, lesson: Path, workspace: Workspace) -> Notebook:
    """A copy of papermill's notebook, with no secret in its code, outputs or metadata."""
    notebook, hide = copy.deepcopy(notebook), workspace.masker()
    notebook.metadata.papermill.input_path = lesson.name  # else it is the whole saved lesson
    notebook.metadata = masking.mask_all(notebook.metadata, hide)
    for cell in notebook.cells:
        cell.source = hide(cell.source)
    for cell in lessons.code_cells(notebook):
        cell.outputs = [_portable(output, workspace) for output in cell.outputs]
    return notebook


def _portable(output: Notebook, workspace: Workspace) -> Notebook:
    """An output without this run's links, ports, paths and secrets."""
    output = nbformat.from_dict(masking.mask_all(output, workspace.masker(), PICTURES))

    def clean(text: str) -> str:
        for pattern, replacement in sanitize.local_patterns(workspace.root).items():
            text = re.sub(pattern, replacement, text)
        return text

    if "text" in output:
        output.text = clean(output.text)
    if "traceback" in output:
        output.evalue, output.traceback = clean(output.evalue), [*map(clean, output.traceback)]
    data = output.get("data", {})
    if "text/html" in data:
        html = MACHINE_LINES.sub("", LINK_TO_UI.sub("", data["text/html"]))
        data["text/html"] = LOCAL_LINK.sub(r"<u>\1</u>", html)
    for kind in data:
        if kind.startswith("text/"):
            data[kind] = clean(data[kind])
    return output
