"""A repository that 0.3.0 is still serving, with its state inside, opened by this lab."""

import shutil
import subprocess

import pytest

import lab
from lab import course, runtime
from lab.course.layout import project_at
from tests import environments

pytestmark = [pytest.mark.both_runtimes, pytest.mark.release, pytest.mark.wheel]
USE = '''
import sys, lab
from lab.client import add_dag
af = lab.start(project=".", allow_connections=["warehouse"], runtime=sys.argv[1])
add_dag.add_text(af.api, "answer.py", """from airflow.sdk import DAG, BaseHook, task
with DAG("answer"):
    @task
    def look():
        print("from before")
        return BaseHook.get_connection("ours").password
    look()
""")
af.set_connection("ours", "generic://:made-up-before@")
assert af.trigger("answer", run_id="before").wait().state == "success"
af.trigger("nightly_export").wait()
af.slack.wait_for("export failed")
af.dag("nightly_export").wait()
'''
LOOK_AGAIN = """
import lab
[before] = lab.start(project=".").dag("answer").runs()
assert before["look"].xcom() == "made-up-before"
"""


def test_its_state_moves_out_with_nothing_lost(cold_start, request, tmp_path):
    python = environments.install_release(environments.WITH_STATE_INSIDE) / "python"
    root = shutil.copytree(course.home() / "tests/samples/team_repo", tmp_path / "우리 repo")
    try:
        command = [python, "-c", USE, request.config.getoption("--runtime")]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        secrets = project_at(root).state.secrets

        af = lab.start(project=root)
        [before] = af.dag("answer").runs()
        assert "from before" in before["look"].log()
        assert "***" in str(before.xcoms())
        assert af.slack.wait_for("export failed", since=before)
        assert af.api.get("/connections/warehouse")["host"] == "warehouse.invalid"
        assert before.clear().wait()["look"].xcom() == "made-up-before"
        inside = b"".join(path.read_bytes() for path in root.rglob("*") if path.is_file())
        assert [secret for secret in vars(secrets).values() if secret.encode() in inside] == []

        # The way back, as `lab rollback` tells it.
        outside = project_at(root).private
        told = environments.run("lab", "rollback", "--yes", cwd=root)
        assert f"move the contents of {outside} to {root / '.lab'}" in told
        shutil.copytree(outside, root / ".lab", symlinks=True, dirs_exist_ok=True)
        shutil.rmtree(outside)
        environments.run(python, "-c", LOOK_AGAIN, cwd=root)
    finally:
        runtime.reset(project_at(root))
