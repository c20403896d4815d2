"""One Airflow on a team's repository, served where it lies."""

import json
import shutil
from pathlib import Path

import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

import lab
from lab import runtime
from lab.client import add_dag
from lab.course.layout import project_at
from lab.runtime import compose_image, docker
from lab.runtime.compose_project import ComposeProject
from lab.teaching.execute import ThisPython
from tests.environments import git

pytestmark = pytest.mark.both_runtimes

SAMPLE = Path(__file__).parents[1] / "samples" / "team_repo"
PROBE = """
import os
from pathlib import Path
from airflow.providers.slack.hooks.slack import SlackHook
from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, BaseHook, Variable, task

with DAG("probe", description=Variable.get("region")):
    @task
    def look():
        try:
            warehouse = BaseHook.get_connection("warehouse").host
        except Exception as error:
            warehouse = type(error).__name__
        home = Path(os.environ["AIRFLOW_HOME"], "include/money.py").exists()
        currencies = [Variable.get("currency"), Variable.get("CURRENCY")]
        return [*currencies, os.environ["POSTGRES_PASSWORD"], home, warehouse]
    look()

with DAG("paths"):
    from airflow_local_settings import OWNER
    @task
    def python():
        return OWNER, Path("/usr/local/airflow/data/rates.csv").read_text()
    python()
    BashOperator(task_id="bash", bash_command="cat /opt/airflow/data/rates.csv")
    BashOperator(task_id="home", bash_command="cat $AIRFLOW_HOME/data/rates.csv")

with DAG("leaky"):
    @task
    def give():
        passwords = [BaseHook.get_connection(name).password for name in ("local", "from_the_ui")]
        print(os.environ["PARTNER_KEY"], os.getenv("AIRFLOW_VAR_CURRENCY", "USD"))
        return passwords
    @task
    def fail():
        raise ValueError(f"401 for url: https://partner.invalid/?k={os.environ['PARTNER_KEY']}")
    give() >> fail()

with DAG("reach"):
    @task
    def python():
        import urllib.request
        return urllib.request.urlopen("http://partner.test:8000/").status
    @task
    def driver():
        import psycopg2
        psycopg2.connect("postgresql://partner.test:8000/shop?connect_timeout=2")
    python(), driver()
    BashOperator(task_id="curl", bash_command="curl -sSo /dev/null partner.test:8000", env={})

with DAG("chat"):
    @task
    def post():
        api = SlackHook(slack_conn_id="BOT")
        webhook = SlackWebhookHook(slack_webhook_conn_id="kept_in_a_vault")
        # Looked at first, so that a fault in the lab could not send these anywhere else.
        for address in (api.client.base_url, webhook.client.url):
            assert address.startswith(("http://127.0.0.1:", "http://inbox:"))
        api.call("chat.postMessage", json={"channel": "#ops", "text": "by token"})
        webhook.send(text="by an undefined connection")
    post()
"""
NEEDY = """
import cosmos
import cowsay
from airflow.providers.google.cloud.hooks.gcs import GCSHook
from airflow.sdk import DAG, Variable
BUCKET, REGION = Variable.get("bucket"), Variable.get("region")
"""
POLICIES = """
from airflow.exceptions import AirflowClusterPolicyViolation
SQL_ALCHEMY_CONN = "sqlite:////nowhere/other.db"
OWNER = "the-team"

def task_policy(task):
    task.owner = OWNER

def dag_policy(the_dag):
    the_dag.is_paused_upon_creation = False
    if the_dag.dag_id == "forbidden":
        raise AirflowClusterPolicyViolation("That id is forbidden.")
"""
EMPTY_DAG = "from airflow.sdk import DAG\ndag = DAG({!r}, is_paused_upon_creation=False)\n"
FILES = {
    "dags/probe.py": PROBE,
    "dags/needs_package.py": NEEDY,
    "dags/needs_helper.py": "from airflow.sdk import DAG\nimport include.broken\n",
    "dags/twin_a.py": EMPTY_DAG.format("twin"),
    "dags/twin_b.py": EMPTY_DAG.format("twin"),
    "dags/drafts/old.py": "from airflow.sdk import DAG\n1 / 0\n",
    "dags/.airflowignore": "drafts\n",
    "include/broken.py": "\nRATE = {}['rate']\n",
    "plugins/broken_plugin.py": "import os\nimport pandas\n",
    "requirements.txt": "# nothing yet\n",
    "config/airflow_local_settings.py": POLICIES,
    "data/rates.csv": "USD,1400",
    "dags/forbidden.py": EMPTY_DAG.format("forbidden"),
    "notebooks/analysis.ipynb": "{}",
    "Dockerfile": "FROM the-teams-own-image\n",
    "docker-compose.override.yml": "not for the lab: [",
}
LEFT_INSIDE = {".gitignore", "repository", "mine", "kept"}
MORE_ENV = """\
AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=sqlite:////nowhere/other.db
AIRFLOW_CONN_BOT='{"conn_type": "slack", "password": "x", "extra": {"base_url": "http://s.invalid"}}'
AIRFLOW_CONN_LOCAL=postgres://me:local-made-up@localhost:5433
PARTNER_KEY=partner-made-up
POSTGRES_PASSWORD='the $team "own"'
"""


