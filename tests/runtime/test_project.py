"""One Airflow on a project that is not the course, through its start and an upgrade."""

import shutil

import pytest

import lab
from lab import course, runtime, wait
from lab.client.airflow import Airflow
from lab.runtime import restarts
from lab.workspace import Project, Workspace

pytestmark = pytest.mark.both_runtimes

PLUGIN = """
from airflow.plugins_manager import AirflowPlugin

def region():
    return "seoul"

class Team(AirflowPlugin):
    name = "team"
    macros = [region]
"""
DAGS = """
import os, time
from pathlib import Path
from airflow.sdk import DAG, task

with DAG("look"):
    @task
    def look(region):
        Path("out/made").write_text(region)
        if Path.cwd() == Path("/workspace"):  # in a container
            assert not Path(".state/state.json").exists()
        return [Path("query.sql").read_text(), [n for n in os.environ if "JUPYTER" in n]]
    look("{{ macros.team.region() }}")

with DAG("held"):
    @task
    def held():
        Path("out/began").touch()
        while not Path("out/go").exists():
            time.sleep(0.1)
    held()
"""
FILES = {
    "airflow/pipelines/ours.py": DAGS,
    "airflow/extensions/team.py": PLUGIN,
    "query.sql": "SELECT 1",
    "lab/__init__.py": "raise ImportError('the project has a package of this name too')",
}


@pytest.fixture(scope="module")
def team(cold_start, request, tmp_path_factory):
    root = tmp_path_factory.mktemp("team") / "우리 $repo"
    for name, content in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    (root / "out").mkdir()
    (root / "out").chmod(0o777)  # the containers of root run as another user
    for name in ("docker-compose.yaml", "Dockerfile"):
        shutil.copy(course.home() / name, root)
    dags, plugins = root / "airflow" / "pipelines", root / "airflow" / "extensions"
    workspace = Workspace(
        Project(root, dags=dags, plugins=plugins, workdir=root, state=root / ".state", added=dags)
    )
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("JUPYTER_TOKEN", "for the notebook alone")
            runtime.up(workspace, request.config.getoption("--runtime"))
        yield Airflow(workspace)
    finally:
        runtime.reset(workspace)


def test_tasks_get_the_projects_plugins_and_working_directory(team):
    assert team.trigger("look").wait()["look"].xcom() == ["SELECT 1", []]
    assert (team.workspace.root / "out" / "made").read_text() == "seoul"
    assert {"team", "lab"} <= {plugin["name"] for plugin in team.api.all("/plugins", "plugins")}


def test_an_upgrade_restarts_airflow_once_and_only_after_the_running_task(team, monkeypatch):
    def schedulers():
        return len(team.api.all("/jobs", "jobs", job_type="SchedulerJob"))

    workspace, out = team.workspace, team.workspace.root / "out"
    run = team.trigger("held")
    wait.until(lambda: (out / "began").exists() or None, timeout=120, give_up=AssertionError)
    (workspace.history / "served").write_text("the digest of other code")
    with monkeypatch.context() as patch:
        patch.setattr(restarts, "TASK_TIMEOUT", 0)
        with pytest.raises(lab.Stuck, match=r"(?s)upgraded.*held of held.*lab down"):
            runtime.up(workspace)
    assert schedulers() == 1

    (out / "go").touch()
    runtime.up(workspace)
    runtime.up(workspace)
    assert schedulers() == 2
    task = run.wait()["held"]
    assert (task.state, task.tries) == ("success", 1)
