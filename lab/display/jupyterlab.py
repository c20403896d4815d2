"""What an output can ask of JupyterLab with no extension: buttons, and a reload of an editor.

A button runs JupyterLab's own commands. None of them passes a value to the kernel, so a button
that asks something of the kernel creates an empty file that is named for the request, and then
runs its own cell again.
"""

import functools
import json
import os
import secrets
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab.display.status import in_notebook
from lab.display.view import View, render

IN_ORDER = "apputils:run-all-enabled"  # awaits each command, and gives all the same arguments

_shown: dict[str, Any] = {}  # the display handle of the last output in each place


@dataclass(frozen=True)
class Button:
    label: str
    arguments: str  # of IN_ORDER, as JSON

    command = IN_ORDER


@functools.cache
def server_root() -> Path | None:
    """The folder that JupyterLab serves, or None if this is not a kernel of JupyterLab's.

    papermill and nbval start their own kernels, also when a cell of JupyterLab's has called them.
    """
    if not in_notebook() or "__vsc_ipynb_file__" in _shell().user_ns:
        return None
    from jupyter_core.paths import jupyter_runtime_dir

    server = Path(jupyter_runtime_dir(), f"jpserver-{os.environ.get('JPY_PARENT_PID')}.json")
    return Path(json.loads(server.read_bytes())["root_dir"]).resolve() if server.exists() else None


def can_open(file: Path) -> bool:
    root = server_root()
    return root is not None and file.is_relative_to(root)


def cell_code() -> str:
    """Of the cell that is running."""
    return str(_shell().get_parent()["content"]["code"])


def open_beside(label: str, file: Path) -> Button:
    """`merge-right` splits the window the first time, and adds a tab to that half after that."""
    commands = ["filebrowser:hide-main", "docmanager:open"]
    return _button(label, commands, path=_address(file), options={"mode": "merge-right"})


def ask(label: str, file: Path, request: str, *, save: bool = False) -> Button:
    """A button that runs its cell again, where `take_request(file)` then returns `request`."""
    commands = ["docmanager:new-untitled", "notebook:run-cell"]
    if save:
        commands.insert(0, "docmanager:save-all")
    folder = _address(file.parent)
    return _button(label, commands, path=folder, type="file", ext=f".{file.stem}.{request}.click")


def take_request(file: Path) -> str | None:
    """What the last click asked for, if there was one. Earlier clicks reached no kernel."""
    clicks = file.parent.glob(f"*.{file.stem}.*.click")
    request = None
    for click in sorted(clicks, key=lambda click: click.stat().st_mtime):
        request = click.suffixes[-2].removeprefix(".")
        click.unlink()
    return request


def show(view: View, *, place: str = "") -> None:
    """Display a view. With `place`, remove what was last shown there, in whichever cell."""
    from IPython.display import display

    formatters = _shell().display_formatter.formatters
    bundle = {kind: formatters[kind](view) for kind in ("text/plain", "text/html")}
    if earlier := _shown.pop(place, None):
        earlier.update({"text/html": ""}, raw=True)
    handle = display(bundle, raw=True, display_id=True)
    if place:
        _shown[place] = handle


def reload_editor(file: Path) -> None:
    """JupyterLab does not watch files, so an open editor would keep the old text, and save it."""
    if can_open(file):
        _run_script("reload_editor", name=file.name)


def offer_to_close_editors() -> None:
    from IPython.display import display

    display({"text/html": render("close_editors")}, raw=True)


def scroll_to_here() -> None:
    _run_script("scroll_to_here")


def _run_script(template: str, **values: object) -> None:
    """Once: JupyterLab runs a trusted output's script again whenever it draws that output."""
    from IPython.display import display

    html = render(template, key=f"airflow-lab-{secrets.token_hex(8)}", **values)
    display({"text/html": html}, raw=True)


def _button(label: str, commands: list[str], **arguments: object) -> Button:
    return Button(label, json.dumps({"commands": commands, "args": arguments}))


def _address(file: Path) -> str:
    return file.relative_to(server_root() or "").as_posix()


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython()
