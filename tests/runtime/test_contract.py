"""What every runtime must do. `--runtime` chooses the one under test."""

import json
import shutil
from datetime import date

import httpx
import psutil
import pytest

import lab
from lab import course, runtime, wait
from lab.runtime import COMPONENTS

pytestmark = [pytest.mark.both_runtimes, pytest.mark.core]

HELLO = """
from airflow.sdk import dag, task

@dag
def {name}():
    @task
    def greet():
        print("{word}")
        return "{word}"
    greet()

{name}()
"""


@pytest.fixture
def name(request):
    return request.config.getoption("--runtime")


@pytest.fixture
def chosen(af):
    return runtime.runtime_of(af.workspace)


def test_status_names_the_runtime_and_finds_every_component_healthy(af, name, command):
    status = json.loads(command(af.workspace.root, "status", "--json").stdout)
    assert (status["runtime"], status["url"], status["healthy"]) == (name, af.url, True)
    assert {status["components"][component] for component in COMPONENTS} == {"healthy"}


def test_starting_again_attaches_to_the_same_scheduler(af):
    def schedulers():
        return [job["id"] for job in af.api.all("/jobs", "jobs", job_type="SchedulerJob")]

    before = schedulers()
    assert lab.start(af.workspace.root).url == af.url
    assert schedulers() == before != []


def test_an_edited_dag_runs_and_its_log_opens(af, add):
    for word in ("first", "other"):
        add("contract_edit.py", HELLO.format(name="contract_edit", word=word))
        task = af.trigger("contract_edit").wait()["greet"]
        assert task.xcom() == word
        assert word in str(task.log())
    assert httpx.get(task.log().url, trust_env=False).status_code == 200

    logs = af.workspace.logs / "dag_id=contract_edit"
    assert list(logs.rglob("*.log"))
    af.dag("contract_edit").reset()
    assert not logs.exists()


@pytest.mark.parametrize("creator", ["notebook", "task"])
def test_both_sides_write_the_shops_database(af, add, creator):
    add(
        "contract_rows.py",
        """
        import shop
        from airflow.sdk import dag, task

        @dag
        def contract_rows():
            @task
            def insert():
                with shop.database() as database:
                    database.execute("CREATE TABLE IF NOT EXISTS contract (side)")
                    database.execute("INSERT INTO contract VALUES ('task')")
            insert()

        contract_rows()
        """,
    )
    (af.workspace.data / "shop.db").unlink(missing_ok=True)
    if creator == "notebook":
        af.sql("CREATE TABLE contract (side)")
    assert af.trigger("contract_rows").wait().state == "success"
    af.sql("INSERT INTO contract VALUES ('notebook')")
    assert af.sql("SELECT side FROM contract").rows == (("task",), ("notebook",))


def test_a_query_keeps_the_types_of_its_values(af):
    values = ["한글\n'", 2**62, float("inf"), b"\x00\xff", None]
    assert af.sql("SELECT ?, ?, ?, ?, ?", values).rows == (tuple(values),)
    assert af.sql("SELECT :day", {"day": date(2024, 1, 2)}).rows == (("2024-01-02",),)
    for query, given in [("SELECT ?", [object()]), ("SELECT ?", [2**70]), ("SELEC 1", [])]:
        with pytest.raises(lab.BadInput, match="SQLite"):
            af.sql(query, given)


def test_a_task_inherits_no_secret_and_its_output_is_logged_once(af, add, chosen):
    add(
        "contract_environment.py",
        """
        import os
        from airflow.sdk import DAG, task

        with DAG("contract_environment"):
            @task
            def look():
                print("said by the task alone")
                # Reversed, so that neither Airflow nor the lab masks a secret in it.
                return {name: value[::-1] for name, value in os.environ.items()}
            look()
        """,
    )
    task = af.trigger("contract_environment").wait()["look"]
    given = {
        (kind, name)
        for kind, secret in vars(af.workspace.state.secrets).items()
        for name, value in task.xcom().items()
        if secret in value[::-1]
    }
    assert given == {("inbox", "AIRFLOW_CONN_SLACK_FROM_ENV")}  # a connection, which tasks use
    assert "said by the task alone" in task.log()
    assert "said by the task alone" not in chosen.logs("scheduler", 100_000)


