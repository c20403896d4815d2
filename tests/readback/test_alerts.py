"""`run.alerts()`, the Slack wait that stops early, and a triggered run in its parent's views."""

from datetime import UTC, datetime, timedelta

import pytest

import lab
from lab.client import facts
from lab.client.facts import recorded
from tests.waiting import until

pytestmark = pytest.mark.both_runtimes


def test_each_callback_is_accounted_for(told):
    run = told.run("alerts", "mixed")
    alerts = run.alerts()
    notifier = "The on_failure_callback `SlackWebhookNotifier` of"
    assert list(map(str, alerts)) == [
        "The DAG's on_failure_callback `blame` was called. "
        "It asked its context for 'exception', and got nothing.",
        f"{notifier} broken, from default_args, was called.",
        "The on_retry_callback `old_date` of flaky was called 2 times. "
        "It asked its context for 'execution_date', and got nothing.",
        "The on_success_callback `old_date` of many[0], many[1] was called 2 times. "
        "It asked its context for 'execution_date', and got nothing.",
        "The DAG's on_success_callback `print` was not called: the run ended as failed.",
        "The on_retry_callback `print` of broken was not called: the task has no `retries`.",
        f"{notifier} flaky, from default_args, was not called: the task succeeded on a later try.",
        f"{notifier} many[0], many[1], from default_args, was not called: the task succeeded.",
        "The on_failure_callback of after was not called: "
        "the task never ran, since an upstream task failed.",
    ]
    assert [line.rpartition(": ")[2] for line in alerts.inbox] == ["broken failed", "None"]
    assert alerts.inbox[1].startswith("The inbox got a message in #alerts, from `blame`")
    assert "It asked its context for 'exception'" in run.explain()


@pytest.mark.slow
def test_a_run_that_timed_out_calls_no_tasks_callback(told):
    run = told.run("alerts", "timeout")
    for view in (run.alerts(), run.explain()):
        assert "was not called: the run exceeded its `dagrun_timeout`" in str(view)
        assert "The DAG itself has no on_failure_callback" in str(view)
    local = told.af._local
    assert not recorded.may_call(local, facts.for_alerts(local, run.dag_id, run.run_id))


def test_a_command_that_fails_as_the_timeout_kills_it_does_call_back(told):
    run = told.run("alerts", "killed")
    assert [alert.calls for alert in run.alerts()] == [1]
    assert "was not called" not in str(run)


def test_a_wait_for_a_message_that_cannot_come_stops_with_the_account(told):
    run = told.run("alerts", "timeout")
    with pytest.raises(lab.Stuck, match="and none will") as caught:
        told.af.slack.wait_for("too slow", since=run, timeout=45)
    assert "the run exceeded its `dagrun_timeout`" in caught.value.evidence


@pytest.mark.slow
def test_the_wait_goes_on_while_a_triggered_run_may_post(told):
    told.dag("alerts", "child").unpause()
    run = told.run("alerts", "parent")
    assert told.af.slack.wait_for("recounted", since=run).text == "recounted"
    assert "publish did not wait for the run of told_child to end" in run.explain()
    rows = {row.name: row for row in run.timeline()}
    assert rows["told_child: recount"].words.startswith("in the run that refresh triggered")
    assert rows["publish"].end < rows["told_child: recount"].end


def test_clearing_one_task_keeps_the_calls_of_the_others(told):
    run = told.run("alerts", "cleared")
    run["again"].clear()
    alerts = {alert.tasks: alert for alert in run.wait().alerts()}
    assert {tasks: (a.calls, a.level) for tasks, a in alerts.items()} == {
        ("again",): (1, "task"),
        ("kept",): (1, "default_args"),
    }
    assert "Airflow does not await it" in str(alerts["again",])


def test_a_task_that_is_killed_calls_no_callback(told):
    run = told.run("alerts", "crash")
    assert "was not called: the task's process was killed" in run.explain()
    with pytest.raises(lab.Stuck, match="and none will"):
        told.af.slack.wait_for("crashed", since=run, timeout=45)


def test_a_deadline_alert_is_accounted_for_whether_or_not_the_run_got_a_deadline(told):
    dag = told.dag("deadlines", "late")
    undated = dag.trigger().wait()
    for view in (undated.alerts(), undated.explain()):
        assert "it counts from the logical date, and this run has none" in str(view)

    [alert] = dag.trigger(logical_date=datetime.now(UTC) - timedelta(hours=1)).wait().alerts()
    assert alert.reason == "the run succeeded in time"

    late = dag.trigger(logical_date="2022-10-01").wait()
    told.af.slack.wait_for("late", since=late)
    until(lambda: late.alerts()[0].calls, timeout=60)
    assert "No message" not in str(late.alerts())


def test_a_green_run_names_a_second_try_and_a_task_that_ran_after_a_skip(told):
    run = told.run("alerts", "join")
    assert "retried ran more than once" in run.explain()
    assert "join ran after a skip: the trigger rule `none_failed_min_one_success`" in run.explain()
    with pytest.raises(lab.BadInput) as caught:
        run["join"].arguments()
    assert "Wait" not in caught.value.next_step


def test_a_key_that_conf_lacks_and_params_has(told):
    assert 'Read `params["size"]`' in told.run("alerts", "conf").explain()
