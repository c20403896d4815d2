"""The failure callback, and what the lesson says about callbacks, on the real Airflow.

A task is marked failed only when its process ends, so by the end of a run its callbacks are done.
"""

import contextlib
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit
from zoneinfo import ZoneInfo

import pytest

from lab import wait
from lab.client import polling
from lab.errors import NotFound

SHIPPED = "test_slack_notification"
IMPORTS = """
from airflow.sdk import DAG, task
from slack_alerts import notify_failure
"""
# Escaping changes this password, and the cut at 2,000 characters falls inside its second copy.
PASSWORD = "swordfish<&>`" + "tail" * 20


@pytest.fixture(scope="module")
def started(module_af):
    """A run of each DAG in dags/alerting.py and two of the shipped DAG, all side by side."""
    af = module_af
    with contextlib.suppress(NotFound):
        af.api.delete("/connections/alert_warehouse")
    warehouse = {"connection_id": "alert_warehouse", "conn_type": "generic", "password": PASSWORD}
    af.api.post("/connections", warehouse)
    dags = af.add_dag(Path(__file__).parent / "dags" / "alerting.py")
    shipped = af.dag(SHIPPED).reset()
    made = {"dated": shipped.trigger(logical_date="2022-10-02T18:00:00"), "bare": shipped.trigger()}
    made |= {dag.dag_id: dag.trigger() for dag in dags}
    yield made
    for dag_id in {run.dag_id for run in made.values()}:
        polling.wait_for(af._local, "the runs", partial(af.api.runs.unfinished, dag_id), 120)
    af.api.delete("/connections/alert_warehouse")


def alerts(af, run):
    """The run's own alerts, which link to it."""
    return [one for one in af.slack.messages(since=run) if run.run_id in unquote(one.text)]


def spans(message):
    return list(message.layout.body.spans())


def log_link(af, message):
    """The DAG, run, task and try that the message's one link names."""
    [url] = [span.url for span in spans(message) if span.url]
    assert url.startswith(af.url.rstrip("/") + "/dags/")
    link = urlsplit(url)
    *_, dag_id, before_run, run_id, before_task, task_id = map(unquote, link.path.split("/"))
    assert (before_run, before_task) == ("runs", "tasks")
    [attempt] = parse_qs(link.query)["try_number"]
    return dag_id, run_id, task_id, int(attempt)


@pytest.mark.both_runtimes
def test_the_shipped_dag_alerts_once_with_no_set_up(af, started):
    run = started["dated"].wait()
    assert [(task.task_id, task.state) for task in run] == [
        ("run_this_first", "success"),
        ("success_job", "success"),
        ("failed_job", "failed"),
    ]
    [alert] = alerts(af, run)
    assert alert.channel == "alerts"
    assert alert.text.splitlines()[:4] == [
        ":red_circle: *Task failed* <!here>",
        f"*DAG:* `{SHIPPED}`",
        "*Task:* `failed_job`",
        "*Run time:* 2022-10-02 18:00 UTC (2022-10-03 03:00 Asia/Seoul)",
    ]
    assert "exit code 1" in alert
    assert log_link(af, alert) == (SHIPPED, run.run_id, "failed_job", 1)


def test_a_run_with_no_date_gives_the_time_it_was_triggered(af, started):
    run = started["bare"].wait()
    assert run.logical_date is None
    [alert] = alerts(af, run)
    seoul = run.run_after.astimezone(ZoneInfo("Asia/Seoul"))
    assert f"{run.run_after:%Y-%m-%d %H:%M} UTC ({seoul:%Y-%m-%d %H:%M} Asia/Seoul)" in alert


def test_retries_give_one_alert_that_links_to_the_last_try(af, started):
    run = started["alert_retries"].wait()
    assert run["never_runs"].state == "upstream_failed"
    [alert] = alerts(af, run)
    assert "OSError: no luck on try 3" in alert
    assert log_link(af, alert) == ("alert_retries", run.run_id, "flaky", 3)
    assert "no luck on try 3" in run["flaky"].log(3)


def test_as_a_dags_callback(af, started):
    run = started["alert_dag_level"]
    alert = af.slack.wait_for("alert_dag_level", since=run)
    assert "DAG run failed" in alert
    assert "```task_failure```" in alert.text
    assert log_link(af, alert) == ("alert_dag_level", run.run_id, "broken", 1)


@pytest.mark.both_runtimes
def test_a_dags_callback_that_comes_while_its_file_is_read_runs_right_after(af, add):
    code = """
import time
from functools import partial
from pathlib import Path
from airflow.sdk import get_parsing_context

# No DAG is named when it is the DAG processor that reads the file.
while get_parsing_context().dag_id is None and Path(__file__).with_suffix(".hold").exists():
    time.sleep(0.05)

with DAG("alert_busy", on_failure_callback=notify_failure):
    @task
    def broken():
        raise OSError("no luck")

    broken()
"""
    dag = add("alert_busy.py", IMPORTS + code)
    hold = (af.workspace.dags / dag.file).with_suffix(".hold")
    since = datetime.now(UTC)

    def being_read():
        af.api.plugin.request_parse([dag.file])
        return "Filling up the DagBag" in dag.processor_log(SimpleNamespace(began=since)) or None

    hold.touch()
    try:
        wait.until(being_read, timeout=60, give_up=AssertionError)
        run = dag.trigger()
        polling.wait_for(af._local, "the run", lambda: af.api.runs.unfinished(dag.dag_id), 60)
        # To read another file, the processor goes round its loop, and so meets the callback.
        add("alert_idle.py", IMPORTS + "idle = DAG('alert_idle')")
    finally:
        hold.unlink()
    assert "DAG run failed" in af.slack.wait_for("alert_busy", since=run)


def test_a_run_that_times_out_alerts_through_the_dags_callback_alone(af, started):
    run = started["alert_timeout"]
    af.slack.wait_for("alert_timeout", since=run)
    [alert] = [one for one in af.slack.messages(since=run) if "alert_timeout" in one]
    assert "```timed_out```" in alert.text
    run = run.refresh()
    assert (run.state, run["never_starts"].state) == ("failed", "skipped")


def test_hostile_text_stays_text(af, started):
    run = started["alert_hostile"].wait()
    [alert] = alerts(af, run)
    assert "<!channel> <@U9> <https://example.com|Open> 주문 &&&" in alert.layout.plain()
    assert [span.text for span in spans(alert) if span.kind == "mention"] == ["@here"]
    assert log_link(af, alert)[2] == "broken"
    assert len(alert.text) < 4000


@pytest.mark.both_runtimes
def test_a_connections_password_does_not_reach_slack(af, started):
    [alert] = alerts(af, started["alert_secret"].wait())
    assert "OSError: refused ***." in alert.text
    assert "swordfish" not in str(alert.payload)


def test_a_notifier_that_names_the_date_is_lost_on_a_run_with_none(af, started):
    run = started["alert_notifier"].wait()
    sent = [one.text for one in af.slack.messages(since=run) if "alert_notifier" in one]
    # The one that does arrive shows that a notifier escapes nothing.
    assert sent == ["alert_notifier <!channel>"]
    assert "'ds' is undefined" in run["broken"].log()


def test_the_inbox_knows_which_run_sent_a_message_from_a_task(af, started):
    run = started["bare"].wait()
    assert [one.sender for one in alerts(af, run)] == [f"{SHIPPED}/{run.run_id}"]
    assert af.slack.wait_for("alert_dag_level", since=started["alert_dag_level"]).sender == ""
