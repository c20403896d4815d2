"""A Hub whose instructor has set the limits: a minute of idleness, and 1.5 cores."""

import json
import shlex
from dataclasses import replace

import nbformat
import pytest
from playwright.sync_api import expect

from lab import wait
from tests.hub.classroom import MINUTE, Hub, Learner, ask, docker, sees

pytestmark = pytest.mark.hub
# The timeout, and several of the culler's rounds.
PAST_THE_TIMEOUT = 100
DAG = """%%dag left_running.py
import pathlib, time
from airflow.sdk import dag, task

@dag(params={"seconds": 0})
def left_running():
    @task
    def nap(params):
        if not (pathlib.Path.home() / "printed").exists():  # so, before the server stops
            time.sleep(params["seconds"])

    nap()

left_running()
"""
RUNS = """af.trigger("left_running", run_id="finished").wait()
af.trigger("left_running", {"seconds": 3600}, run_id="cut_short");"""
PRINT_THEN_KEEP_SILENT = f"""import pathlib, time
for _ in range({PAST_THE_TIMEOUT}):
    print("Still printing")
    time.sleep(1)
(pathlib.Path.home() / "printed").touch()
time.sleep(3600)"""


@pytest.fixture(scope="module")
def strict_hub():
    with Hub(settings={"LEARNER_IDLE_MINUTES": "1", "LEARNER_CPUS": "1.5"}).running() as made:
        yield made


@pytest.fixture(scope="module")
def learner(strict_hub, new_page):
    made = Learner(strict_hub, "idler", strict_hub.add("idler")["idler"], new_page())
    made.log_in()
    made.wait_for_kernel()
    return made


def test_the_cpu_limit_reaches_the_container(learner):
    assert learner.cpu_limit() == 1.5


def test_an_open_jupyterlab_keeps_its_server(learner):
    [container] = learner.hub.made("ps")
    learner.page.wait_for_timeout(PAST_THE_TIMEOUT * 1000)
    assert learner.hub.made("ps") == [container]


def test_an_idle_server_stops_and_its_learner_comes_back_to_their_work(learner):
    sources = ("import lab\naf = lab.start()", DAG, RUNS, PRINT_THEN_KEEP_SILENT)
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source) for source in sources],
        metadata={"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    )
    learner.shell(f"echo {shlex.quote(json.dumps(notebook))} > my-lessons/idle.ipynb")
    learner.open("idle")
    learner.run_all()
    printing = learner.page.locator(".jp-OutputArea", has_text="Still printing")
    expect(printing).to_be_visible(timeout=10 * MINUTE)  # as long as a lesson may take
    learner.save()
    learner.page.goto("about:blank")
    work = "sha256sum my-lessons/*.ipynb dags/mine/*.py"
    before = learner.shell(work).stdout

    # Neither the busy kernel nor the running task keeps it, once nothing is printed.
    wait.until(
        lambda: None if learner.hub.made("ps", "--all") else True,
        timeout=600,
        give_up=lambda: AssertionError("The idle server was not stopped."),
    )
    assert "Culling server idler" in learner.hub.compose("logs", "hub").stdout

    page = learner.page
    page.goto(f"{learner.url}/airflow/")  # with the login from before
    page.locator("#start", has_text="Launch").click()
    sees(page, "Welcome")
    assert learner.shell(work).stdout == before
    learner.shell("test -f ~/printed")  # so printing had kept the server, with no tab open

    runs = "/dags/left_running/dagRuns"
    assert ask(page, runs, "POST", {"dag_run_id": "new", "logical_date": None})[0] == 200

    def ended():
        found = {run["dag_run_id"]: run["state"] for run in ask(page, runs)[1]["dag_runs"]}
        return found if set(found.values()) <= {"success", "failed"} else None

    states = wait.until(ended, timeout=180, give_up=lambda: AssertionError(ask(page, runs)))
    # Airflow starts the tasks of a dead scheduler again.
    assert states == dict.fromkeys(("finished", "cut_short", "new"), "success")
    page.goto("about:blank")


def test_zero_turns_both_limits_off(learner):
    """After the tests that need the first settings, since it restarts the Hub."""
    hub = replace(learner.hub, settings={"LEARNER_IDLE_MINUTES": "0", "LEARNER_CPUS": "0"})
    hub.compose("up", "--wait")
    learner.page.context.clear_cookies()
    learner.log_in()
    learner.wait_for_kernel()
    assert learner.cpu_limit() is None
    processes = docker("top", hub.compose("ps", "--quiet", "hub").stdout.strip()).stdout
    assert "jupyterhub_config" in processes
    assert "idle_culler" not in processes


def test_a_bad_value_stops_the_hub_and_its_log_says_why(strict_hub):
    hub = replace(strict_hub, settings={"LEARNER_CPUS": "two"})
    assert hub.compose("up", "--wait", check=False).returncode != 0
    log = hub.compose("logs", "hub").stdout
    assert "LEARNER_CPUS is 'two'. Set it to a number" in log
    assert "Traceback" not in log
