"""Failed tasks, runs and callbacks, on recorded facts."""

import pytest

from lab.diagnosis.topics import Topic
from tests.diagnosis.explain import recordings


def test_the_first_failure_is_named_with_the_authors_line_and_no_lesson(check):
    lines = recordings.dag_file("failing.py").read_text().splitlines()
    number = next(number for number, line in enumerate(lines, 1) if "1 / 0" in line)
    explanation = check("failing", "why_raises", "task-failed")
    assert explanation.diagnoses[0].topic is None
    assert str(explanation).splitlines() == [
        "divide failed.",
        "  ZeroDivisionError: division by zero",
        f"  Raised at dags/mine/failing.py, line {number}.",
        "  Also failed: side_by_side (ValueError: the other one)",
        "  Also failed: after (AirflowException: Bash command failed. The command returned a "
        "non-zero exit code 3.)",
        '  Fix: Correct the error, and run the task again. `run["divide"].log()` has the whole '
        "log.",
        "divide was given params = {'pasenger': 'x'} (dict, 1 key), from the run's context.",
    ]


@pytest.mark.parametrize(
    ("case", "rule", "words", "topic"),
    [
        ("why_no_date", "undefined-date", "`ds`, and this run has no logical date", Topic.NO_DATE),
        ("why_date_argument", "undefined-date", "KeyError: 'ds'", Topic.NO_DATE),
        ("why_old_date", "removed-date", "`execution_date`", Topic.OLD_CONTEXT),
        ("why_conf", "missing-conf-key", "Keys in conf: pasenger", Topic.CONF),
        ("why_conf_template", "missing-conf-key", "no key 'passenger'", Topic.CONF),
        ("why_other_key", "task-failed", "KeyError: 'passenger'", None),
        ("why_connection", "missing-connection", "no connection 'warehouse'", Topic.HOOKS),
        ("why_unstorable", "unstorable-xcom", "<class 'failing.Order'>", Topic.SERIALIZING),
        ("why_no_template", "template-not-found", "run.sh", Topic.TEMPLATES),
        ("why_unknown_child", "unknown-target", "no DAG 'why_nobody'", Topic.TRIGGERING),
        ("why_one_value", "xcom-one-value", "weigh `multiple_outputs=True`", Topic.TASKFLOW),
        ("why_nothing_to_map", "nothing-to-map", "what orders returns", Topic.MAPPING),
        ("why_killed", "task-killed", "SIGKILL", None),
        ("why_shell", "task-failed", "Its last output: no such table", None),
        (
            "why_run_timeout",
            "run-timeout",
            "again was skipped: the run exceeded its",
            Topic.LATE_RUNS,
        ),
        ("why_task_timeout", "task-timeout", "The limit is 1 s", Topic.TIMEOUTS),
        (
            "why_sensor_timeout",
            "sensor-timeout",
            "<function dough_is_ready>",
            Topic.SENSOR_TIMEOUTS,
        ),
        ("why_exits", "no-exception", "exited with code 3", None),
        ("no log", "no-log", "shell failed, and it has no log.", None),
    ],
)
def test_diagnosis(check, case, rule, words, topic):
    assert check("failing", case, rule, words).diagnoses[0].topic == topic


def test_a_task_that_opens_the_database(check):
    [found] = recordings.explain("", recordings.load("failing")["why_database"]).diagnoses
    assert "get_dr_count" in found.fix


def test_the_message_of_sys_exit_and_the_tasks_that_it_kept_from_running(check):
    kept = "next, last did not run, by the trigger rule `all_success`: leave failed."
    check("failing", "why_sys_exit", "exit-called", "SystemExit: no orders", kept)


def test_a_key_that_the_returned_dict_lacks(check):
    words = "mix got None for 'flower'", "Keys from weigh: flour, salt"
    check("failing", "why_unknown_key", "task-failed pull-unknown-key", *words)


def test_fail_fast_blames_the_task_that_failed_by_itself(check):
    words = (
        "Also failed: a_slow (the DAG's `fail_fast`",
        "later was skipped: the DAG has `fail_fast`",
    )
    assert (
        check("failing", "why_fail_fast", "task-failed", *words).diagnoses[0].what
        == "broken failed."
    )
    check("failing", "only the stopped task", "fail-fast", "a_slow failed: the DAG's `fail_fast`")