@pytest.fixture(scope="module")
def root(cold_start, tmp_path_factory):
    root = shutil.copytree(SAMPLE, tmp_path_factory.mktemp("team") / "우리 $repo")
    for name, content in (FILES | {".env": (root / ".env").read_text() + MORE_ENV}).items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(content)
    for step in (["init"], ["add", "--force", "."], ["commit", "-m", "Ours"]):
        git(root, *step)
    yield root
    runtime.reset(project_at(root))


@pytest.fixture(scope="module")
def started(request, root, command):
    on = request.config.getoption("--runtime")
    done = command(root.parent, "up", "--project", root.name, "--runtime", on)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def team(root, started, monkeypatch):
    monkeypatch.chdir(root / "notebooks")
    return lab.start()


def test_up_says_where_it_departs_from_the_project(started):
    assert "redirected to the lab's inbox: team_slack, bot." in started
    assert "warehouse  (postgres at warehouse.invalid:5432)" in started
    assert "AIRFLOW__CORE__EXECUTOR\n  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN" in started
    assert "could not import plugins/broken_plugin.py" in started
    assert "sample-password" not in started


def test_every_dag_is_listed_and_paused_and_every_error_has_its_cause(root, started, command):
    listed = json.loads(command(root / "include", "dags", "--json").stdout)
    ids = ["chat", "leaky", "nightly_export", "paths", "probe", "reach", "regional_sales", "twin"]
    assert {dag["dag_id"]: dag["paused"] for dag in listed["dags"]} == dict.fromkeys(ids, True)
    errors = {e["file"]: f"{e['cause']}\n{e['next_step']}" for e in listed["import_errors"]}
    assert errors.keys() == {
        "dags/forbidden.py",
        "dags/needs_helper.py",
        "dags/needs_package.py",
        "dags/twin_b.py",
        "plugins/broken_plugin.py",
    }
    assert "include/broken.py, line 2" in errors["dags/needs_helper.py"]
    assert "Add astronomer-cosmos to requirements.txt" in errors["dags/needs_package.py"]
    assert "That id is forbidden." in errors["dags/forbidden.py"]
    assert "dags/twin_a.py" in errors["dags/twin_b.py"]
    assert "line 2: import pandas" in errors["plugins/broken_plugin.py"]
    assert "pandas is not installed" in errors["plugins/broken_plugin.py"]
    needs = {kind: set(names) for kind, names in listed["needs"].items()}
    assert needs["packages"] >= {"astronomer-cosmos", "apache-airflow-providers-google", "pandas"}
    assert needs["modules"] == {"cowsay"}
    assert needs["variables_at_import"] == {"bucket"}
    assert needs["root_imports"] == {"include"}
    gate = command(root, "dags", "--check")
    assert (gate.returncode, gate.stdout.splitlines()[-1]) == (1, "8 DAGs, 5 import errors.")


def test_the_teams_policies_apply_and_a_path_of_its_image_works_or_is_explained(team):
    run = team.trigger("paths").wait()
    assert team.api.get("/dags/paths/tasks/bash")["owner"] == "the-team"
    assert run["home"].xcom() == "USD,1400"
    if team.workspace.state.runtime == "compose":
        assert (run["bash"].xcom(), *run["python"].xcom()) == ("USD,1400", "the-team", "USD,1400")
    else:
        told = str(run.explain())
        assert "a path under /opt/airflow, which exists only in a container" in told
        assert "a path under /usr/local/airflow, which exists only in a container" in told


def test_listing_the_dags_never_restarts_airflow(root, started, command):
    plugin = root / "plugins" / "added_later.py"
    plugin.write_text("1 / 0\n")
    try:
        listed = command(root, "dags").stdout
    finally:
        plugin.unlink()
    assert "`lab up` restarts Airflow with them." in listed
    assert "added_later.py" not in listed  # an Airflow that had restarted would report its error


def test_a_dag_gets_its_plugin_module_sql_pool_and_variable(team):
    assert team.trigger("regional_sales").wait()["report"].xcom() == "Sales in Seoul: 220"
    assert team.api.get("/pools/warehouse")["slots"] == 2


def test_settings_reach_tasks_and_another_host_only_once_it_is_named(team):
    def look():
        return team.trigger("probe").wait()["look"].xcom()

    assert look() == ["KRW", "KRW", 'the $team "own"', True, "AirflowSecretsBackendAccessDenied"]
    team.set_variable("currency", "EUR")
    lab.start(allow_connections=["warehouse"])
    assert look() == ["EUR", "EUR", 'the $team "own"', True, "warehouse.invalid"]


def test_an_edit_of_the_settings_reaches_a_dag_that_reads_them_as_it_is_parsed(team, root):
    team.dag("probe")
    file = root / "airflow_settings.yaml"
    file.write_text(
        file.read_text().replace("seoul", "busan").replace("pool_name: w", "pool_name: x")
    )
    try:
        lab.start().dag("probe")
        assert team.api.get("/dags/probe")["description"] == "busan"
        assert {p["name"] for p in team.api.all("/pools", "pools")} == {"default_pool", "xarehouse"}
    finally:
        git(root, "checkout", file.name)


