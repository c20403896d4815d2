"""What git ignores stays out of its sight when `add_dag` copies it."""

import shutil

import pytest

from lab.client import add_dag
from lab.dagfiles import parsing
from tests.environments import commit, git

DAG = "from airflow.sdk import DAG\nKEY = {!r}\nDAG('upload')\n"


@pytest.fixture
def add(stopped_af, monkeypatch):
    """Copies as `add_dag` does, without asking Airflow to read the copy."""
    monkeypatch.setattr(parsing, "latest_of_all", lambda api: {})
    monkeypatch.setattr(add_dag, "register", lambda api, files: [])
    monkeypatch.setattr(add_dag, "_result", lambda *args, **options: None)
    return stopped_af.add_dag


def team_folder(tmp_path, key="service-account.json", rule="*.json"):
    folder = tmp_path / "우리 team" / "etl"
    (folder / key).parent.mkdir(parents=True)
    (folder.parent / ".gitignore").write_bytes(f"{rule}\r\n".encode())
    (folder / "upload.py").write_text(DAG.format(key), encoding="utf-8")
    (folder / key).write_text("a made-up key")
    return folder


def seen_by_git(workspace):
    git(workspace.root, "init", "--quiet")
    names = git(workspace.added, "ls-files", "-z", "--others", "--exclude-standard")
    return set(names.split("\0")) - {"", ".gitignore"}


@pytest.mark.parametrize("key", ["service-account.json", "keys/[prod] 열쇠*.json", ":!#.json"])
@pytest.mark.parametrize(("added", "place"), [("upload.py", "upload"), (".", "etl")])
def test_the_copy_of_an_ignored_file_is_there_and_unseen(
    add, own_workspace, tmp_path, capsys, key, added, place
):
    folder = team_folder(tmp_path, key)
    commit(folder.parent)
    add(folder / added)
    assert (own_workspace.added / place / key).read_text() == "a made-up key"
    assert seen_by_git(own_workspace) == {f"{place}/upload.py"}
    assert f"Git ignores the original of dags/mine/{place}/{key}, so" in capsys.readouterr().err

    listed = (own_workspace.added / ".gitignore").read_bytes()
    add(folder / added)
    assert (own_workspace.added / ".gitignore").read_bytes() == listed
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("how", ["download", "exclude file", "link", "nested repository"])
def test_every_way_of_ignoring_counts(add, own_workspace, tmp_path, how):
    folder = team_folder(tmp_path, rule="*.json" if how == "download" else "private/")
    key = folder / "service-account.json"
    top = folder if how == "nested repository" else folder.parent
    if how != "download":
        git(folder.parent, "init", "--quiet")
        git(top, "init", "--quiet")
    if how == "link":
        (top / "private").mkdir()
        key.symlink_to(shutil.move(key, top / "private"))
    elif how != "download":
        (top / ".git" / "info").mkdir(exist_ok=True)
        (top / ".git" / "info" / "exclude").write_text("*.json\n")
    add(folder)
    assert seen_by_git(own_workspace) == {"etl/upload.py"}


def test_a_file_that_git_tracks_stays_in_sight(add, own_workspace, tmp_path):
    folder = team_folder(tmp_path, "schema.json")
    commit(folder.parent)
    git(folder, "add", "--force", "schema.json")
    add(folder)
    assert seen_by_git(own_workspace) == {"etl/upload.py", "etl/schema.json"}
    assert not (own_workspace.added / ".gitignore").exists()


def test_your_own_rules_stay_and_a_copy_that_was_committed_is_named(
    add, own_workspace, tmp_path, capsys
):
    folder = team_folder(tmp_path, rule="")
    add(folder / "upload.py")
    (own_workspace.added / ".gitignore").write_text("*.csv")
    commit(own_workspace.root)
    (folder / ".gitignore").write_text("*.json")
    add(folder / "upload.py")
    rules = (own_workspace.added / ".gitignore").read_text()
    assert rules == "*.csv\n/upload/service-account.json\n"
    assert "`git rm --cached`" in capsys.readouterr().err
