"""The learner's copies of the lessons: made, renewed, never overwritten, and carried over."""

import json
import re
import shutil
import subprocess

import nbformat
import pytest

import lab
from lab import course
from lab.course import copies, notebook_files
from lab.course.layout import notebooks_of, project_at, workspace_at
from lab.course.migrations import earlier_work, first_course
from tests import environments
from tests.environments import commit, git, run_in_editor, type_in

LESSON, OTHER = "04_backfill.ipynb", "00_first_dag.ipynb"
NEWER = "04_backfill.new.ipynb"


def texts(file):
    return [cell.source for cell in nbformat.read(file, as_version=4).cells if cell.source]


def names(folder):
    return sorted(file.name for file in folder.glob("*.ipynb"))


@pytest.fixture
def made(tmp_path):
    """A workspace, its published lessons and its copies."""
    workspace = workspace_at(tmp_path / "내 course")
    course.lay_out(workspace.root)
    assert copies.update(workspace) == []
    return workspace, notebooks_of(workspace), copies.folder_of(workspace)


def test_the_copies_have_no_outputs_and_no_answers_and_lie_beside_the_learners_dags(made):
    workspace, published, own = made
    shutil.copytree(course.home() / "notebooks/exercises/takings", published / "exercises/mine")
    copies.update(workspace)
    assert names(own) == names(published)
    for name in names(own):
        notebook = nbformat.read(own / name, as_version=4)
        nbformat.validate(notebook)
        assert texts(own / name) == texts(published / name)
        assert not any(
            cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells
        )
    others = {path.name for path in own.iterdir()} - set(names(own))
    assert others == {".copies.json", ".gitignore", "my-dags", "pictures", "samples", "welcome.md"}
    moved = workspace.root.rename(workspace.root.with_name("moved"))
    assert (moved / "my-lessons/my-dags").samefile(moved / "dags/mine")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_correction_reaches_a_copy_that_was_only_run(made, line_end):
    workspace, published, own = made
    for name in (LESSON, OTHER):
        run_in_editor(own / name, line_end)
    was_run = {name: (own / name).read_bytes() for name in (LESSON, OTHER)}
    type_in(published / LESSON, "A correction.")
    assert copies.update(workspace) == []
    assert texts(own / LESSON) == texts(published / LESSON)
    assert (own / OTHER).read_bytes() == was_run[OTHER]
    assert [file.read_bytes() for file in workspace.backups.iterdir()] == [was_run[LESSON]]


def test_a_copy_that_was_typed_in_stays_and_the_newer_version_lies_beside_it(made):
    workspace, published, own = made
    type_in(own / LESSON, "내 메모")
    typed = (own / LESSON).read_bytes()
    assert copies.update(workspace) == []
    assert copies.newer_version(own / LESSON) is None
    for correction in ("A correction.", "Another."):
        type_in(published / LESSON, correction)
        [note] = copies.update(workspace)
        assert note.startswith(f"{LESSON} has a newer version: {NEWER}.")
        assert texts(own / NEWER) == texts(published / LESSON)
        assert (own / LESSON).read_bytes() == typed
    assert copies.newer_version(own / LESSON) == own / NEWER

    (own / LESSON).rename(own / "my notes.ipynb")  # as the note says
    assert copies.update(workspace) == []
    assert texts(own / LESSON) == texts(published / LESSON)
    assert set(names(own)) == {*names(published), "my notes.ipynb"}


def test_typing_in_the_newer_version_is_kept_too(made):
    workspace, published, own = made
    for name in (LESSON, NEWER):
        type_in(own / name, f"Notes in {name}")
        type_in(published / LESSON, "A correction.")
        [note] = copies.update(workspace)
    assert "04_backfill.new2.ipynb" in note
    assert all(f"Notes in {name}" in texts(own / name)[0] for name in (LESSON, NEWER))


def test_a_copy_that_is_damaged_stays_and_a_damaged_lesson_is_named(made):
    workspace, published, own = made
    (own / LESSON).write_text("{ half")
    (published / "99_ours.ipynb").write_text("[]")
    newer, damaged = copies.update(workspace)
    assert NEWER in newer
    assert (own / LESSON).read_text() == "{ half"
    assert damaged.startswith("notebooks/99_ours.ipynb cannot be read")


def test_a_sample_is_renewed_unless_it_was_changed_and_a_large_one_is_linked_to(made, monkeypatch):
    workspace, published, own = made
    monkeypatch.setattr(copies, "MAX_COPY_SIZE", 10_000)
    (published / "samples/large.csv").write_text("1\n" * 10_000)
    for text in ("first", "second"):
        for name in ("left.py", "changed.py"):
            (published / "samples" / name).write_text(text)
        copies.update(workspace)
        assert (own / "samples/changed.py").read_text() != "second"
        (own / "samples/changed.py").write_text("mine")
    assert (own / "samples/left.py").read_text() == "second"
    assert (own / "samples/large.csv").samefile(published / "samples/large.csv")


