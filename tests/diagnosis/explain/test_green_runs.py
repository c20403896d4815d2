"""Skips, wrong values and empty pulls, on recorded facts."""

import pytest

from lab.diagnosis.topics import Topic


@pytest.mark.parametrize(
    ("case", "skipped"),
    [("why_join", "wheat"), ("why_far_join", "toast"), ("why_optional_step", "glaze")],
)
def test_a_join_that_a_branch_skipped(check, case, skipped):
    words = f"deliver was skipped because {skipped} was.", "none_failed_min_one_success"
    check("skipping", case, "join-skipped", *words)


def test_a_branch_that_chose_a_task_further_down(check):
    check("skipping", "why_distant_choice", "branch-not-downstream", "choose from: rye, wheat")


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("why_join_repaired", "wheat was skipped: the branch choose chose rye."),
        ("why_one_side", "The skip spread to toast, by the trigger rule `all_success`."),
        ("why_no_choice", "rye, wheat were skipped: the branch choose chose no task."),
        ("why_short_circuit", "bake was skipped: the short circuit has_orders returned None."),
        ("why_short_circuit", "`ignore_downstream_trigger_rules=False`"),
        ("why_empty_list", "bake was skipped: the list from orders to map over was empty."),
        ("why_own_skip", "check skipped itself (Bash command returned exit code 99"),
        ("why_soft_fail", "flour_is_in gave up, and was skipped because of its `soft_fail`"),
        ("why_unused_alert", "`one_failed` needs one upstream task to fail (success: bake)"),
        ("why_late_task", "new was left out of this run by a task's own `start_date`"),
    ],
)
def test_a_skip_that_may_be_meant_is_a_note(check, case, words):
    check("skipping", case, "", words)


@pytest.mark.parametrize(
    ("case", "rule", "words"),
    [
        ("why_fstring", "eaten-braces", "`{ ds }`, not its value: an f-string"),
        ("why_one_pair", "eaten-braces", "Jinja needs two pairs of braces"),
        ("why_jinja_in_param", "unrendered-jinja", "`{{ ds }}` in its `bash_command`"),
        ("why_untemplated", "untemplated-field", "its `path` is not a templated field"),
        ("why_jinja_in_body", "untemplated-field", "in the body of a function"),
        ("why_clock", "", "is for 2022-10-02 00:00 UTC, but export reads the clock"),
        ("why_conf_typo", "", "'pasenger' and not 'passenger'"),
        ("why_shell_error", "", "no_such_tool: command not found"),
    ],
)
def test_a_wrong_value(check, case, rule, words):
    check("templating", case, rule, words)


@pytest.mark.parametrize(
    ("group", "case"),
    [
        ("templating", "why_fstring_repaired"),
        ("templating", "why_untemplated_repaired"),
        ("templating", "why_jinja_in_body_repaired"),
        ("templating", "why_braces_on_purpose"),
        ("templating", "why_clock_repaired"),
        ("templating", "clock, no date"),
        ("templating", "why_shell_error_repaired"),
        ("failing", "why_one_value_repaired"),
        ("failing", "why_database_repaired"),
        ("families", "why_starts_good"),
        ("families", "why_producer"),
        ("sensing", "why_other_date_repaired"),
        ("sensing", "why_deadlock_repaired"),
        ("sensing", "why_past_repaired"),
        ("scheduling", "why_typo_repaired"),
        ("scheduling", "why_moving_repaired"),
    ],
)
def test_a_healthy_run_has_nothing_to_explain(check, group, case):
    assert str(check(group, case, "")).startswith(
        "Nothing to explain: the run succeeded, and no problem was found."
    )


@pytest.mark.parametrize(
    ("group", "case", "rule", "words"),
    [
        ("waiting", "why_early", "no-tasks", "before the DAG's start_date, 2022-11-01 00:00 UTC"),
        ("waiting", "marked success", "", "The run was marked success"),
        ("families", "why_starts_paused", "child-paused", 'af.dag("why_sleeping_child").unpause()'),
        ("scheduling", "why_loaves", "asset-not-consumed", "why_typo waits for 'why_laoves'"),
        ("scheduling", "why_cakes", "", "did not update the asset 'cakes'"),
        ("scheduling", "why_rolls", "", "no run of a paused DAG: why_asleep_consumer"),
        ("scheduling", "why_over_repaired", "", "`data_interval_end` are equal"),
    ],
)
def test_a_green_run_that_did_less_than_expected(check, group, case, rule, words):
    check(group, case, rule, words)


def test_a_pull_without_task_ids_in_python_a_template_and_a_script(check):
    found = check("pulling", "why_no_task_ids", "pull-no-task-ids " * 3).diagnoses
    assert str(found[2]).splitlines() == [
        "The pull of 'total' in in_script finds nothing: without `task_ids`, it looks only at its "
        "own task.",
        "  It is in the template of its `bash_command`.",
        "  XComs that earlier tasks stored: total from push",
        '  Fix: Name the task that pushed it: `task_ids="push"`.',
    ]


def test_a_missing_group_prefix_a_wrong_key_and_a_wrong_task(check):
    rules = "pull-group-prefix pull-unknown-key pull-unknown-task"
    found = check("pulling", "why_wrong_address", rules, 'task_ids="group.push"').diagnoses
    assert all("total from group.push" in one.evidence for one in found)
    assert [one.topic for one in found] == [Topic.TASK_GROUPS, Topic.EMPTY_PULL, Topic.EMPTY_PULL]


def test_a_pull_from_another_dag_without_its_run_id(check):
    check("pulling", "why_no_run_id", "pull-no-run-id", "total from push")


def test_a_pull_that_runs_before_the_push(check):
    check("pulling", "why_too_early", "pull-too-early", "`push >> report`")


def test_a_returned_none_is_only_stated(check):
    explanation = check("pulling", "why_returns_none", "")
    assert explanation.notes[0] == "report pulls what quiet returned, which is None."


def test_retries_and_optional_values_raise_no_alarm(check):
    explanation = check("pulling", "why_healthy", "")
    assert explanation.notes[0].startswith("not_taken was skipped: the branch choose chose push.")
    assert "join asked for the XCom 'discount' of push, and got None." in explanation
    assert "'coupon' of push, and got" not in explanation  # that pull has a default
