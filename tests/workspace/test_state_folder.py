"""Where a workspace's state lies, and whose it is after a move, a copy or an upgrade."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from lab.course import session
from lab.course.layout import find_workspace, project_at, workspace_at
from lab.course.migrations import move_out
from lab.runtime.compose_project import ComposeProject
from lab.runtime.embedded import Embedded
from lab.workspace import Workspace, processes

INSIDE = {"mine/answer.py": "mine", "kept/a.py": "kept", "progress.json": "{}", "packages.txt": "x"}
OUTSIDE = {"history/logs/dag_id=a/1.log": "log", "history/allowed.json": "{}"}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "team" / "dags").mkdir(parents=True)
    return tmp_path / "team"


@pytest.fixture
def released(root):
    """A repository's .lab/ as 0.3.0 left it."""
    old = Workspace(replace(project_at(root).project, state=root / ".lab"))
    for name, content in (INSIDE | OUTSIDE | {"repository": "The lab serves…\n"}).items():
        (old.private / name).parent.mkdir(parents=True, exist_ok=True)
        (old.private / name).write_text(content)
    return old.state, ComposeProject(old).claim()


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def test_no_secret_lies_in_a_repository(root):
    workspace = project_at(root)
    assert workspace.state.secrets.fernet in workspace.state_file.read_text()
    assert workspace.private.is_relative_to(os.environ["XDG_STATE_HOME"])
    assert workspace.private.stat().st_mode & 0o777 == 0o700
    assert files_in(root).keys() == {".lab/.gitignore", ".lab/repository"}


def test_the_state_follows_a_move_and_git_clean_and_never_a_copy(root, tmp_path):
    state = project_at(root).state
    assert project_at(shutil.copytree(root, tmp_path / "copy")).state.secrets != state.secrets
    shutil.rmtree(root / ".lab")
    assert project_at(root).state == state
    project_at(root).make_private()
    moved = root.rename(tmp_path / "moved")
    (root / "dags").mkdir(parents=True)  # another clone, in the old place
    assert project_at(root).state.secrets != state.secrets
    assert find_workspace(moved).state == state


@pytest.mark.parametrize("interrupted", [None, "delete", "_copy"])
def test_a_released_state_folder_moves_out_whole(root, released, interrupted, monkeypatch):
    if interrupted:
        step = getattr(move_out, interrupted)

        def then_interrupt(*args):
            step(*args)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(move_out, interrupted, then_interrupt)
            session.choose(root, None)
    workspace = session.choose(root, None)
    assert workspace.private == find_workspace(root).private != root / ".lab"
    assert (workspace.state, ComposeProject(workspace).name) == released
    assert OUTSIDE.items() <= files_in(workspace.private).items()
    left = {k: v for k, v in files_in(root / ".lab").items() if not k.endswith(".lock")}
    assert left.keys() - INSIDE.keys() == {".gitignore", "repository"}
    assert INSIDE.items() <= left.items()


def test_a_copy_of_a_released_repository_gets_neither_its_ports_nor_its_containers(
    root, released, tmp_path
):
    copy = shutil.copytree(root, tmp_path / "copy")
    session.choose(root, None)
    workspace = session.choose(copy, None)
    assert workspace.state.secrets.password != released[0].secrets.password
    assert ComposeProject(workspace).name is None


def test_a_copy_of_the_course_cannot_log_in_to_the_original_and_keeps_its_key(
    own_workspace, tmp_path
):
    original = own_workspace.state
    copy = workspace_at(shutil.copytree(own_workspace.root, tmp_path / "copy")).state
    assert (copy.url, copy.inbox_url) != (original.url, original.inbox_url)
    assert copy.secrets.password != original.secrets.password
    assert copy.secrets.fernet == original.secrets.fernet
    assert json.loads(own_workspace.state_file.read_bytes())["api_port"] == original.api_port


def test_a_lab_is_known_by_its_folder_under_any_spelling_and_by_no_other(root, tmp_path):
    workspace = project_at(root)
    workspace.make_private()
    (tmp_path / "other spelling").symlink_to(workspace.private)
    options = {"env": os.environ | {processes.MARK: str(tmp_path / "other spelling")}}
    options |= {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", "print(flush=True); input()"], **options) as lab:
        lab.stdout.readline()
        Embedded(project_at(root, root / ".tmp" / "pytest")).stop()
        assert lab.poll() is None
        Embedded(workspace).stop()
        assert lab.poll() == -9


@pytest.mark.skipif(os.getuid() == 0 and not shutil.which("setpriv"), reason="root may write")
def test_status_in_a_read_only_folder_is_one_message(own_workspace):
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    own_workspace.private.chmod(0o500)
    command = [*as_a_user, "lab", "status"]
    done = subprocess.run(command, cwd=own_workspace.root, capture_output=True, text=True)
    own_workspace.private.chmod(0o700)
    assert done.stderr.startswith("The lab may not write to")


def test_down_says_so_when_docker_does_not_answer(own_workspace, command, tmp_path):
    own_workspace.remember(runtime="compose")
    done = command(
        own_workspace.root, "down", env=os.environ | {"DOCKER_HOST": f"unix://{tmp_path}/none"}
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Docker does not answer")
