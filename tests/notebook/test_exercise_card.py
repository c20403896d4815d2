"""An exercise's buttons, in real JupyterLab on a laptop's screen. Its check needs no Airflow."""

import re
import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect

from lab import course
from lab.course import copies
from lab.course.layout import notebooks_of, workspace_at
from lab.exercises import progress
from lab.notebook import jupyterlab
from tests.notebook.learner import Learner

SPEC = """
title = "Say 42"
lesson = "두 exercises"
order = 1
dag_ids = []
task = "Set `answer` to 42."
hints = ["It is even.", "It is six times seven."]
explanation = "No <b>other</b> number will do."
"""
CHECK = """
import runpy
import time

def check(it):
    it.stage("It is the answer")
    while it.file.with_name("hold").exists():
        time.sleep(0.05)
    it.equal(runpy.run_path(it.file)["answer"], 42, what="the answer", look="Line 1.")
"""
LESSON = "두 exercises.ipynb"
OPEN, CHECK_CELL, RESET = 'first = lab.exercise("first")', 'first").check()', "first.reset()"
PROSE = "A long paragraph, which takes more lines once the lesson has half the width. " * 40


@pytest.fixture
def made(tmp_path):
    workspace = workspace_at(tmp_path / "내 course")
    course.lay_out(workspace.root)
    for name in ("first", "second"):
        folder = notebooks_of(workspace) / "exercises" / name
        folder.mkdir(parents=True)
        files = {"exercise.toml": SPEC, "check.py": CHECK}
        files |= {"starter.py": "answer = 0\n", "solution.py": "answer = 6 * 7\n"}
        for file, text in files.items():
            (folder / file).write_text(text, encoding="utf-8")
    code, text = nbformat.v4.new_code_cell, nbformat.v4.new_markdown_cell
    cells = [code("import lab"), *(text(PROSE) for _ in range(4))]
    cells += [code(f"{OPEN}\nfirst"), code('lab.exercise("first").check()'), text(PROSE)]
    cells += [code('lab.exercise("second")'), code(RESET), code("first.restore()")]
    lesson = nbformat.v4.new_notebook(cells=cells)
    lesson.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(lesson, notebooks_of(workspace) / LESSON)
    copies.update(workspace)
    return workspace


def test_a_learner_opens_edits_checks_and_compares_on_one_screen(made, page):
    learner, file = Learner(page), made.added / "tests/test_first.py"
    with jupyterlab.serving(made, open_browser=False) as server:
        page.goto(server.url)
        learner.switch_to("welcome.md")
        expect(learner.document.get_by_role("link", name="Start with lesson 0")).to_be_in_viewport()
        names = page.locator(".jp-DirListing-itemText")
        expect(names.filter(has_text="13_alerts_at_work.ipynb")).to_be_visible()
        cut = "all => all.filter(it => it.scrollWidth > it.clientWidth).map(it => it.textContent)"
        assert names.evaluate_all(cut) == []

        learner.open_file(f"my-lessons/{LESSON}")
        learner.wait_for_kernel()
        for code in ("import lab", OPEN, CHECK_CELL):
            learner.run(code)
        card, below = learner.cell(OPEN), learner.cell(CHECK_CELL)
        expect(below).to_contain_text("not started")
        editor = learner.open_exercise(card)
        brief = card.get_by_text("Set answer to 42.")
        expect(brief).to_be_in_viewport()

        learner.retype(editor, "answer", "answer = 41")
        file.with_name("hold").touch()
        learner.click(card, "Save and check")
        expect(card.get_by_text("Checking first: It is the answer")).to_be_in_viewport()
        file.with_name("hold").unlink()
        verdict = card.get_by_text("The answer should be 42. It is 41.")
        for part in (brief, verdict, editor):
            expect(part).to_be_in_viewport()
        expect(below).not_to_contain_text("not started")
        expect(card).not_to_contain_text("unchanged")

        learner.click(card, "Hint")
        expect(card.get_by_text("It is even.")).to_be_in_viewport()
        expect(verdict).to_be_visible()
        expect(card).not_to_contain_text("six times")
        learner.click(card, "Save and check")
        expect(card).to_contain_text("is unchanged since the last check")
        learner.click(card, "Hint")
        learner.click(card, "Show the solution")
        expect(card).to_contain_text("answer = 6 * 7")
        record = progress.read(made)["first"]
        assert (record.attempts, record.hints) == (2, 2)

        learner.retype(editor, "answer", "answer = 42")
        learner.click(card, "Save and check")
        card.get_by_text("Compare your answer with the solution").click()
        for words in ("No <b>other</b> number", "answer = 6 * 7", "answer = 42"):
            expect(card.get_by_text(words)).to_be_visible()
        expect(card.locator("pre > span[style*=background]")).to_have_count(2)

        learner.run('lab.exercise("second")')
        learner.open_exercise(learner.cell('lab.exercise("second")'))
        halves = page.locator("#jp-main-dock-panel .lm-DockPanel-tabBar")
        expect(halves).to_have_count(2)
        card.get_by_role("button", name="Close the editor").click()
        expect(halves).to_have_count(1)
        learner.open_exercise(card)

        # The card that `.reset()` returns must not offer to run that cell again.
        assert "Save and check" not in learner.run(RESET)
        expect(editor.locator(".cm-content")).to_have_text("answer = 0")
        learner.run("first.restore()")
        expect(editor.locator(".cm-content")).to_have_text("answer = 42")

        assert "passed" in learner.run(CHECK_CELL)
        file.unlink()
        assert "is missing" in learner.run(OPEN)
        learner.click(card, "Restore the file")
        expect(card.get_by_role("button", name="Open the file")).to_be_visible()
        assert file.read_text() == "answer = 42\n"

        expect(page.locator(".jp-Dialog")).to_have_count(0)
    assert list(made.root.rglob("*.click")) == []


def test_no_button_shows_where_it_could_not_work(made):
    """As under papermill, also when a cell of JupyterLab's has called it."""
    lesson = copies.folder_of(made) / LESSON
    command = [sys.executable, "-m", "papermill", "--cwd", lesson.parent, lesson, lesson]
    notebook = nbformat.read(lesson, as_version=4)
    notebook.cells.pop()  # there is nothing to restore
    nbformat.write(notebook, lesson)
    subprocess.run(command, check=True, capture_output=True)
    shown = lesson.read_text(encoding="utf-8")
    assert "Edit and save <a href" in shown
    assert re.findall("<button|<script", shown) == []
