"""Cells that begin with `!`, in a real kernel."""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient


def test_they_find_this_environments_programs_though_it_is_not_activated(tmp_path):
    sources = ["import lab", "!command -v pytest; command -v lab"]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
    client = NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}})
    client.execute(env=os.environ | {"PATH": "/usr/bin:/bin"})

    found = "".join(output.text for output in notebook.cells[1].outputs).splitlines()
    assert found == [str(Path(sys.executable).with_name(name)) for name in ("pytest", "lab")]
