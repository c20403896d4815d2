"""Mistakes from public reports, on recorded facts. Their DAG files name the sources."""

from dataclasses import replace

import pytest

from lab.diagnosis.explain.explanation import NOTHING
from tests.diagnosis.explain import recordings


@pytest.mark.parametrize(
    ("case", "rule", "words"),
    [
        ("why_split_early", "template-used-early", ["`{{ params.path }}`", "inside the braces"]),
        ("why_unsteady_param", "unsteady-value", ["the param 'stamp'", "`run_id`"]),
        ("why_unsteady_variable", "unsteady-value", ["`uuid4()`"]),
        ("why_outside", "missed-default-args task-outside-dag", ["on_success_callback", "`dag=`"]),
        ("dag why_outside", "missed-default-args task-outside-dag", ["bill never runs"]),
    ],
)
def test_a_mistake_at_parse_time(check, case, rule, words):
    check("reported", case, rule, *words)


@pytest.mark.parametrize("case", ["why_unsteady_param", "why_unsteady_variable"])
def test_each_task_really_got_its_own_value(case):
    first, second = recordings.load("reported")[case].tasks
    assert first.rendered["bash_command"] != second.rendered["bash_command"]


def test_a_task_outside_really_lacks_the_defaults():
    definitions = recordings.load("reported")["why_outside"].definitions
    callbacks = {task_id: task.callbacks for task_id, task in definitions.items()}
    assert callbacks == {"pack": ("on_success_callback",), "ship": ()}


def test_an_error_that_a_task_caught(check):
    logged, mentioned, printed = check("reported", "why_swallowed", "", "with `raise`").notes[:3]
    assert "ValueError: could not convert string to float: '13,50'" in logged
    assert "reported.py, line 33): Loading failed: could not convert" in mentioned
    assert "ValueError: could not convert string to float: '12,50'" in printed


def test_a_command_that_failed_before_the_last(check):
    copy, count = check("reported", "why_shell_goes_on", "", "`set -eo pipefail`").notes[:2]
    assert "printed: cp: " in copy
    assert "printed: cat: orders.csv: No such file" in count


@pytest.mark.parametrize(
    ("script", "is_noted"),
    [
        ("set -e; cat orders.csv | wc -l", True),
        ("set -euo pipefail; if cat orders.csv | wc -l; then echo; fi", False),
        ("set -e\nif cat orders.csv; then echo; fi", False),
        ("cat orders.csv || true", False),
    ],
)
def test_a_script_that_handles_the_failure_gets_no_note(script, is_noted):
    facts = recordings.load("reported")["why_shell_goes_on"]
    [count] = facts.instances(["count"])
    facts = replace(facts, tasks=(replace(count, rendered_fields={"bash_command": script}),))
    assert bool(recordings.rules_notes(facts)) == is_noted


@pytest.mark.parametrize(
    ("case", "rule", "words"),
    [
        ("why_skipped_by_timeout", "run-timeout", "dry, glaze were skipped: the run exceeded its"),
        ("why_mapped_over_skipped", "", "list_pots was skipped, so there was no list to map over"),
    ],
)
def test_a_skip_that_no_trigger_rule_spread(check, case, rule, words):
    assert "trigger rule" not in check("reported", case, rule, words)


def test_the_advice_to_clear_warns_of_max_active_runs(check):
    check("reported", "before the clear", "depends-on-past", "mark the waiting run failed")
    assert "max_active_runs" not in check("sensing", "why_past_downstream", "depends-on-past")


@pytest.mark.parametrize("case", ["why_cleared", "after the clear"])
def test_a_cleared_run_behind_the_one_that_waits_for_it(check, stops, case):
    assert stops("reported", case) == "deadlock"
    check("reported", case, "deadlock", 'runs("2025-03-02T00:00:00+00:00")[0].mark("failed")')


def test_the_repaired_forms_have_nothing_to_explain(check):
    repaired = [case for case in recordings.load("reported") if case.endswith("_repaired")]
    assert len(repaired) == 5
    for case in [*repaired, "param given"]:
        assert str(check("reported", case, "")).startswith(NOTHING)
