"""Says which cell to run first, when a cell uses a name that the kernel does not have.

That is what a learner meets after a kernel restart, or on opening a lesson again the next day.
"""

import json
import os
import re
import symtable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from IPython.core.prefilter import AutoMagicChecker, PrefilterChecker

from lab.display.text import clip
from lab.errors import BadInput

HEADING = re.compile(r"^## +(.+)$", re.M)  # a lesson's sections, each of which runs by itself
# `run`, `run["fetch"]` or `run, other`, as opposed to a command such as `run script.py`.
USE_OF_A_VARIABLE = re.compile(r"\s*(\w+[\[(,]|run\s*(#|$))")


class VariablesAreNotMagics(PrefilterChecker):
    """While `run` is not defined, IPython would take `run["fetch"].log()` for its `%run`."""

    priority = AutoMagicChecker.priority.default_value - 1

    def check(self, line_info: Any) -> Any:
        if self.prefilter_manager and USE_OF_A_VARIABLE.match(line_info.line):
            return self.prefilter_manager.get_handler_by_name("normal")
        return None


@dataclass(frozen=True)
class Cell:
    cell_id: str | None
    code: str
    section: str  # the heading above it


def notebook_of(shell: Any) -> Path | None:
    """The kernel's notebook, where JupyterLab or VS Code has named it."""
    if path := shell.user_ns.get("__vsc_ipynb_file__"):
        return Path(path)
    if path := os.environ.get("JPY_SESSION_NAME"):
        return Path(shell.starting_dir, Path(path).name)  # a cell may have left that folder
    return None


def advice(shell: Any, result: Any) -> BadInput | None:
    """What to run first, if the cell ended with a NameError that another cell would prevent."""
    error = result.error_in_exec
    if type(error) is not NameError or not error.name:
        return None
    what = f"`{error.name}` is not defined yet. A kernel loses its variables when it restarts."
    if (cells := _code_cells(notebook_of(shell))) is None:
        step = f"Run the cell above that sets `{error.name}`, and then this cell again."
        return BadInput(what, next_step=step)
    position = _position(cells, result.info)
    setters = [cell for cell in cells[:position] if error.name in _names_set(shell, cell.code)]
    if not setters:
        return None  # a misspelt name, about which Python has said all there is
    # An exercise's cell imports the lab too, but only the first cell starts Airflow.
    setter = setters[0] if error.name == "lab" else setters[-1]
    if setter is cells[0]:
        return BadInput(what, next_step="Run the notebook's first code cell, and then this again.")
    line = _line_that_sets(error.name, setter.code)
    if line.startswith(f"{error.name} = lab.exercise("):
        return BadInput(what, next_step=f"Run `{line}`, and then this cell again.")
    start = f"the heading “{setter.section}”" if setter.section else "the top"
    return BadInput(
        what,
        next_step=f"Run the cells from {start} down to the one with `{clip(line, 80)}`, "
        "and then this cell again.",
    )


def _code_cells(notebook: Path | None) -> list[Cell] | None:
    """As last saved. None if the notebook is not known, or cannot be read."""
    if notebook is None:
        return None
    cells, section = [], ""
    try:
        for cell in json.loads(notebook.read_bytes())["cells"]:
            text = "".join(cell["source"]).replace("\r\n", "\n")
            if cell["cell_type"] == "code":
                cells.append(Cell(cell.get("id"), text, section))
            elif headings := HEADING.findall(text):
                section = headings[-1].replace("`", "").strip()
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return cells


def _position(cells: list[Cell], running: Any) -> int:
    """Of the running cell. One that is not saved yet counts as the last."""
    by_id = [n for n, cell in enumerate(cells) if cell.cell_id and cell.cell_id == running.cell_id]
    by_code = [n for n, cell in enumerate(cells) if cell.code.strip() == running.raw_cell.strip()]
    return [*by_id, *by_code, len(cells)][0]


def _names_set(shell: Any, code: str) -> set[str]:
    """The text of a `%%dag` cell becomes a string here, so its names do not count."""
    try:
        python = shell.input_transformer_manager.transform_cell(code)
        symbols = symtable.symtable(python, "cell", "exec").get_symbols()
    except (SyntaxError, ValueError):
        return set()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


def _line_that_sets(name: str, code: str) -> str:
    lines = [line.strip() for line in code.splitlines()]
    return next((line for line in lines if re.search(rf"(?<![\w.]){name}\b", line)), lines[0])
