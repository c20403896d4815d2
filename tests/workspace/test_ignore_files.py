"""A .airflowignore that would kill the DAG processor is named first."""

import pytest

import lab
from lab.client import project_settings
from lab.course.layout import project_at


def save(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file


@pytest.mark.parametrize("folder", ["dags", "dags/team/.old", "plugins"])
@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("drafts\r\n".encode("utf-16"), " is not saved as UTF-8.*line 1.*UTF-16"),
        ("drafts\r\n".encode("utf-16-le"), " is not saved as UTF-8.*line 1.*UTF-16"),
        ("drafts\r\n# 초안\r\n".encode("cp949"), " is not saved as UTF-8.*line 2.*CP949"),
        (b"old\r\ndrafts\\\r\n", ", line 2.*not a glob pattern"),
    ],
)
def test_an_unreadable_one_is_named_and_nothing_starts(tmp_path, folder, content, words):
    (tmp_path / "dags").mkdir()
    save(tmp_path / folder / ".airflowignore", content)
    with pytest.raises(lab.BadInput, match=rf"(?s){folder}/\.airflowignore{words}"):
        lab.start(project=tmp_path)
    assert not project_at(tmp_path).private.exists()


def test_the_course_is_checked_too_and_through_links(own_workspace, tmp_path):
    linked = save(tmp_path / "elsewhere" / ".airflowignore", b"drafts\r\n").parent
    (own_workspace.dags / "linked").symlink_to(linked)
    (linked / "loop").symlink_to(own_workspace.dags)
    assert project_settings.notes(own_workspace) == []
    save(linked / ".airflowignore", "drafts".encode("utf-16"))
    with pytest.raises(lab.BadInput, match=r"dags/linked/\.airflowignore is not saved as UTF-8"):
        project_settings.notes(own_workspace)


@pytest.mark.parametrize(
    ("text", "syntax", "words"),
    [
        ("\ufeff# ours\r\ndrafts\r\n초안/*.py", "glob", None),
        ("\ufeffdrafts\r\n", "glob", "line 1: Airflow takes the file's byte order mark"),
        ("old_.*\n*.py\n", "regexp", "line 2: Airflow skips `*.py`"),
    ],
)
def test_a_pattern_that_airflow_passes_over_gets_a_note(tmp_path, text, syntax, words):
    save(tmp_path / "dags" / ".airflowignore", text.encode())
    (tmp_path / ".env").write_text(f"AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX={syntax}")
    *notes, _about_hosts = project_settings.notes(project_at(tmp_path))
    assert len(notes) == (1 if words else 0)
    assert all(note.startswith(f"dags/.airflowignore, {words}") for note in notes)


@pytest.mark.slow
def test_one_that_appears_while_airflow_runs_is_named(af):
    folder = af.workspace.added / "late_ignore_file"
    # Airflow does not enter an ignored folder, so the shared DAG processor lives on.
    save(folder / ".airflowignore", b"old")
    save(folder / "old" / ".airflowignore", "drafts".encode("utf-16"))
    try:
        with pytest.raises(
            lab.LabError, match=r"old/\.airflowignore is not saved as UTF-8.*UTF-16"
        ):
            af.import_errors()
    finally:
        (folder / "old" / ".airflowignore").unlink()


def test_add_dag_copies_none_into_the_dag_folder(stopped_af, tmp_path):
    source = save(tmp_path / "theirs" / ".airflowignore", "drafts".encode("utf-16")).parent
    (source / "load.py").write_text("from airflow.sdk import DAG\ndag = DAG('load')\n")
    with pytest.raises(lab.BadInput, match=r"theirs/\.airflowignore is not saved as UTF-8"):
        stopped_af.add_dag(source)
    assert not list(stopped_af.workspace.dags.rglob(".airflowignore"))
