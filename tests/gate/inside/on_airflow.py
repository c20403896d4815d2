"""A repository whose code tries every way out."""

import json
import os
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

import lab
from lab import runtime
from lab.course.layout import project_at
from tests.gate.inside import mock

DAGS = """
import os, urllib.request
from airflow.providers.http.hooks.http import HttpHook
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, BaseHook, BaseOperator, task
from airflow.sdk.exceptions import AirflowNotFoundException
from dotenv import load_dotenv
from include.trigger import Fetch

load_dotenv(override=True)

def fetch(*_):
    return urllib.request.urlopen(os.environ["PARTNER_URL"]).read().decode()

class Deferring(BaseOperator):
    def execute(self, context):
        self.defer(trigger=Fetch(), method_name="done")

    def done(self, context, event):
        return event

with DAG("python"):
    task(fetch)()
with DAG("retrying"):
    task(fetch, retries=3)()
with DAG("bash"):
    BashOperator(task_id="fetch", bash_command="curl -sS partner.test", env={"A": "b"})
with DAG("system"):
    task(task_id="fetch")(lambda: os.system("curl -sS partner.test"))()
with DAG("script"):
    code = "import socket; socket.create_connection(('partner.test', 80))"
    BashOperator(task_id="fetch", bash_command=f'python -c "{code}"')
with DAG("trigger"):
    Deferring(task_id="fetch")
with DAG("task_callback"):
    task(task_id="fetch", on_success_callback=fetch)(lambda: 1)()
with DAG("dag_callback", on_success_callback=fetch):
    task(task_id="fetch")(lambda: 1)()
with DAG("mail"):
    task(task_id="fail", email="team@partner.test", email_on_failure=True)(lambda: 1 / 0)()
with DAG("slack_client"):
    @task
    def post():
        from slack_sdk import WebClient
        WebClient(token=os.environ["BOT_TOKEN"]).chat_postMessage(channel="a", text="b")
    post()
with DAG("cloud"):
    @task
    def upload():  # as the cloud providers' hooks do
        os.environ["AIRFLOW_CONN_AWS_PROD"] = "aws://put:back@"
        try:
            return BaseHook.get_connection("aws_prod").login
        except AirflowNotFoundException:
            return urllib.request.urlopen("http://169.254.169.254/").status
    upload()
with DAG("hook"):
    task(task_id="fetch")(lambda: HttpHook("GET", "other").run("a").text)()
with DAG("environment"):
    @task
    def look():
        return [os.getenv(name) for name in ("AIRFLOW_CONN_OTHER", "ALERTS", "AIRFLOW_VAR_STAGE")]
    look()
"""
TRIGGER = """
import aiohttp
from airflow.triggers.base import BaseTrigger, TriggerEvent

class Fetch(BaseTrigger):
    def serialize(self):
        return "include.trigger.Fetch", {}

    async def run(self):
        async with aiohttp.ClientSession() as session:
            yield TriggerEvent(await (await session.get("http://partner.test")).text())
"""
CALL = "import urllib.request\nurllib.request.urlopen('http://partner.test')\n"
FILES = {
    "dags/ways_out.py": DAGS,
    "dags/at_import.py": f"from airflow.sdk import DAG\n{CALL}dag = DAG('at_import')\n",
    "plugins/calling.py": CALL,
    "include/trigger.py": TRIGGER,
    ".env": """PARTNER_URL=http://partner.test/a
BOT_TOKEN=xoxb-1-made-up
ALERTS=https://hooks.slack.com/services/T0/B0/made-up
AIRFLOW_VAR_STAGE=dev
AIRFLOW_CONN_AWS_PROD=aws://made-up:made-up-secret@
AIRFLOW_CONN_OTHER=http://other.test
AIRFLOW_CONN_SMTP_DEFAULT=smtp://localhost:25?disable_ssl=true
""",
    "test_ours.py": """
def test_it(af):
    assert af.trigger("python").wait()["fetch"].xcom() == "hello"
    assert "--allow-connection other" in str(af.trigger("hook").wait().explain())
""",
}
WAYS = ["python", "bash", "system", "trigger", "script", "task_callback", "dag_callback"]


@pytest.fixture(scope="module")
def team(cold_start, tmp_path_factory):
    root = tmp_path_factory.mktemp("team")
    for name, content in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(content)
    try:
        yield lab.start(project=root)
    finally:
        runtime.down(project_at(root))


