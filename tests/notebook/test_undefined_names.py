"""What a cell says after a kernel restart, in a real kernel."""

import os

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

LESSON = [
    new_code_cell("import lab\n\nday = '2022-10-02'"),
    new_markdown_cell("## 첫 `run`"),
    new_code_cell("run = af.trigger('first')"),
    new_code_cell('run["fetch"].log()'),
    new_markdown_cell("Some words.\n\n## A second run\n\n### Details"),
    new_code_cell("%%dag second.py\nrun = only_in_the_file = 1"),
    new_code_cell("!echo\nrun = af.trigger('second')"),
    new_code_cell("run"),
    new_code_cell('takings = lab.exercise("takings")\ntakings'),
    new_markdown_cell("## A third run"),
    new_code_cell("run = history = af.trigger('third')"),
]
TRIED = [
    'run["fetch"].log()',
    "run",
    "history[0]",
    "takings.hint()",
    "day",
    "only_in_the_file",
    "dya",
    "pwd",
    "run script.py",
    "import os; del os.environ['JPY_SESSION_NAME']",
    'run["unsaved"]',
]


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """The kind of error and the plain text of each cell that was tried."""
    folder = tmp_path_factory.mktemp("lessons")
    nbformat.write(new_notebook(cells=LESSON), folder / "내 lesson.ipynb")
    (folder / "script.py").write_text("print('The script ran')")
    tried = new_notebook(cells=[*map(new_code_cell, ["import lab", *TRIED])])
    client = NotebookClient(tried, timeout=120, allow_errors=True)
    client.execute(cwd=folder, env=os.environ | {"JPY_SESSION_NAME": "my-lessons/내 lesson.ipynb"})
    return {
        cell.source: "\n".join(
            output.get("ename") or output.get("text") or output.data["text/plain"]
            for output in cell.outputs
        )
        for cell in tried.cells
    }


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('run["fetch"].log()', "“첫 run” down to the one with `run = af.trigger('first')`"),
        ("run", "“A second run” down to the one with `run = af.trigger('second')`"),
        ("history[0]", "“A third run”"),
        ("takings.hint()", 'Run `takings = lab.exercise("takings")`'),
        ("day", "first code cell"),
        ('run["unsaved"]', "Run the cell above that sets `run`"),
    ],
)
def test_a_cell_says_what_to_run_first(shown, code, words):
    assert shown[code].startswith("NameError\n")
    assert words in shown[code]


@pytest.mark.parametrize("code", ["dya", "only_in_the_file"])
def test_a_name_that_no_cell_sets_gets_only_pythons_error(shown, code):
    assert shown[code] == "NameError"


def test_ipythons_commands_still_work_without_their_percent_sign(shown):
    assert "lessons" in shown["pwd"]
    assert shown["run script.py"] == "The script ran\n"
