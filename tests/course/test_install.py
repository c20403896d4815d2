"""`lab init`, in a new folder and in workspaces of every age."""

import errno
import json
import os
import shutil
import subprocess

import pytest

import lab
from lab import course
from lab.course import install, record
from lab.course.layout import workspace_at
from lab.course.migrations import first_course
from tests.environments import commit, git, unpack_release

LESSON, OTHER_LESSON = "notebooks/00_first_dag.ipynb", "notebooks/02_xcom.ipynb"


def clone(folder, *options):
    commit(folder)
    git(folder.parent, "clone", "--quiet", *options, folder, "clone")
    return folder.parent / "clone"


def outdated(folder):
    """The course's files that are missing from the folder, or different there."""
    return [
        name
        for name, content in install.files().items()
        if record.hash_of(content) not in record.hashes_of(folder / name)
    ]


@pytest.fixture(scope="module")
def made_by_release(tmp_path_factory, command):
    top = tmp_path_factory.mktemp("release")
    env = os.environ | {"PYTHONPATH": str(unpack_release(top / "source"))}
    assert command(top, "init", "course", env=env).returncode == 0
    return top / "course"


@pytest.fixture
def old(made_by_release, tmp_path):
    return shutil.copytree(made_by_release, tmp_path / "old course")


@pytest.fixture
def new(tmp_path):
    course.lay_out(tmp_path / "new course")
    return tmp_path / "new course"


@pytest.fixture(params=["old", "new"])
def folder(request, monkeypatch):
    """A workspace of either age, when the course has since changed every file and gained one."""
    made = request.getfixturevalue(request.param)
    later = {name: content + b"\n" for name, content in install.files().items()}
    monkeypatch.setattr(install, "files", lambda: later | {"notebooks/99_new.ipynb": b"{}"})
    return made


def test_it_brings_what_is_new_and_leaves_what_was_changed(folder):
    (folder / LESSON).write_text("my notes")
    assert f"Not updated, because you changed them:\n  {LESSON}\nFor" in course.lay_out(folder)
    assert outdated(folder) == [LESSON]
    assert (folder / LESSON).read_text() == "my notes"


@pytest.mark.parametrize("options", [[], ["--config=core.autocrlf=true"]], ids=["LF", "CRLF"])
def test_a_clone_is_brought_up_to_date_like_the_original(folder, options):
    (folder / LESSON).write_text("my notes")
    (folder / OTHER_LESSON).unlink()
    cloned = clone(folder, *options)
    said = course.lay_out(cloned)
    assert f"changed them:\n  {LESSON}\nLeft deleted:\n  {OTHER_LESSON}\nFor" in said
    assert outdated(cloned) == [LESSON, OTHER_LESSON]
    assert not (cloned / record.EXERCISES).exists()


def test_what_was_deleted_stays_so_unless_the_lab_needs_it(folder):
    for name in (LESSON, "dags/xcom_tutorial.py", *install.REQUIRED):
        (folder / name).unlink()
    course.lay_out(folder)
    course.lay_out(folder)
    assert outdated(folder) == [LESSON, "dags/xcom_tutorial.py"]


def test_a_folder_that_was_emptied_gets_the_whole_course(folder):
    subprocess.run("rm -r ./*", shell=True, cwd=folder, check=True)
    course.lay_out(folder)
    assert outdated(folder) == []


def test_restore_brings_files_back_and_keeps_a_copy_of_the_edit(new, command):
    (new / LESSON).write_text("my notes")
    (new / OTHER_LESSON).unlink()
    options = ["--restore", LESSON, "--restore", f"{new.name}/{OTHER_LESSON}"]
    said = command(new.parent, "init", new.name, *options).stdout
    assert outdated(new) == []
    [copy] = workspace_at(new).backups.rglob("*.ipynb")
    assert copy.read_text() == "my notes"
    assert str(copy.relative_to(new)) in said
    refused = command(new, "init", ".", "--restore", "00_first_dag.ipynb")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert f"Did you mean '{LESSON}'?" in refused.stderr


def test_old_copies_of_exercises_go_unless_the_user_has_a_part_in_them(old):
    exercises = old / record.EXERCISES
    shutil.copytree(exercises / "takings", exercises / "my_own")
    (exercises / "takings/check.py").write_text("# my check")
    (exercises / "best_day/notes.txt").write_text("my notes")
    said = course.lay_out(old)
    left = {folder.name: len(list(folder.iterdir())) for folder in exercises.iterdir()}
    assert left == {"my_own": 4, "takings": 4, "best_day": 5}
    assert "Removed 16 unchanged exercise folders" in said
    assert "  notebooks/exercises/best_day/\n  notebooks/exercises/takings/\n" in said
    assert "exercise" not in course.lay_out(old).partition("\n")[2]


@pytest.mark.parametrize("added", ["", "*.csv\n"], ids=["untouched", "added to"])
def test_git_sees_the_learners_files_and_none_of_the_labs_state(folder, added):
    with (folder / ".gitignore").open("a") as file:
        file.write(added)
    course.lay_out(folder)
    workspace = workspace_at(folder)
    assert workspace.state.secrets
    workspace.added.mkdir()
    (workspace.added / "takings.py").write_text("# my answer")
    commit(folder)
    assert git(folder, "ls-files", ".lab") == ""
    git(folder, "clean", "-fdx")
    assert (workspace.added / "takings.py").read_text() == "# my answer"
    assert (folder / ".gitignore").read_text().endswith(added)


def test_a_repositorys_own_gitignore_is_left_alone(tmp_path):
    (tmp_path / ".gitignore").write_text("dags/mine/\n")
    assert "Left" not in course.lay_out(tmp_path)
    assert (tmp_path / ".gitignore").read_text() == "dags/mine/\n"


def test_the_shipped_record_is_the_one_that_the_release_wrote(made_by_release):
    written = json.loads((made_by_release / ".lab/course.json").read_bytes())
    assert json.loads(first_course.FIRST_RECORD.read_bytes()) == written


def test_a_checkout_is_not_written_to(tmp_path):
    checkout = unpack_release(tmp_path / "checkout")
    before = sorted(checkout.rglob("*"))
    assert "git pull" in course.lay_out(checkout)
    assert sorted(checkout.rglob("*")) == before


@pytest.mark.parametrize("room_for", [0, 2, 6])
def test_a_full_disk_is_a_short_error_and_the_next_run_finishes(tmp_path, monkeypatch, room_for):
    flushed = []

    def fsync(handle):
        flushed.append(handle)
        if len(flushed) > room_for:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(lab.LabFault, match="The disk is full"):
        patch.setattr(os, "fsync", fsync)
        course.lay_out(tmp_path)
    assert "Left" not in course.lay_out(tmp_path)
    assert outdated(tmp_path) == []
    assert (tmp_path / ".gitignore").exists()


def test_a_file_in_the_way_is_a_short_error(tmp_path):
    (tmp_path / "notebooks").write_text("mine")
    with pytest.raises(lab.BadInput, match=r"(?s)cannot be written.*notebooks"):
        course.lay_out(tmp_path)
    assert (tmp_path / "notebooks").read_text() == "mine"
