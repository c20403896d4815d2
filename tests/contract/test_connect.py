"""`lab.connect` on a stock Airflow: what it leaves alone, and what it says of bad input."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import time
import uuid
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import httpx
import jwt
import nbformat
import papermill
import pytest

import lab
from lab import course
from lab.errors import ServerError
from lab.workspace.state import free_port
from tests import stock
from tests.contract.proxy import PREFIX, in_front_of
from tests.waiting import until

LOGIN = ("POST", "/auth/token")
MORE_DAGS = """
from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

for dag_id in ("looked_at", "many_runs", "left_paused"):
    with DAG(dag_id):
        BashOperator(task_id="work", bash_command="exit 3")

with DAG("daily", schedule="@daily", start_date=datetime(2022, 1, 1)):
    BashOperator(task_id="work", bash_command="true")

with DAG("slow"):
    BashOperator(task_id="work", bash_command="sleep 8")
"""
CORE_DAGS_IN_A_NOTEBOOK = [
    "import lab\naf = lab.connect(url, read_only=False)\naf",
    'af.trigger("test_slack_notification", unpause=True).wait()',
    'run = af.trigger("xcom_tutorial", unpause=True).wait()\nprint(run.explain())\nrun.xcoms()',
    'af.dag("conf_target_dag").unpause()\n'
    'parent = af.trigger("conf_trigger_dag", {"passenger": "a parcel"}, unpause=True)\n'
    "[child] = parent.triggered_runs().wait()\nprint(parent.explain())\nchild['print_conf'].log()",
    'fill = af.backfill("backfill_tutorial", "2022-10-01", "2022-10-03", unpause=True).wait()\n'
    "print(fill.runs[0].explain())\nfill",
]


@pytest.fixture(scope="module", params=stock.params("connect"))
def server(request, tmp_path_factory, cold_start):
    home = tmp_path_factory.mktemp("stock")
    shutil.copytree(course.home() / "dags", home / "dags", ignore=shutil.ignore_patterns("mine"))
    (home / "dags" / "more.py").write_text(MORE_DAGS)
    (home / "dags" / "broken.py").write_text("from airflow.sdk import DAG\nimport pandas\n")
    with stock.standalone(request.param, home) as started:
        api = started.connect().api
        until(lambda: len(api.dags.find()) == 12 and api.dags.import_errors())
        yield started


@pytest.fixture(scope="module")
def failed(server):
    return server.connect(read_only=False).trigger("looked_at", unpause=True).wait()


@pytest.fixture
def proxy(server):
    with in_front_of(server.url) as started:
        yield started


def token_of(server, **changes):
    login = {"username": "admin", "password": stock.PASSWORDS["admin"]}
    token = httpx.post(f"{server.url}/auth/token", json=login, trust_env=False).json()
    claims = jwt.decode(token["access_token"], options={"verify_signature": False})
    header = jwt.get_unverified_header(token["access_token"])
    return jwt.encode(claims | changes, stock.JWT_SECRET, header["alg"], header)


def test_the_core_dags_are_triggered_backfilled_and_explained_in_a_notebook(
    server, tmp_path, monkeypatch
):
    cells = [f"url = {server.url!r}", *CORE_DAGS_IN_A_NOTEBOOK]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbformat.write(notebook, file := tmp_path / "staging.ipynb")
    for name, value in stock.login_variables().items():
        monkeypatch.setenv(name, value)
    papermill.execute_notebook(
        file, file, kernel_name="python3", language="python", cwd=tmp_path, progress_bar=False
    )
    saved = file.read_text("utf-8")
    for words in [
        f"Connected to Airflow {server.version} at {server.url}, with the right to make changes.",
        "failed_job failed.",
        "The on_failure_callback of failed_job raised an exception",
        "XComs of xcom_tutorial",
        "Welcome aboard, a parcel",
        "Backfill of backfill_tutorial: success (3 success)",
    ]:
        assert words in saved
    assert saved.count("Nothing to explain") == 3
    assert stock.PASSWORDS["admin"] not in saved
    assert [path.name for path in tmp_path.iterdir()] == ["staging.ipynb"]


def test_by_default_nothing_that_changes_state_is_sent(server, proxy, failed):
    af = server.connect(url=proxy.url)
    dag = af.dag("looked_at")
    run = dag.runs()[0]
    looks = [dag.explain(), dag.source(), run.wait(), run.explain(), run.timeline(), run.xcoms()]
    assert all(map(str, [*looks, run["work"].log(), run.triggered_runs(), dag.wait()]))
    changes = [
        lambda: af.trigger("looked_at"),
        lambda: af.trigger("left_paused", unpause=True),
        lambda: af.backfill("backfill_tutorial", "2022-09-01", "2022-09-02"),
        lambda: run.mark("success"),
        lambda: af.api.post("/variables", {"key": "a", "value": "b"}),
        lambda: af.api.put("/backfills/1/pause"),
        lambda: af.api.patch("/dags/looked_at", {"is_paused": True}),
        lambda: af.api.delete("/dags/looked_at"),
        lambda: af.api.request("delete", "/api/v2/dags/looked_at"),
        *(run.clear, run["work"].clear, dag.pause, dag.unpause),
    ]
    for change in changes:
        with pytest.raises(lab.Refused, match="is read-only") as refused:
            change()
        assert "read_only=False" in refused.value.next_step
    assert proxy.writes == [LOGIN]


def test_each_read_back_shows_what_the_api_gives_and_says_what_is_missing(server, proxy, failed):
    af = server.connect(url=proxy.url)
    run = af.dag("looked_at").runs()[0]
    values, arguments = str(run.values()), run["work"].arguments()
    assert "was given bash_command = 'exit 3' (str, 6 characters), as Airflow rendered" in values
    assert "This Airflow does not record what a task asks for" in values
    assert arguments["bash_command"].value.text == "'exit 3'"
    assert "Only the templated arguments are shown" in str(arguments)
    assert "does not say which callbacks there are" in str(run.alerts())
    assert "a pull that found nothing" in run.explain()

    preview = af.dag("daily").preview()
    assert (preview.words, len(preview)) == ("0 0 * * * (At 00:00)", 1)
    assert "9 logical dates from" in str(preview)
    assert "gives only the next run" in str(preview)
    with pytest.raises(lab.Refused, match="from another date"):
        af.dag("daily").preview("2022-01-01")
    assert proxy.writes == [LOGIN]


def test_it_never_resets_adds_files_or_unpauses_unasked_and_says_so(server, proxy, failed):
    af = server.connect(url=proxy.url, read_only=False)
    dag = af.dag("left_paused")
    for action in [
        dag.reset,
        lambda: dag.processor_log(since=failed),
        lambda: af.add_dag(__file__),
        lambda: af.cli("dags list"),
        lambda: af.sql("SELECT 1"),
        lambda: af.slack,
        lambda: af.set_pool("ovens", 1),
        lambda: af.set_variable("a", "b"),
        lambda: af.set_connection("a", "http://localhost"),
        lambda: af.connect_slack("a"),
    ]:
        with pytest.raises(lab.Refused, match=r"The lab cannot .*, which it did not start"):
            action()
    with pytest.raises(lab.Refused, match="left_paused is paused, so a run could not start"):
        af.trigger("left_paused")
    with pytest.raises(lab.Refused, match="daily is paused, so a backfill could not start"):
        af.backfill("daily", "2022-09-01", "2022-09-02")
    assert proxy.writes == [LOGIN]


@pytest.mark.parametrize("ending", ["", "/", "/api/v2", "/dags/looked_at/runs?state=failed#top"])
def test_an_address_may_have_a_prefix_and_be_that_of_a_page(server, proxy, failed, ending):
    af = server.connect(url=proxy.url + ending)
    assert af.url == proxy.url
    assert af.dag("looked_at").runs()[0].url.startswith(f"{proxy.url}/dags/looked_at/runs/")


def test_a_wrong_address_is_named_and_gets_no_login(server, proxy):
    with pytest.raises(lab.BadInput, match="not as Airflow's API does") as wrong:
        server.connect(url=proxy.url.removesuffix(PREFIX))
    assert "It may have a path" in wrong.value.next_step
    with pytest.raises(lab.BadInput, match="not as Airflow's API does"):
        server.connect(url=f"{server.url}/mistyped")  # for which Airflow serves its home page
    proxy.overrides["/version"] = [302, 302]
    with pytest.raises(lab.BadInput, match=r"redirects to https://sign-in.invalid/start\.\n"):
        server.connect(url=proxy.url)
    assert proxy.writes == []


def test_a_wrong_login_is_named_and_not_shown(server, command, tmp_path):
    with pytest.raises(lab.Refused, match="rejected the username or the password") as refused:
        lab.connect(server.url, username="admin", password="wrong-Xk29fj")
    assert "wrong-Xk29fj" not in str(refused.value)
    done = command(tmp_path, "explain", "looked_at", "--url", server.url)
    assert (done.returncode, done.stdout) == (2, "")
    assert "needs a login" in done.stderr
    assert "AIRFLOW_API_TOKEN" in done.stderr


def test_an_expired_token_is_named_or_renewed(server):
    assert lab.connect(server.url, token=f"Bearer {token_of(server)}\n").dag("slow")
    expired = token_of(server, exp=int(time.time()) - 3600)
    for token in (expired, "not.a.token"):
        with pytest.raises(lab.Refused, match="rejected the token") as refused:
            lab.connect(server.url, token=token)
        assert token not in str(refused.value)
    af = server.connect()
    af.api.transport._token = expired
    assert af.dag("slow").dag_id == "slow"


def test_a_viewer_can_look_and_is_told_why_it_cannot_trigger(server, failed):
    af = server.connect("viewer", read_only=False)
    assert "non-zero exit code 3" in af.dag("looked_at").runs()[0].explain()
    with pytest.raises(lab.Refused, match="the role of this login does not allow it"):
        af.trigger("looked_at")


@pytest.mark.parametrize(
    ("forbidden", "words"),
    [
        ("/eventLogs", "the audit log"),
        ("/xcomEntries", "the run's XComs"),
        ("/logs/", "the logs of some tasks"),
        ("/dagSources", "the DAG's code"),
        ("/assets", "the DAG's assets"),
    ],
)
def test_an_explanation_names_what_the_role_may_not_read(server, proxy, failed, forbidden, words):
    run = server.connect(url=proxy.url).dag("looked_at").runs()[0]
    assert words not in run.explain()
    proxy.overrides[forbidden] = [403] * 20
    explanation = run.explain()
    assert words in explanation.caveat
    assert str(explanation).startswith("work failed")
    assert len(run.timeline()) == 1


def test_a_log_that_airflow_cannot_find_is_not_called_empty(server, failed):
    folder = server.home / "logs" / "dag_id=looked_at"
    hidden = folder.rename(folder.with_name("hidden"))
    try:
        assert "printed nothing" not in str(failed["work"].log())
        assert "work failed, and the lab could not read its log." in failed.explain()
    finally:
        hidden.rename(folder)


def test_a_busy_proxy_is_asked_again_but_never_to_repeat_a_change(server, proxy):
    af = server.connect(url=proxy.url, read_only=False)
    proxy.overrides["/dags/slow"] = [503]
    assert af.dag("slow").dag_id == "slow"
    proxy.overrides["/dagRuns"] = [503]
    with pytest.raises(lab.LabFault, match="status 503"):
        af.trigger("slow", unpause=False)
    assert proxy.writes == [LOGIN, ("POST", "/api/v2/dags/slow/dagRuns")]


def test_a_trigger_that_the_database_refused_is_sent_again(server, proxy):
    af = server.connect(url=proxy.url, read_only=False)
    proxy.overrides["/dagRuns"] = [500]
    run = af.trigger("left_paused", unpause=False)
    assert [each.run_id for each in af.dag("left_paused").runs()] == [run.run_id]
    assert proxy.writes.count(("POST", "/api/v2/dags/left_paused/dagRuns")) == 2


def test_a_pause_that_the_database_refused_is_sent_again_but_not_for_ever(server, proxy):
    af = server.connect(url=proxy.url, read_only=False)
    proxy.overrides["/dags/left_paused"] = [500, 500]
    af.api.dags.set_paused("left_paused", True)
    assert proxy.writes.count(("PATCH", "/api/v2/dags/left_paused")) == 3
    proxy.overrides["/dags/left_paused"] = [500, 500, 500]
    with pytest.raises(ServerError, match="status 500"):
        af.api.dags.set_paused("left_paused", True)


def test_a_backfill_that_airflow_made_only_in_part_is_made_again(server, monkeypatch):
    """As 3.1 and 3.2 leave it when SQLite refuses a write: with its first runs, and status 500."""
    af = server.connect(read_only=False)
    create = af.api.backfills.create

    def in_part(request):
        monkeypatch.undo()
        create(request)
        af.api.runs.delete("daily", af.api.runs.newest("daily")[0].run_id)
        error = ServerError("It failed.", next_step="")
        error.status = 500
        raise error

    monkeypatch.setattr(af.api.backfills, "create", in_part)
    fill = af.backfill("daily", "2022-10-01", "2022-10-03", unpause=False)
    assert [run.state for run in fill.runs] == ["queued"] * 3
    assert [each.is_paused for each in af.api.backfills.find("daily")][-2:] == [True, False]


def test_a_wait_polls_at_most_once_a_second(server, proxy):
    run = server.connect(url=proxy.url, read_only=False).trigger("slow", unpause=True)
    proxy.requests.clear()
    began = time.monotonic()
    assert run.wait().state == "success"
    assert len(proxy.requests) < 3 * (time.monotonic() - began)
    polls = [at for _, path, at in proxy.requests if "/dagRuns/" in path and "/task" not in path]
    assert sum(after - before >= 1 for before, after in pairwise(polls)) >= 5


def test_an_import_error_has_its_line_and_a_fix_for_that_server(server):
    [failure] = server.connect().import_errors()
    assert failure.error.evidence.startswith("dags/broken.py, line 2: import pandas")
    assert failure.error.next_step.endswith("requirements of that Airflow, and deploy it again.")


def copy_run(database, dag_id, copies):
    """Gives a DAG's only run, with its task, one copy for each hour before it."""
    with contextlib.closing(sqlite3.connect(database, timeout=60)) as db, db:
        db.row_factory = sqlite3.Row
        for table in ("dag_run", "task_instance"):
            row = dict(db.execute(f"SELECT * FROM {table} WHERE dag_id = ?", [dag_id]).fetchone())
            insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})"
            for number in range(copies):
                when = f"{datetime(2020, 1, 1) + timedelta(hours=number):%Y-%m-%d %H:%M:%S.%f}"
                changes = {"id": None, "logical_date": when, "run_after": when}
                if table == "task_instance":
                    task_id = uuid.uuid4()  # 3.1 stores it with dashes, and later versions without
                    changes = {"id": str(task_id) if "-" in row["id"] else task_id.hex}
                db.execute(insert, [*(row | changes | {"run_id": f"copy_{number}"}).values()])


