"""Which lesson JupyterLab opens on."""

import os
import re
import time

import pytest

from lab import course
from lab.course import copies
from lab.course.layout import workspace_at
from lab.exercises import load_course_map, overview, progress
from lab.notebook import first_page
from tests.environments import run_in_editor


@pytest.fixture
def made(tmp_path):
    workspace = workspace_at(tmp_path)
    course.lay_out(workspace.root)
    copies.update(workspace)
    return workspace


def opened(workspace):
    return first_page.address(workspace).removeprefix("/lab/tree/my-lessons/")


def pass_exercises(workspace, of=""):
    for exercise in overview(workspace):
        if exercise.spec.lesson.startswith(of):
            exercise.path.parent.mkdir(parents=True, exist_ok=True)
            exercise.path.write_bytes(exercise.spec.code("solution"))
            changes = {"verdict": "passed", "digest": exercise._digest(), "worked_at": time.time()}
            progress.update(workspace, exercise.name, **changes)


def run_and_save(workspace, lesson, seconds_from_now):
    run_in_editor(file := copies.folder_of(workspace) / lesson)
    os.utime(file, (time.time() + seconds_from_now,) * 2)


def test_it_follows_the_learner_through_the_course(made):
    assert opened(made) == "welcome.md"
    run_and_save(made, "00_first_dag.ipynb", -10)
    assert opened(made) == "00_first_dag.ipynb"
    assert first_page.greeting(made) == []
    pass_exercises(made, "00")
    assert first_page.greeting(made)[0].startswith("Exercises: 2 of ")
    run_and_save(made, "00_first_dag.ipynb", 10)
    assert opened(made) == "01_slack_alerts.ipynb"
    run_and_save(made, "04_backfill.ipynb", 20)  # skipping ahead, with no exercise tried yet
    assert opened(made) == "04_backfill.ipynb"
    pass_exercises(made)
    assert opened(made) == max(copies.folder_of(made).glob("*.ipynb")).name


def test_a_check_counts_for_more_than_an_earlier_look_at_another_lesson(made):
    run_and_save(made, "04_backfill.ipynb", -10)
    pass_exercises(made, "00")
    assert opened(made) == "01_slack_alerts.ipynb"


def test_damaged_progress_does_not_keep_jupyterlab_shut(made):
    (made.private / "progress.json").write_text("{")
    assert "progress.json is damaged" in first_page.greeting(made)[0]
    assert opened(made) == "00_first_dag.ipynb"


def test_the_welcome_page_has_the_whole_map_and_its_links_work(made):
    page = first_page.welcome(made)
    text = page.read_text(encoding="utf-8")
    expected = []
    for part, lessons in load_course_map(made).parts:
        expected += [part, *(f"[{lesson.title}]({lesson.link})" for lesson in lessons)]
    assert re.findall(r"^\| (Part .*?|\[.*?) \|", text, re.M) == expected
    targets = re.findall(r"\]\(([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).is_file()] == []
