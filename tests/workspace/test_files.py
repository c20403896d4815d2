import errno
import os

import pytest

import lab
from lab import runtime
from lab.runtime import settings
from lab.workspace.files import write_atomic
from tests.environments import git


@pytest.mark.parametrize(
    ("code", "words"),
    [(errno.ENOSPC, "disk is full"), (errno.EDQUOT, "disk is full"), (errno.EROFS, "not write")],
)
def test_a_refused_write_keeps_the_old_file_and_leaves_no_draft(tmp_path, monkeypatch, code, words):
    def refuse(_handle):
        raise OSError(code, os.strerror(code))

    write_atomic(file := tmp_path / "progress.json", b"old")
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(lab.LabFault, match=f"(?s){words}.*progress.json.*Next: (Free|Make)"):
        write_atomic(file, b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {file.name: b"old"}


@pytest.mark.parametrize("made_by_the_first_release", [False, True])
def test_git_stages_nothing_from_the_state_folder(own_workspace, made_by_the_first_release):
    git(own_workspace.root, "init", "--quiet")
    (own_workspace.root / ".gitignore").write_text("*.pyc\n")
    passwords = settings.passwords_file(own_workspace.state)
    write_atomic(own_workspace.airflow_home / "passwords.json", passwords)
    if made_by_the_first_release:
        (own_workspace.private / ".gitignore").unlink()
        runtime.down(own_workspace)
    git(own_workspace.root, "add", "--all")
    assert git(own_workspace.root, "ls-files").split() == [".gitignore"]
