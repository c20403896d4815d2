"""`lab init` in a folder that has DAGs of its own."""

import shutil

import nbformat
import pytest

from lab import course
from lab.course import copies, install
from lab.course.layout import project_at
from tests.environments import commit, git


@pytest.fixture
def team(tmp_path):
    return shutil.copytree(course.home() / "tests/samples/team_repo", tmp_path / "우리 repo")


def add_lesson(team):
    (team / "notebooks").mkdir()
    lesson = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("import lab")])
    nbformat.write(lesson, team / "notebooks" / "01_ours.ipynb")


def test_it_renews_the_copies_and_writes_nothing_that_git_sees(team, command):
    add_lesson(team)
    commit(team)
    for start in (team, team / "my-lessons"):
        said = command(start, "init", ".")
        assert "Your copies of its lessons are in my-lessons/." in said.stdout, said.stderr
        [copy] = team.glob("my-lessons/**/*.ipynb")
        assert copy.name == "01_ours.ipynb"
        copy.unlink()
    assert git(team, "status", "--porcelain") == ""
    assert not project_at(team).project.has_course


def test_with_no_lessons_it_writes_nothing_and_restores_nothing(team, command):
    before = sorted(team.rglob("*"))
    assert "nothing to copy" in command(team.parent, "init", team.name).stdout
    refused = command(team, "init", ".", "--restore", "dags/shop.py")
    assert refused.returncode != 0
    assert "is a team's repository" in refused.stderr
    assert sorted(team.rglob("*")) == before


@pytest.mark.parametrize("part", [".", "dags", "dags/new", "notebooks"])
def test_no_part_of_a_repository_gets_the_course(team, part):
    add_lesson(team)
    assert install.destination(team / part).project == project_at(team).project


def test_a_folder_with_nothing_but_one_dag_is_a_repository(tmp_path):
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags" / "shop.py").write_text("# our own, by chance with the course's name")
    assert not install.destination(tmp_path).project.has_course


def test_a_new_folder_in_a_repository_and_an_empty_dags_folder_get_the_course(team, tmp_path):
    (tmp_path / "empty" / "dags").mkdir(parents=True)
    for folder in (team / "course", tmp_path / "empty"):
        chosen = install.destination(folder)
        assert (chosen.root, chosen.project.has_course) == (folder.resolve(), True)


def test_a_workspace_stays_the_course_from_its_copies_and_without_its_notebooks(tmp_path):
    course.lay_out(tmp_path)
    (tmp_path / "dags" / "mine").mkdir()
    (tmp_path / "dags" / "mine" / "own.py").write_text("from airflow.sdk import DAG\nDAG('own')\n")
    assert install.destination(tmp_path / "my-lessons").root == tmp_path.resolve()
    shutil.rmtree(tmp_path / "notebooks")
    assert install.destination(tmp_path).project.has_course


def test_the_link_to_your_dags_leaves_the_teams_folder(team):
    """It led into dags/ while the folder was served as the course."""
    add_lesson(team)
    link = team / "my-lessons" / "my-dags"
    link.parent.mkdir()
    (team / "dags" / "mine").mkdir()
    link.symlink_to("../dags/mine")
    copies.update(workspace := install.destination(team))
    assert link.resolve() == workspace.added