def test_a_dag_callback_reaches_the_inbox_with_a_link_that_opens_from_here(af, add):
    dag = add(
        "contract_callback.py",
        """
        from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
        from airflow.sdk import dag, task

        def tell(context):
            hook = SlackWebhookHook(slack_webhook_conn_id="slack_from_env")
            hook.send(text="contract " + context["ti"].log_url)
            print("told the inbox")

        @dag(on_success_callback=tell)
        def contract_callback():
            @task(on_success_callback=tell)
            def nothing(): ...
            nothing()

        contract_callback()
        """,
    )
    run = af.trigger("contract_callback").wait()
    link = af.slack.wait_for("contract ", since=run).text.split()[1]
    assert link.startswith(f"{af.url}/dags/contract_callback/")
    assert httpx.get(link, trust_env=False).status_code == 200
    wait.until(
        lambda: "told the inbox" in dag.processor_log(run) or None,
        timeout=60,
        give_up=lambda: AssertionError(dag.processor_log(run).text),
    )


def test_the_cli_gives_the_same_words_and_paths(af):
    assert af.cli("config get-value core dags_folder").gist == "dags"
    # An argument is never read by a shell.
    refused = af.cli(["한글 $HOME; 'x'"])
    assert refused.exit_code == 2
    assert "한글 $HOME; 'x'" in refused


def test_a_command_past_its_deadline_is_ended(af, add):
    endless = HELLO.format(name="contract_endless", word="never")
    add("contract_endless.py", endless.replace('print("never")', "import time; time.sleep(600)"))
    with pytest.raises(lab.Stuck, match="had not ended"):
        pytest.fail(str(af.cli("tasks test contract_endless greet", timeout=1)))

    def running():
        lines = [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]
        return [line for line in lines if line[-2:] == ["contract_endless", "greet"]]

    wait.until(lambda: not running() or None, timeout=30, give_up=lambda: AssertionError(running()))


def test_each_component_has_output_of_its_own(chosen):
    assert "The inbox listens" in chosen.logs("inbox", 1000)
    assert "Starting the scheduler" in chosen.logs("scheduler", 100_000)
    assert len(chosen.logs("api-server", 2).splitlines()) == 2
    with pytest.raises(lab.NotFound, match="Did you mean 'scheduler'"):
        chosen.logs("schedular", 5)


def test_the_other_runtime_is_refused_while_this_one_is_up(af, name):
    other = "embedded" if name == "compose" else "compose"
    with pytest.raises(lab.BadInput, match=f"(?s)already up on the {name} runtime.*lab down"):
        lab.start(af.workspace.root, runtime=other)
    assert runtime.status(af.workspace).healthy


def test_down_keeps_the_history_and_reset_wipes_only_that(cold_start, own_workspace, name):
    workspace = own_workspace
    for file in ("docker-compose.yaml", "Dockerfile"):
        shutil.copy(course.home() / file, workspace.root)
    dag_file = workspace.dags / "life.py"
    dag_file.write_text(HELLO.format(name="life", word="remembered"))
    runtime.down(workspace)  # harmless before the first start

    af = lab.start(workspace.root, runtime=name)
    assert af.trigger("life").wait().state == "success"
    httpx.post(af.slack.webhook_url(), json={"text": "kept"}, trust_env=False).raise_for_status()
    url = af.url
    runtime.down(workspace)
    assert set(runtime.status(workspace).components.values()) == {"stopped"}
    with pytest.raises(lab.NotRunning):
        af.dag("life")

    af = lab.start(workspace.root)
    assert (workspace.state.runtime, af.url) == (name, url)
    (run,) = af.dag("life").runs()
    assert "remembered" in run["greet"].log()
    assert [message.text for message in af.slack.messages()] == ["kept"]

    runtime.reset(workspace)
    assert not workspace.history.exists()
    af = lab.start(workspace.root)
    assert len(af.dag("life").runs()) == len(af.slack.messages()) == 0
    assert dag_file.read_text() == HELLO.format(name="life", word="remembered")
