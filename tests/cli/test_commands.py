"""The `lab` command, `af.cli`, and connections."""

import json
import subprocess
import sys

import pytest

import lab
from lab.course.layout import notebooks_of


def test_status_has_the_address_and_only_its_text_has_the_login(af, command):
    status = json.loads(command(notebooks_of(af.workspace), "status", "--json").stdout)
    assert (status["runtime"], status["url"], status["healthy"]) == ("embedded", af.url, True)
    password = af.workspace.state.secrets.password
    assert password not in str(status) + str(af) + af._repr_html_()
    assert password in command(af.workspace.root, "status").stdout


def test_logs_show_a_component_or_suggest_one(af, command):
    assert (
        "Starting the scheduler"
        in command(af.workspace.root, "logs", "scheduler", "-n", "999999").stdout
    )
    assert "Did you mean 'scheduler'" in command(af.workspace.root, "logs", "shceduler").stderr


def test_lab_airflow_is_the_real_command(af, command):
    done = command(af.workspace.root, "airflow", "pools", "list", "-o", "json")
    assert "default_pool" in [pool["pool"] for pool in json.loads(done.stdout)]


def test_an_old_backfill_command_is_translated_and_not_run(af, command):
    old = "dags backfill -s 2021-01-01 -e 2021-01-02 --local backfill_tutorial"
    done = command(af.workspace.root, "airflow", *old.split())
    for text in (done.stdout, str(af.cli(f"airflow {old}"))):
        assert "airflow backfill create --dag-id backfill_tutorial" in text
        assert "--local" in text
    assert len(af.dag("backfill_tutorial").runs("2021-01-01", "2021-01-02")) == 0


@pytest.mark.slow
def test_cli_shows_what_a_tested_task_said(af, add):
    code = """
        import logging
        from airflow.sdk import DAG, task
        with DAG("cli_tested"):
            @task
            def speak():
                print("printed")
                logging.getLogger(__name__).info("logged [twice]")
                return 7
            speak()
    """
    add("cli_tested.py", code)
    shown = af.cli("tasks test cli_tested speak").gist
    assert "printed\nlogged [twice]\nDone. Returned value was: 7" in shown
    assert "DagBag from" not in shown


def test_cli_hides_the_workspaces_secrets_and_starts_no_server(af):
    shown = af.cli("connections get slack_connection -o json")
    assert "/services/alerts/***" in shown
    assert af.workspace.state.secrets.inbox not in shown
    with pytest.raises(lab.BadInput, match="starts a server"):
        af.cli("standalone")
    with pytest.raises(lab.BadInput, match="quote"):
        af.cli("dags trigger 'x")


def test_a_part_of_a_webhook_url_never_becomes_a_connection(af):
    with pytest.raises(lab.BadInput, match="complete webhook URL"):
        af.connect_slack("partial", url="T000/B000/XXXX")
    with pytest.raises(lab.NotFound):
        af.api.get("/connections/partial")


def test_without_airflow_everything_says_so_briefly(own_workspace, command):
    with pytest.raises(lab.NotRunning, match=r"lab\.start\(\)"):
        lab.Airflow(own_workspace).dag("anything")
    done = command(own_workspace.root, "airflow", "dags", "list")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 2)
    assert not json.loads(command(own_workspace.root, "status", "--json").stdout)["healthy"]


def test_outside_a_workspace(tmp_path, command):
    done = command(tmp_path, "up")
    assert done.returncode == 2
    assert "lab init DIR" in done.stderr
    assert "Traceback" not in done.stderr


def test_reset_asks_first_and_keeps_the_learners_files(own_workspace, command):
    kept = [own_workspace.added / "a.py", own_workspace.private / "progress.json"]
    for file in (*kept, own_workspace.logs / "old.log"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    assert command(own_workspace.root, "reset", answer="n\n").returncode == 1
    assert own_workspace.logs.exists()
    assert command(own_workspace.root, "reset", "--yes").returncode == 0
    assert not own_workspace.history.exists()
    assert all(file.exists() for file in kept)


def test_the_notebook_side_never_loads_airflow():
    code = "import lab, lab.cli, sys; lab.start, lab.scan, lab.exercise; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "lab.client.airflow" in loaded
    assert "airflow" not in loaded
