"""A learning path's lessons, each on its own Airflow."""

import json
import os
import re
import shutil
import signal
import subprocess

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

from lab import course, runtime
from lab.course import companion, copies, learning_path
from lab.course.layout import companion_of, project_at
from lab.teaching import execute, scaffold
from tests.environments import commit, git, run
from tests.notebook.learner import Learner, sees

FIRST, OURS = "00_first_dag.ipynb", "20_ours.ipynb"


@pytest.fixture
def team(cold_start, tmp_path):
    root = shutil.copytree(course.home() / "tests/samples/team_repo", tmp_path / "우리 repo")
    made = project_at(root)
    scaffold.new_lesson(made, OURS)
    scaffold.new_exercise(made, "ours")
    (root / learning_path.FILE).write_text(f"{FIRST}\n{OURS}\n02_xcom\n")
    commit(root)
    yield made
    for each in companion.both(made):
        runtime.runtime_of(each).destroy()


def running(team):
    return [runtime.status(each).healthy for each in (team, companion_of(team))]


def test_the_terminal_and_papermill_find_the_right_airflow(team, tmp_path):
    assert f"my-lessons/. Open {FIRST}." in run("lab", "up", cwd=team.root)
    assert running(team) == [True, False]

    mine = companion_of(team).added / "takings.py"
    shutil.copy(course.home() / "notebooks/exercises/takings/solution.py", mine)
    assert "20_ours" in run("lab", "check", cwd=team.root)
    assert "passed" in run("lab", "check", "takings", cwd=team.root)
    assert running(team) == [True, True]

    lesson = nbformat.read(copies.folder_of(team) / FIRST, as_version=4)
    first, dag, *_ = (cell for cell in lesson.cells if cell.cell_type == "code")
    added = ["!airflow dags list -o plain", "!lab status", 'lab.exercise("add_a_task")']
    lesson.cells = [first, dag, *map(new_code_cell, added)]
    nbformat.write(lesson, tmp_path / "short.ipynb")
    run("papermill", tmp_path / "short.ipynb", tmp_path / "done.ipynb", cwd=team.root)
    done = nbformat.read(tmp_path / "done.ipynb", as_version=4)
    shown = execute.plain_outputs(done)
    assert re.search(r"^shop_first_report +\S", shown, re.M)
    assert companion_of(team).state.url in shown
    assert "regional_sales" not in shown
    [link] = re.findall(r'href="([^"]+)', done.cells[-1].outputs[-1].data["text/html"])
    assert (copies.folder_of(team) / link).samefile(mine.with_name("add_a_task.py"))

    ours = json.loads(run("lab", "dags", "--json", cwd=team.root))
    assert "regional_sales" in str(ours)
    assert "shop" not in str(ours)
    assert json.loads(run("lab", "status", "--json", cwd=team.root))["course"]["healthy"]
    run("lab", "reset", "--yes", cwd=team.root)
    assert not companion_of(team).history.exists()
    assert running(team) == [False, False]
    assert "1 of " in run("lab", "check", cwd=team.root)
    assert git(team.root, "status", "--porcelain") == ""


@pytest.mark.release
def test_a_new_colleague_goes_from_the_courses_lesson_to_the_teams(team, page, tmp_path):
    def airflow_opens_from(code, dag_id):
        tab = learner.follow(learner.cell(code).locator("a[href*='/runs/']").first)
        sees(tab, "Task Instances")
        assert f"/dags/{dag_id}/runs/" in tab.url
        tab.close()

    learner = Learner(page)
    options = {"stdout": subprocess.PIPE, "text": True, "process_group": 0}
    with subprocess.Popen(["lab", "notebook"], cwd=team.root, **options) as process:
        try:
            page.goto(next(x.split()[1] for x in process.stdout if x.startswith("Lessons:")))
            learner.switch_to(FIRST)
            learner.wait_for_kernel()
            learner.run("lab.start()")
            page.screenshot(path=tmp_path / "1-start.png")
            for code in ("%%dag shop_first_report.py", 'conf={"day": day}'):
                learner.run(code)
            airflow_opens_from('conf={"day": day}', "shop_first_report")

            card = 'lab.exercise("takings")'
            learner.run(card)
            page.screenshot(path=tmp_path / "2-exercise.png")
            editor = learner.open_exercise(learner.cell(card))
            right = 'return sum(order["amount"] for order in orders)'
            learner.retype(editor, "return sum(", right)
            learner.click(learner.cell(card), "Save and check")
            expect(learner.cell(card)).to_contain_text("takings passed")
            learner.document.locator("a[href*='docs/helpers.md']").first.click()
            learner.switch_to("helpers.md")
            learner.switch_to(FIRST)

            learner.document.get_by_role("link", name="Ours").last.click()
            learner.switch_to(OURS)
            learner.wait_for_kernel()
            learner.run_all()
            airflow_opens_from("af.trigger(", "lesson_20_ours")
            learner.retype(learner.cell("Counted"), "Counted", "lab.progress()")
            assert "takings: passed" in learner.run("lab.progress()")
            expect(learner.cell("lab.progress()")).to_contain_text("ours: not started")
            learner.cell("lab.progress()").locator(".jp-OutputArea").scroll_into_view_if_needed()
            page.screenshot(path=tmp_path / "3-map.png")
            assert running(team) == [True, True]
            page.goto("about:blank")
        finally:
            os.killpg(process.pid, signal.SIGINT)
            said = process.stdout.read()
    assert "Stopped." in said
    assert running(team) == [False, False]
    assert [file.name for file in team.added.glob("*.py")] == ["lesson_20_ours.py"]
    assert git(team.root, "status", "--porcelain") == ""