def test_no_secret_shows_in_a_view_a_command_or_a_cells_output(team, root, command):
    made_elsewhere = {"connection_id": "from_the_ui", "conn_type": "http", "password": "ui-made-up"}
    team.api.post("/connections", made_elsewhere)
    run = team.trigger("leaky").wait()
    assert run["give"].xcom() == ["local-made-up", "ui-made-up"]
    assert "*** KRW" in run["give"].log()
    views = [run, run.xcoms(), run.explain(), run["give"], run["give"].log(), run["fail"].log()]
    code = "import lab\nprint(x := lab.start().dag('leaky').runs()[0]['give'].xcom())\nint(x[0])"
    notebook = new_notebook(cells=[new_code_cell(code)])
    options = {"kernel_manager_class": ThisPython, "kernel_name": "python3", "allow_errors": True}
    NotebookClient(notebook, **options).execute()
    shown = [*map(str, views), *(view._repr_html_() for view in views)]
    shown += [command(root, "explain", "leaky").stdout, str(notebook.cells[0].outputs)]
    assert [text for text in shown if "made-up" in text] == []
    assert "?k=***" in shown[-2]
    assert "['***', '***']" in shown[-1]


def test_a_password_that_was_removed_does_not_go_to_the_new_host(team, root):
    file = root / ".env"
    file.write_text(file.read_text().replace("me:local-made-up@localhost", "me@127.0.0.1"))
    try:
        stored = lab.start().api.get("/connections/local")
    finally:
        git(root, "checkout", file.name)
    assert (stored["host"], stored["password"]) == ("127.0.0.1", None)


@pytest.mark.compose
@pytest.mark.core
def test_the_containers_reach_a_neighbour_only_once_it_is_named(team):
    """The mock is a container on the stack's own network. tests/gate has the embedded runtime."""
    network = f"--network={ComposeProject(team.workspace).name}_default"
    options = ["--detach", "--rm", network, "--network-alias=partner.test", "--entrypoint=python"]
    image = compose_image.name(team.workspace)
    mock = docker.output_of("run", *options, image, "-u", "-m", "http.server")
    try:
        for task in team.trigger("reach").wait():
            assert task.state == "failed"
            assert "`lab up --allow-host partner.test`" in task.log()
        assert docker.run("logs", mock).stderr == ""
        lab.start(allow_hosts=["partner.test"])
        run = team.trigger("reach").wait()
        assert (run["python"].xcom(), run["curl"].state) == (200, "success")
        assert "OperationalError" in run["driver"].log()  # the mock is no PostgreSQL
    finally:
        docker.run("rm", "--force", mock)


def test_every_slack_connection_leads_to_the_inbox(team):
    run = team.trigger("chat").wait()
    assert run.state == "success", run
    team.slack.wait_for("by token", since=run)
    team.slack.wait_for("by an undefined connection", since=run)
    team.trigger("nightly_export").wait()
    team.slack.wait_for("export failed", since=run)
    team.dag("nightly_export").wait()


def test_a_learners_dag_stays_in_the_state_folder_and_is_explained(team):
    code = """from airflow.sdk import DAG, task
from include.money import with_tax
with DAG("tryout", is_paused_upon_creation=False, on_failure_callback=lambda _: print("told")):
    @task
    def divide():
        return with_tax(1) / 0
    divide()
"""
    dag = add_dag.add_text(team._local, "tryout.py", code)
    assert (dag.shown_file, dag.paused) == (".lab/mine/tryout.py", True)
    run = team.trigger("tryout").wait()
    assert ".lab/mine/tryout.py, line 6" in str(run.explain())
    assert "told" in dag.processor_log(since=run)
    with pytest.raises(lab.DagImportError, match=r"\.lab/mine/tryout\.py, line 1"):
        add_dag.add_text(team._local, "tryout.py", f"1 / 0\n{code}")
    (team.workspace.added / "tryout.py").unlink()


def test_the_other_commands_work_inside_and_only_the_state_folder_is_written(team, root, command):
    assert json.loads(command(root / "dags", "status", "--json").stdout)["healthy"]
    assert command(root, "airflow", "variables", "get", "region").stdout.endswith("seoul\n")
    for args in (["explain", "twin"], ["logs", "scheduler"], ["check"]):
        done = command(root, *args)
        assert done.returncode == 0, done.stderr
    assert git(root, "status", "--short", "--ignored") == "!! .lab/\n"
    assert {path.name for path in (root / ".lab").iterdir()} <= LEFT_INSIDE


def test_a_changed_plugin_is_taken_up_by_a_restart(team, root, capsys):
    (root / "plugins" / "broken_plugin.py").write_text("")
    team.dag("regional_sales")
    assert "Restarted Airflow, to load a change to plugins/" in capsys.readouterr().err
    assert not [e for e in team.import_errors() if e.file.startswith("plugins/")]