def test_a_run_that_fails_since_a_task_was_cleared_without_those_after_it(check):
    words = ("none of its tasks did", "Never started: report", 'run["report"].clear()')
    check("blocking", "why_half_cleared", "run-failed", *words)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("why_green_leaf", ["tidy is the only leaf", "`all_done`", "`.as_teardown()`"]),
        ("why_green_alert", ["tell is the only leaf", "`one_failed`", "`on_failure_callback`"]),
        ("why_green_teardown", ["tidy is a teardown", "`on_failure_fail_dagrun=True`"]),
    ],
)
def test_the_leaf_that_made_a_run_green(check, case, words):
    check("failing", case, "task-failed hidden-failure", *words)


def test_a_teardown_lets_the_run_fail(check):
    assert recordings.load("failing")["why_green_leaf_repaired"].run.state == "failed"
    check("failing", "why_green_leaf_repaired", "task-failed")


def test_ids_times_addresses_and_paths_are_left_out(check):
    [found] = check("failing", "why_unsteady", "task-failed").diagnoses
    assert found.evidence.splitlines()[0] == (
        "ValueError: <run id> <object object> <time> os.py *** "
        "http://<host>/dags/why_unsteady/runs/<run id>/tasks/leak?try_number=1"
    )


def test_an_error_is_escaped_and_a_pasted_webhook_is_hidden(check):
    page = check("failing", "why_markup", "task-failed")._repr_html_()
    assert "&lt;script&gt;" in page
    assert "hooks.slack.com/services/***" in page
    assert "s3cret" not in page


def test_a_lost_heartbeat(check):
    check("overloading", "why_asleep", "lost-heartbeat", "the computer sleeps")
    check("overloading", "why_asleep_retried", "", "ended an earlier try of doze", "heartbeats")


@pytest.mark.parametrize(
    ("case", "rules", "words"),
    [
        ("why_task_callback", "task-failed task-callback", "`execution_date`, which Airflow 3"),
        ("why_callback_connection", "task-failed task-callback", "no connection 'no_such_slack'"),
        ("why_retry_callback", "task-callback", "The on_retry_callback of job raised"),
        ("why_success_callback", "task-callback", "The on_success_callback of job raised"),
        ("why_dag_callback", "task-failed dag-callback", "the alert broke"),
        ("why_green_dag_callback", "dag-callback", "The DAG's on_success_callback raised"),
        ("quiet", "task-failed", "job failed."),
        ("why_called", "task-failed callback-called", "`functools.partial(tell, ...)`"),
        ("dag why_called", "callback-called", "`tell` is called where it should be passed"),
        ("why_called_repaired", "task-failed", "job failed."),
    ],
)
def test_callbacks(check, case, rules, words):
    check("callbacks", case, rules, words)


@pytest.mark.parametrize("case", ["why_starts_broken", "why_awaits_broken", "why_defers_broken"])
def test_a_failed_child_is_explained_in_its_parent(check, case):
    [found] = check("families", case, "child-failed").diagnoses
    assert found.evidence.startswith("In why_broken_child, work failed.\nAirflowException: Bash")


@pytest.mark.parametrize(
    ("group", "case", "rule", "words"),
    [
        ("families", "why_refuses_paused", "paused-target", "unpause()"),
        ("families", "again", "run-exists", "`reset_dag_run`"),
        ("waiting", "marked run", "marked-failed", "The run was marked failed"),
        ("waiting", "marked task", "marked-failed", "work was marked failed"),
        ("waiting", "cancelled backfill", "backfill-cancelled", "The run never started"),
        ("sensing", "why_other_date_timed_out", "sensor-no-run", "timedelta(hours=2)"),
    ],
)
def test_other_failures(check, group, case, rule, words):
    check(group, case, rule, words)


def test_a_dated_run_is_cleared_since_it_cannot_be_triggered_again(check):
    clear = 'then clear the task: `run["start"].clear()`.'
    check("families", "why_refuses_paused", "paused-target", "then trigger again.")
    check("families", "dated", "paused-target", clear)
    check("families", "dated, repaired", "")
    check("families", "why_awaits_same_day", "child-failed", clear, "`reset_dag_run=True`")
