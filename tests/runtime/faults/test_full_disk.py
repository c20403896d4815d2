"""A workspace on a small disk of its own, which fills up and is then cleared."""

import contextlib
import os
import signal
import subprocess

import pytest

import lab
from lab import runtime
from lab.client import add_dag
from lab.course.layout import notebooks_of, workspace_at
from tests.tiers import lacks


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", tmp_path]
    if subprocess.run(mount, capture_output=True).returncode:
        lacks("root on Linux, to mount a tmpfs")
    workspace = workspace_at(tmp_path)
    try:
        workspace.dags.mkdir()
        notebooks_of(workspace).mkdir()
        workspace.make_private()
        yield workspace
    finally:
        runtime.down(workspace)
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


@contextlib.contextmanager
def full(workspace):
    filler = workspace.root / "filler"
    with pytest.raises(OSError, match="No space"), filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    try:
        yield
    finally:
        filler.unlink()


def test_each_step_says_that_the_disk_is_full_and_all_works_once_there_is_room(
    small_disk, boot, pids
):
    says_so = {"expected_exception": lab.LabFault, "match": r"(?s)disk is full.*Free some space"}
    with full(small_disk), pytest.raises(**says_so):
        lab.start(small_disk.root)
    af = boot(small_disk)
    earlier = af.trigger("chain").wait()
    with full(small_disk):
        os.kill(pids(small_disk)["scheduler"], signal.SIGKILL)
        for step in (
            lambda: lab.start(small_disk.root),
            lambda: add_dag.add_text(af._local, "late.py", "from airflow.sdk import DAG"),
            lambda: af.sql("CREATE TABLE late (day)"),
            lambda: af.trigger("chain").wait(),
        ):
            with pytest.raises(**says_so):
                step()
    assert list(small_disk.root.rglob(".draft-*")) == []
    assert af.trigger("chain").wait()["step__2"].xcom() == 3  # with no restart
    assert "Returned value was: 3" in earlier.refresh()["step__2"].log()