def test_five_thousand_runs_are_paged_and_their_tasks_read_only_when_needed(server, proxy):
    af = server.connect(url=proxy.url, read_only=False)
    af.trigger("many_runs", unpause=True).wait()
    copy_run(server.home / "airflow.db", "many_runs", 4_999)
    proxy.requests.clear()
    runs = af.dag("many_runs").runs()
    assert str(runs).startswith("5,000 runs of many_runs")
    assert runs._repr_html_()
    assert len(proxy.requests) < 60
    assert runs[1].logical_date == datetime(2020, 1, 1, 1, tzinfo=UTC)
    assert [run["work"].state for run in runs[150:300]] == ["failed"] * 150
    assert len(runs[::1000]) == 5
    assert "non-zero exit code 3" in runs[-1].explain()
    assert "has 5,000 runs: 5,000 manual." in af.dag("many_runs").explain()
    assert len(af.dag("many_runs").runs("2020-01-02")) == 24
    assert len(proxy.requests) < 140


@pytest.mark.release
def test_airflow_2_is_named(tmp_path, cold_start):
    port = free_port()
    programs = stock.environment_of("2.11.2", as_of="2026-03-20")
    env = {"AIRFLOW_HOME": tmp_path, "HOME": tmp_path, "PATH": f"{programs}:{os.defpath}"}
    env |= {"AIRFLOW__CORE__LOAD_EXAMPLES": "False"}
    subprocess.run(["airflow", "db", "migrate"], env=env, check=True, capture_output=True)
    command = ["airflow", "webserver", "--hostname", "127.0.0.1", "--port", str(port), "-w", "1"]

    def refusal():
        try:
            lab.connect(f"http://127.0.0.1:{port}/home", username="admin", password="admin")
        except lab.NotRunning:
            return None
        except lab.BadInput as error:
            return error
        return "It connected."

    with stock.running(command, env, tmp_path / "webserver.log"):
        assert "runs Airflow 2.11.2, and the lab connects to 3.1 or later" in str(until(refusal))
