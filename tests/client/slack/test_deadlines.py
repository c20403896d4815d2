"""What lesson 13 says of deadline alerts, and what `explain` says of one that fails."""

from pathlib import Path

import pytest

from lab.exercises import Checker

PAST = "2022-10-02"


@pytest.fixture(scope="module")
def ended(module_af):
    """Runs of the DAGs in dags/deadlines.py, once they and their callbacks have ended."""
    af = module_af
    dags = {d.dag_id: d.reset() for d in af.add_dag(Path(__file__).parent / "dags/deadlines.py")}
    runs = {
        name: dags[f"deadline_{name}"].trigger(logical_date=PAST)
        for name in ("plain", "context", "sync")
    }
    runs["undated"] = dags["deadline_plain"].trigger()
    runs["succeeded"] = dags["deadline_early"].trigger({"code": 0})
    runs["failed"] = dags["deadline_early"].trigger({"code": 1})
    runs = {name: run.wait() for name, run in runs.items()}
    for run in runs.values():
        Checker(af, run.dag_id).wait_for_deadlines(run)
    yield runs
    dags["deadline_early"].reset()  # or the failed run's alert would come in an hour


def deadlines(af, run):
    listed = af.api.request("GET", f"/ui/dags/{run.dag_id}/dagRuns/~/deadlines")["deadlines"]
    return [one for one in listed if one["dag_run_id"] == run.run_id]


@pytest.mark.both_runtimes
def test_a_late_run_alerts_once_and_succeeds(af, ended):
    run = ended["plain"]
    [deadline] = deadlines(af, run)
    sent = [one.text for one in af.slack.messages(since=run) if run.run_id in one]
    assert sent == [f"{run.run_id} {deadline['id']}"]
    assert (run.state, run.explain().diagnoses) == ("success", ())


def test_a_run_with_no_date_gets_no_deadline_from_its_date(af, ended):
    assert deadlines(af, ended["undated"]) == []


def test_only_success_takes_a_deadline_away(af, ended):
    assert deadlines(af, ended["succeeded"]) == []
    assert [one["missed"] for one in deadlines(af, ended["failed"])] == [False]


def test_its_templates_have_no_task_and_no_date(af, ended):
    run = ended["context"]
    assert [one.text for one in af.slack.messages(since=run) if "late [" in one] == ["late []"]
    explanation = run.explain()
    assert [found.rule for found in explanation.diagnoses] == ["deadline-callback"]
    assert "'ti' is undefined" in explanation
    assert "A run that is late" in explanation


def test_a_sync_callback_reads_a_stored_connection_and_its_error_is_explained(af, ended):
    run = ended["sync"]
    sent = [message.text for message in af.slack.messages(since=run) if "late, through" in message]
    assert sorted(sent) == ["late, through slack_connection", "late, through slack_from_env"]
    [diagnosis] = run.explain().diagnoses
    assert diagnosis.rule == "deadline-callback"
    assert "no_such_connection" in diagnosis.evidence
