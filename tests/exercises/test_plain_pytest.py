"""An answer that is a file of tests runs under plain pytest, by the command in its brief."""

import os
import re
import shlex
import subprocess
import sys

import pytest

import lab
from lab import course
from lab.course import copies
from lab.course.layout import workspace_at
from lab.exercises import catalog

NAMES = [spec.name for spec in catalog.load_all(workspace_at(course.home())) if not spec.dag_ids]
# Each run of pytest sets up an Airflow of its own, with no servers, which takes seconds.
pytestmark = pytest.mark.usefixtures("cold_start")


@pytest.fixture
def root(tmp_path):
    course.lay_out(folder := tmp_path / "my course")
    copies.update(workspace_at(folder))
    return folder


def solved(name, root):
    exercise = lab.exercise(name, root)
    exercise.path.write_bytes(exercise.spec.code("solution"))
    return exercise


def run(command, cwd):
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    words = [sys.executable, "-P", "-m", *shlex.split(command)]
    return subprocess.run(words, cwd=cwd, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("name", NAMES)
def test_the_command_in_the_brief_runs_the_solution(root, name):
    exercise = solved(name, root)
    [command] = re.findall(r"`!(pytest [^`]+)`", exercise.spec.task)
    done = run(command, root / copies.FOLDER)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("PASSED") == exercise.path.read_text().count("def test_")


@pytest.mark.parametrize(
    ("folder", "path"),
    [(".", "dags/mine/tests/test_dag_rules.py"), (copies.FOLDER, "my-dags/tests")],
)
def test_it_tests_the_learners_copy_of_the_repository_also_after_a_move(root, folder, path):
    solved("dag_rules", root)
    root = root.rename(root.with_name("moved"))
    (root / copies.FOLDER / "samples/shop_repo/dags/broken.py").write_text("import airflow, dagg")
    done = run(f"pytest {path}", root / folder)
    assert re.findall(r"^FAILED \S+::(\w+)", done.stdout, re.M) == ["test_every_file_imports"]
    assert done.stdout.count("PASSED") == 2


def test_an_answer_from_an_earlier_release_gets_the_settings_and_stays_as_it_is(root):
    exercise = solved("dag_rules", root)
    (settings := exercise.path.with_name("pytest.ini")).unlink()
    lab.exercise("dag_rules", root)
    assert "my-lessons/samples/shop_repo" in settings.read_text()
    assert exercise.path.read_bytes() == exercise.spec.code("solution")
