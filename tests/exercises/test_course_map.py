"""The course map, from stored progress alone."""

import hashlib
import json
import shutil

import lab
from lab import course
from lab.course.layout import notebooks_of, project_at
from lab.exercises import load_course_map, overview, progress


def pass_(workspace, exercise, when):
    code = exercise.spec.code("solution")
    exercise.path.parent.mkdir(parents=True, exist_ok=True)
    exercise.path.write_bytes(code)
    digest = hashlib.sha256(code).hexdigest()
    progress.update(workspace, exercise.name, verdict="passed", digest=digest, worked_at=when)


def of_lesson(workspace, number):
    return [one for one in overview(workspace) if one.spec.lesson.startswith(number)]


def test_a_newcomer_sees_every_lesson_and_starts_at_the_first(own_workspace, command):
    shown = lab.progress(own_workspace.root)
    lessons = sorted(file.stem for file in (course.home() / "notebooks").glob("*.ipynb"))
    assert [lesson.name for lesson in shown.lessons] == lessons
    assert (shown.passed, shown.next_lesson) == (0, "00_first_dag")
    assert all(f'href="{name}.ipynb"' in shown._repr_html_() for name in lessons)
    assert "  2. Passing values between tasks (02_xcom.ipynb)" in str(shown)
    assert command(own_workspace.root, "check").stdout == f"{shown}\n"
    assert not own_workspace.added.exists()


def test_next_follows_the_learner_and_comes_back_for_what_they_skipped(own_workspace):
    first, *rest = of_lesson(own_workspace, "03")
    pass_(own_workspace, first, 1)
    assert load_course_map(own_workspace).next_step("03_schedules") == (
        f"Continue with this lesson. Its next exercise is `{rest[0].name}`.",
        "",
    )
    for exercise in rest:
        pass_(own_workspace, exercise, 2)
    assert load_course_map(own_workspace).next_step("03_schedules")[1] == "04_backfill.ipynb"
    of_lesson(own_workspace, "01")[0].hint()
    assert load_course_map(own_workspace).next_lesson == "01_slack_alerts"
    skipped, *others = overview(own_workspace)
    for number, exercise in enumerate(others):
        pass_(own_workspace, exercise, number)
    assert load_course_map(own_workspace).next_exercise.name == skipped.name
    assert "exercises left" in load_course_map(own_workspace).next_step("15_project")[0]
    pass_(own_workspace, skipped, 0)
    done = load_course_map(own_workspace)
    assert (done.next_lesson, done.passed) == (None, len(others) + 1)
    assert "every exercise is passed" in str(done)


def test_progress_without_times_goes_on_from_the_furthest_lesson(own_workspace):
    for exercise in of_lesson(own_workspace, "00") + of_lesson(own_workspace, "03"):
        pass_(own_workspace, exercise, 0)
    assert load_course_map(own_workspace).next_lesson == "04_backfill"


def test_a_repository_lists_only_its_own_lessons_and_their_titles_stay_text(tmp_path):
    (tmp_path / "dags").mkdir()
    repository = project_at(tmp_path)
    notebooks = notebooks_of(repository)
    folder = shutil.copytree(
        course.home() / "notebooks/exercises/takings", notebooks / "exercises" / "ours"
    )
    spec = folder / "exercise.toml"
    spec.write_text(spec.read_text().replace("00_first_dag", "우리 dags"))
    cell = {"cell_type": "markdown", "source": ["# Our <b>DAGs</b>\r\n", "More"]}
    (notebooks / "우리 dags.ipynb").write_text("\ufeff" + json.dumps({"cells": [cell]}))
    (notebooks / "02_torn.ipynb").write_text('{"cells": [')
    (notebooks / "Untitled.ipynb").write_text("{}")
    shown = load_course_map(repository)
    assert [lesson.title for lesson in shown.lessons] == ["02_torn", "Our <b>DAGs</b>"]
    assert [one.name for one in shown.exercises] == ["ours"]
    assert "<b>DAGs" not in shown._repr_html_()
