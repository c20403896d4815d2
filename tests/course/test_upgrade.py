"""A workspace that the first release made and used, opened by this lab."""

import json
from pathlib import Path

import pytest

import lab
from lab import course, runtime
from lab.course.layout import workspace_at
from tests import environments
from tests.environments import run

pytestmark = [pytest.mark.both_runtimes, pytest.mark.wheel]
EDITED = ("notebooks/02_xcom.ipynb", "notebooks/exercises/takings/check.py")
HELPED = """
from airflow.sdk import dag, task
from upgrade_helper import NAME

@dag
def helped():
    task(task_id=NAME)(lambda: 1)()

helped()
"""


@pytest.fixture
def used(cold_start, request, tmp_path):
    """The release's Airflow is still running in it, as when a user upgrades between lessons."""
    programs = environments.install_release(environments.RELEASE)
    workspace = workspace_at(tmp_path / "내 course")
    run(programs / "lab", "init", workspace.root, cwd=tmp_path)
    try:
        script = Path(__file__).with_name("use_the_release.py")
        run(programs / "python", script, request.config.getoption("--runtime"), cwd=workspace.root)
        lesson, check = (workspace.root / name for name in EDITED)
        lesson.write_bytes(lesson.read_bytes().replace(b"# 2. ", b"# 2. with my notes: ", 1))
        check.write_text("raise SystemExit('a stale check was run')")
        run("git", "init", "--quiet", cwd=workspace.root)
        yield workspace
    finally:
        runtime.reset(workspace)


def users_files(workspace):
    files = [*workspace.added.rglob("takings*.py"), *(workspace.root / name for name in EDITED)]
    return {file: file.read_bytes() for file in files}


def assert_nothing_is_lost(af):
    [failed] = [r for r in af.dag("test_slack_notification").runs() if r.run_id == "before"]
    assert failed.state == "failed"
    assert "Task failed with exception" in failed["failed_job"].log()
    assert af.slack.wait_for("failed_job", since=failed)
    assert af.api.get("/connections/team_alerts")["conn_type"] == "slackwebhook"
    assert af.api.get("/variables/region")["value"] == "부산"
    rendered = af.api.get("/dags/templated/dagRuns/before/taskInstances/say")["rendered_fields"]
    assert rendered["bash_command"] == "echo before"
    assert "from before" in str(af.sql("SELECT note FROM notes"))
    takings = lab.exercise("takings", af.workspace.root)
    assert takings.standing().passed
    assert len(takings.hint().shown) > 1


def assert_the_faults_are_mended(af, task_name):
    workspace = af.workspace
    # Neither the editor's checkpoint nor the workspace's copy of the check is run.
    assert af.trigger("ex_takings").wait().state == "success"
    assert lab.exercise("takings", workspace.root).check().passed
    # An edit to a module that a DAG imports shows at once.
    (workspace.dags / "upgrade_helper.py").write_text(f"NAME = {task_name!r}")
    if not (dag_file := workspace.dags / "helped.py").exists():
        dag_file.write_text(HELPED)
    assert [task.name for task in af.trigger("helped").wait()] == [task_name]
    # Slack's API hook would go to the real Slack with a connection that has no base_url.
    extra = json.loads(af.api.get("/connections/team_alerts")["extra"])
    assert extra["base_url"].startswith(("http://127.0.0.1:", "http://inbox:"))
    staged = run("git", "add", "--all", "--dry-run", cwd=workspace.root)
    assert "dags/mine/takings.py" in staged
    assert ".lab/" not in staged


def test_everything_is_there_and_mended_before_and_after_lab_init(request, used, capsys, command):
    files, secrets = users_files(used), json.loads(used.state_file.read_bytes())["secrets"]
    assert b"with my notes" in files[used.root / EDITED[0]]
    if used.state.runtime == "embedded":  # on Compose, the command runs in the release's container
        assert "has not been upgraded yet" in command(used.root, "airflow", "db", "migrate").stderr

    af = lab.start(used.root)
    assert "the database of Airflow 3.3.2 is kept in" in capsys.readouterr().err
    assert used.state.runtime == request.config.getoption("--runtime")
    [answered] = [r for r in af.dag("ex_takings").runs() if r.run_id == "before"]
    assert "The first order" in answered["fetch"].log()
    assert answered["add_up"].xcom() > 0
    assert_nothing_is_lost(af)
    assert_the_faults_are_mended(af, "before_init")

    run("lab", "down", cwd=used.root)
    assert f"Not updated, because you changed them:\n  {EDITED[0]}\nFor" in run(
        "lab", "init", ".", cwd=used.root
    )
    outdated = [n for n, new in course.files().items() if (used.root / n).read_bytes() != new]
    assert outdated == [EDITED[0]]
    assert (used.root / "my-lessons/02_xcom.ipynb").read_bytes() == files[used.root / EDITED[0]]
    assert (used.root / "my-lessons/02_xcom.new.ipynb").exists()
    af = lab.start(used.root)
    assert "Upgraded" not in capsys.readouterr().err
    assert_nothing_is_lost(af)
    assert_the_faults_are_mended(af, "after_init")
    assert users_files(used) == files
    assert secrets.items() <= vars(used.state.secrets).items()