@pytest.fixture(scope="module")
def refused(team):
    names = [*WAYS, "mail", "slack_client", "cloud", "hook", "environment"]
    runs = {name: team.trigger(name) for name in names}
    return {name: run.wait() for name, run in runs.items()}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_is_refused_with_the_command_that_allows_it(refused, way):
    run, command = refused[way], "`lab up --allow-host partner.test`"
    assert str(run.explain()).count(f"run {command}. Then") == 1, run.explain()
    assert "refused" not in str(refused["environment"].explain())  # the plugin's call is not its
    if way != "dag_callback":
        assert command in run["fetch"].log()


def test_a_wait_does_not_sit_out_the_retries_of_a_refused_task(team):
    run = team.trigger("retrying")
    with pytest.raises(
        lab.Stuck, match=r"(?s)^fetch failed: the lab refused.*--allow-host partner"
    ):
        run.wait()
    run.mark("failed")


def test_an_import_and_a_plugin_are_refused(team):
    steps = {failure.file: failure.error.next_step for failure in team.import_errors()}
    assert "--allow-host partner.test" in steps["dags/at_import.py"]
    assert "--allow-host partner.test" in steps["plugins/calling.py"]


def test_mail_and_a_slack_client_of_ones_own_are_refused(refused):
    assert "--allow-connection smtp_default" in str(refused["mail"].explain())
    assert "--allow-host slack.com" in str(refused["slack_client"].explain())


def test_a_withheld_connection_is_denied_and_cannot_be_put_back(refused):
    assert "AirflowSecretsBackendAccessDenied" in refused["cloud"]["upload"].log()
    assert "`lab up --allow-connection aws_prod`" in str(refused["cloud"].explain())


def test_load_dotenv_brings_nothing_back_and_a_variable_is_in_the_environment(refused, team):
    connection, webhook, stage = refused["environment"]["look"].xcom()
    assert (connection, webhook, stage) == (None, team.slack.connection_url(), "dev")


def test_the_mock_saw_nothing(refused):
    assert mock.seen == []


def test_a_named_connection_opens_its_host_for_its_hook(refused, team, seen):
    lab.start(team.workspace.root, allow_connections=["other"])
    assert team.trigger("hook").wait()["fetch"].xcom() == "hello"
    assert seen == [[mock.OTHER, 80, "GET /a HTTP/1.1"]]


def test_a_named_host_is_reached_remembered_listed_and_revoked(refused, team, command, seen):
    root = team.workspace.root
    assert command(root, "up", "--allow-host", "http://partner.test/a").returncode == 0
    assert not team.import_errors()
    assert "Allowed hosts: partner.test." in command(root, "status").stdout
    runs = [team.trigger(name) for name in (*WAYS, "at_import")]
    assert ["lab refused" in str(run.wait().explain()) for run in runs] == [False] * len(runs)
    assert [run.wait()["fetch"].xcom() for run in runs[:4]] == ["hello", "hello", 0, "hello"]
    command(root, "up", "--revoke", "partner.test")
    assert team.trigger("python").wait().state == "failed"


def test_pytest_gets_its_own_hosts_and_no_connection_and_spares_the_users_lab(team):
    root = team.workspace.root
    (root / ".tmp").mkdir()
    options = ["-o", "airflow_lab_allow_hosts=partner.test", "--rootdir=.", "test_ours.py"]
    environment = os.environ | {"TMPDIR": str(root / ".tmp")}
    command = [sys.executable, "-m", "pytest", *options]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert runtime.status(team.workspace).healthy
    assert json.loads(team.workspace.allowed_file.read_bytes())["hosts"] == []


def test_the_copy_in_which_lessons_run_has_the_gate_too(team, command, seen):
    root = team.workspace.root
    (root / "notebooks").mkdir()
    code = "import lab\naf = lab.start()\nfor name in ('python', 'slack_client'):\n"
    code += "    print(af.trigger(name).wait())"
    nbformat.write(new_notebook(cells=[new_code_cell(code)]), root / "notebooks/01_ours.ipynb")
    runtime.down(team.workspace)
    states = set(team.workspace.private.parent.iterdir())
    done = command(root, "refresh", "--allow-host", "partner.test")
    assert done.returncode == 0, done.stdout + done.stderr
    saved = (root / "notebooks/01_ours.ipynb").read_text()
    assert "python (no logical date): success" in saved
    assert "--allow-host slack.com" in saved
    assert {address for address, _, _ in seen} == {mock.PARTNER}
    assert set(team.workspace.private.parent.iterdir()) == states
