"""Why a DAG has no run, on recorded facts."""

from dataclasses import replace

import pytest

from lab.diagnosis.explain import rules
from tests.diagnosis.explain import recordings


@pytest.mark.parametrize(
    ("dag_id", "rule", "words"),
    [
        ("why_moving", "moving-start-date", ["`datetime.now()`", "0 runs"]),
        ("why_never_unpaused", "paused", ["A new DAG starts paused."]),
        ("why_gives_up", "paused", ["`max_consecutive_failed_dag_runs`"]),
        ("why_over", "no-dates", ["end_date is 2025-03-02", "`catchup=True`"]),
        ("why_misplaced", "dag-argument-in-default-args", ["`schedule` has no effect"]),
        ("why_no_pool", "missing-pool", ["why_never_made"]),
        ("why_two_uris", "dag-warning", ["asset conflict", "buns"]),
        ("why_typo", "asset-not-produced", ["'why_laoves'", "The nearest is 'why_loaves'"]),
        ("why_loaves", "asset-not-consumed", ["No DAG is scheduled on the asset 'why_loaves'"]),
        ("why_idle_producer", "asset-producer-paused", ['af.dag("why_pies").unpause()']),
    ],
)
def test_a_fault(check, dag_id, rule, words):
    check("scheduling", f"dag {dag_id}", rule, *words)


@pytest.mark.parametrize(
    ("dag_id", "words"),
    [
        ("why_manual", ["It has no schedule"]),
        ("why_not_yet", ["is due at 2100-01-01 00:00 UTC", "is in the future"]),
        ("why_moving_repaired", ["1 scheduled", "00:00 KST", "which must end first"]),
        ("why_over_repaired", ["has no further date"]),
        ("why_typo_repaired", ["waits for an update of 'rolls' (from why_rolls)"]),
        ("why_half", ["an update of 'cakes'", "Updated since its last run: 'rolls'"]),
        ("why_either", ["one of 'cakes' (from why_cakes), 'from_outside'"]),
        ("why_rolls", ["1 run: 1 manual"]),
    ],
)
def test_a_healthy_dag_says_when_it_runs(check, dag_id, words):
    check("scheduling", f"dag {dag_id}", "", *words)


def test_a_dag_with_no_tasks():
    facts = recordings.load("scheduling")["dag why_manual"]
    facts = replace(facts, version=replace(facts.version, tasks={}))
    assert [found.rule for found in rules.of_dag(facts).diagnoses] == ["no-tasks"]


def test_a_stuck_run_that_keeps_the_next_from_being_made(check):
    check("sensing", "dag why_past", "behind-stuck-run", "load failed in the run of 2025-03-01")