def test_a_file_in_the_way_is_a_short_error(made):
    workspace, _, own = made
    shutil.rmtree(own)
    own.write_text("mine")
    with pytest.raises(lab.BadInput, match="cannot be written to my-lessons/"):
        copies.update(workspace)
    assert own.read_text() == "mine"


def test_a_teams_lessons_are_copied_unseen_by_git_and_its_other_notebooks_are_no_lessons(tmp_path):
    root = shutil.copytree(course.home() / "tests/samples/team_repo", tmp_path / "team")
    (root / "notebooks").mkdir(exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(), root / "notebooks/analysis.ipynb")
    workspace = project_at(root)
    assert copies.update(workspace) == []
    assert not copies.folder_of(workspace).exists()

    shutil.copy(course.home() / "notebooks" / LESSON, root / "notebooks/01_ours.ipynb")
    commit(root)
    assert copies.update(workspace) == []
    assert names(copies.folder_of(workspace)) == names(root / "notebooks")
    assert git(root, "status", "--porcelain") == ""


@pytest.fixture
def release(tmp_path):
    return environments.unpack_release(tmp_path / "release")


def test_the_shipped_digests_are_those_of_the_releases_lessons(release):
    lessons = (release / "notebooks").glob("*.ipynb")
    found = {file.name: notebook_files.read(file).cells for file in lessons}
    assert found == earlier_work.first_lessons()


def work_in(notebooks):
    """As a learner did under the release. Gives the lesson that they typed in."""
    run_in_editor(notebooks / OTHER)
    type_in(notebooks / LESSON, "My notes.")
    return (notebooks / LESSON).read_bytes()


def assert_it_is_carried_over_once(workspace, typed):
    own, today = copies.folder_of(workspace), course.home() / "notebooks"
    said = "\n".join(copies.update(workspace))
    assert f"{LESSON} has a newer version: {NEWER}" in said
    assert f"{OTHER} has a newer" not in said
    assert (own / LESSON).read_bytes() == typed
    assert (texts(own / NEWER), texts(own / OTHER)) == (texts(today / LESSON), texts(today / OTHER))
    (own / LESSON).unlink()
    copies.update(workspace)
    assert names(own) == names(today)
    assert texts(own / LESSON) == texts(today / LESSON)
    return said


@pytest.mark.parametrize("way", ["stash", "stash and pop", "autostash", "put aside"])
def test_work_in_a_checkout_of_the_release_survives_the_pull(release, tmp_path, way):
    commit(release)
    git(tmp_path, "clone", "--quiet", release, "clone")
    workspace = workspace_at(tmp_path / "clone")
    root, typed = workspace.root, work_in(notebooks_of(workspace))
    git(release, "rm", "-r", "--quiet", ".")
    commit(environments.copy_checkout(release))
    with pytest.raises(subprocess.CalledProcessError):
        git(root, "pull", "--quiet")

    if way == "autostash":
        git(root, "pull", "--quiet", "--autostash")
    else:
        git(root, *(["restore", "."] if way == "put aside" else ["stash", "--quiet"]))
        git(root, "pull", "--quiet")
    if way == "stash and pop":
        with pytest.raises(subprocess.CalledProcessError):
            git(root, "stash", "pop")
    elif way == "put aside":
        (root / "notebooks" / LESSON).write_bytes(typed)

    said = assert_it_is_carried_over_once(workspace, typed)
    assert f"Your work in notebooks/{LESSON} is now in my-lessons/{LESSON}." in said
    if way != "put aside":
        for cure in said.split("`")[1::2]:
            git(root, *cure.split()[1:])
        assert git(root, "status", "--porcelain") == ""


@pytest.mark.parametrize("opened_first", [False, True])
def test_work_in_a_workspace_of_the_release_survives_lab_init(release, tmp_path, opened_first):
    workspace = workspace_at(tmp_path / "course")
    for part in ("notebooks", "dags"):
        shutil.copytree(release / part, workspace.root / part)
    workspace.make_private()
    shutil.copy(first_course.FIRST_RECORD, workspace.private / "course.json")
    typed = work_in(notebooks_of(workspace))
    if opened_first:
        assert "Run `lab init .`" in copies.update(workspace)[0]
        assert texts(copies.folder_of(workspace) / OTHER) == texts(release / "notebooks" / OTHER)
    assert f"changed them:\n  notebooks/{LESSON}\nFor" in course.lay_out(workspace.root)
    assert_it_is_carried_over_once(workspace, typed)
    assert (notebooks_of(workspace) / LESSON).read_bytes() == typed


def test_every_relative_link_of_a_copy_leads_to_a_file_in_the_workspace(made):
    _, _, own = made
    links = {
        link
        for file in own.glob("*.ipynb")
        for cell in json.loads(file.read_bytes())["cells"]
        if cell["cell_type"] == "markdown"
        for link in re.findall(r"\]\((?!\w+:)([^)#]+)", "".join(cell["source"]))
    }
    assert links
    # The learner's DAG files come into being as the lessons run.
    assert [link for link in links if not (own / link).exists() and "/mine/" not in link] == []
