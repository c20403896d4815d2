"""Telling a team's repository from the course."""

import os
import shutil
import time

import pytest

import lab
from lab import course
from lab.course.layout import find_workspace, project_at
from tests.environments import commit, git


def make(root, *folders):
    for folder in folders:
        (root / folder).mkdir(parents=True)
    return root


def test_a_repository_with_notebooks_is_not_the_course_before_or_after_its_first_use(tmp_path):
    make(tmp_path, "dags", "notebooks", "tests/dags", ".lab")
    (tmp_path / ".lab" / "packages.txt").touch()
    for _ in range(2):
        found = find_workspace(tmp_path / "tests")
        assert (found.root, found.project.has_course) == (tmp_path, False)
        found.make_private()


def test_a_served_repository_is_found_inside_the_course_and_without_its_dags(tmp_path):
    course.lay_out(tmp_path)
    assert project_at(tmp_path).project.has_course
    project_at(make(tmp_path / "team", "dags")).make_private()
    (tmp_path / "team" / "dags").rmdir()
    assert find_workspace(tmp_path / "team").root == tmp_path / "team"


def test_a_folder_with_no_dags_is_refused_and_left_alone(tmp_path, command):
    make(tmp_path, "airflow/dags")
    done = command(tmp_path, "up", "--project", ".")
    assert done.returncode == 2
    assert f"has no dags/ folder.\n  {tmp_path / 'airflow'} has one." in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["airflow"]
    with pytest.raises(lab.BadInput, match="There is no folder"):
        lab.start(project=tmp_path / "typo")


def test_paths_read_the_same_wherever_the_state_folder_is(tmp_path):
    root = make(tmp_path / "team", "dags", ".git")
    found = project_at(root, tmp_path / "state")
    file = tmp_path / "state" / "mine" / "a.py"
    assert (found.shown(file), found.path_of(".lab/mine/a.py")) == (".lab/mine/a.py", file)
    assert found.shortener()(f"{file} {root}/dags/b.py") == ".lab/mine/a.py dags/b.py"
    assert not (root / ".lab").exists()


@pytest.mark.parametrize("sign", ["served", "git", "clone", "settings", ".env", "time"])
def test_a_repository_that_the_course_was_written_into_is_still_a_repository(tmp_path, sign):
    root = make(tmp_path / "team", "dags")
    (root / "dags" / "ours.py").touch()
    if sign in ("git", "clone"):
        commit(root)
    course.lay_out(tmp_path / "course")
    shutil.copytree(tmp_path / "course", root, dirs_exist_ok=True)
    if sign == "served":
        (root / ".lab" / "repository").write_text("As 0.3.0 wrote it.")
    elif sign == "clone":
        commit(root)
        git(tmp_path, "clone", "--quiet", root, root := tmp_path / "clone")
    elif sign == "time":
        for path in root.rglob("*"):
            os.utime(path, (time.time() + 60,) * 2)
    elif sign != "git":
        (root / (".env" if sign == ".env" else "airflow_settings.yaml")).write_text(
            "AIRFLOW_VAR_A="
        )
    assert not find_workspace(root / "notebooks").project.has_course
    assert not project_at(root).project.has_course


def test_the_course_stays_the_course_with_a_dag_that_came_later(tmp_path):
    (root := make(tmp_path / "course", "dags")).joinpath("dags", ".gitkeep").touch()
    commit(root)
    course.lay_out(root)
    (root / ".env").write_text("AIRFLOW_UID=1000")
    (root / "dags" / "brought.py").touch()
    os.utime(root / "dags" / "brought.py", (0, 0))  # as Finder copies an old file
    assert find_workspace(root).project.has_course
    commit(root)
    git(tmp_path, "clone", "--quiet", root, "clone")
    assert find_workspace(tmp_path / "clone").project.has_course


@pytest.mark.parametrize("argument", ["workspace", "project"])
def test_a_web_address_or_a_missing_folder_never_starts_the_lab_around_it(
    own_workspace, monkeypatch, argument
):
    monkeypatch.chdir(own_workspace.root)
    with pytest.raises(lab.BadInput, match="is a web address"):
        lab.start(**{argument: "http://localhost:8080"})
    with pytest.raises(lab.BadInput, match="There is no folder"):
        lab.start(**{argument: "typo"})
