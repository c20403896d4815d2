"""The exercises that are judged by what was done in Airflow, with right and wrong actions."""

import os
import subprocess
import sys

import pytest

import lab
from lab import course, masking
from lab.exercises import api_login, scripts
from lab.notebook.magics import AIRFLOW_WRAPPER

VARIABLE, ACCOUNT = "ex_account_river_dairy", "9895"


@pytest.fixture
def opened(af):
    """Opens an exercise as it is staged, and has the next one who opens it get it so too."""
    exercises = []

    def open_(name):
        exercises.append(lab.exercise(name, af.workspace.root))
        assert exercises[-1].check().verdict == "not_started"
        return exercises[-1]

    yield open_
    for exercise in exercises:
        exercise.reset()


def is_told(exercise, words):
    verdict = exercise.check()
    assert (verdict.verdict, words in str(verdict)) == ("not_yet", True), verdict


def failed_run(af):
    return af.dag("ex_payments").runs("2022-12-02")[0]


def clear(af, task_id, **options):
    body = {"task_ids": [task_id], "only_failed": False, "dry_run": False}
    body |= {"dag_run_id": failed_run(af).run_id} | options
    af.api.post("/dags/ex_payments/clearTaskInstances", body)


def mark(af, task_id):
    task = f"/dags/ex_payments/dagRuns/{failed_run(af).run_id}/taskInstances/{task_id}"
    af.api.patch(task, {"new_state": "success"})


def backfill(af, first="01", last="05T06:00:00", *, reprocess="failed", at_once=1):
    command = f"backfill create --dag-id ex_warehouse --from-date 2022-12-{first} "
    command += f"--to-date 2022-12-{last} --reprocess-behavior {reprocess} "
    assert af.cli(f"{command} --max-active-runs {at_once}").exit_code == 0


@pytest.mark.slow
@pytest.mark.both_runtimes
@pytest.mark.parametrize("name", ["clear_the_task", "fill_the_gap"])
def test_the_solutions_commands_pass_and_the_file_needs_no_edit(af, opened, name):
    exercise = opened(name)
    assert (exercise.summary().verdict, exercise.summary().attempts) == ("not_started", 0)
    env = os.environ | {"PATH": os.pathsep.join([str(AIRFLOW_WRAPPER), *os.get_exec_path()])}
    solution = [sys.executable, exercise.spec.folder / "solution.py"]
    subprocess.run(solution, cwd=af.workspace.root, env=env, check=True)
    assert (verdict := exercise.check()).passed, verdict
    assert exercise.path.read_bytes() == exercise.spec.code("starter")
    assert lab.exercise(name, af.workspace.root).standing().passed


@pytest.mark.release
def test_each_slip_in_clearing_is_named_and_can_be_put_right(af, opened):
    exercise = opened("clear_the_task")
    clear(af, "book_payment")
    is_told(exercise, "still does not exist")
    af.set_variable(VARIABLE, ACCOUNT)
    is_told(exercise, "does not notice that the cause is fixed")
    af.set_variable(VARIABLE, "1399")
    clear(af, "book_payment")
    is_told(exercise, "It holds '1399'")
    af.set_variable(VARIABLE, ACCOUNT)
    is_told(exercise, "Only Downstream")
    mark(af, "send_receipt")
    is_told(exercise, "`send_receipt` should run. It was only marked")
    clear(af, "send_receipt")
    is_told(exercise, "ran before the Variable was right")
    clear(af, "book_payment", include_downstream=True)
    assert (verdict := exercise.check()).passed, verdict


def replace_the_run(af):
    af.api.runs.delete("ex_payments", failed_run(af).run_id)
    af.backfill("ex_payments", "2022-12-02", "2022-12-02")


INSTEAD_OF_CLEARING = {
    "run marked": (lambda af: failed_run(af).mark("success"), "The run was only marked"),
    "task marked": (lambda af: mark(af, "book_payment"), "`book_payment` should run. It was only"),
    "whole run": (lambda af: failed_run(af).clear(), "paid a second time"),
    "new run": (lambda af: af.trigger("ex_payments", logical_date="2022-12-01T12:00"), "new run"),
    "every run": (lambda af: clear(af, "book_payment", dag_run_id=None), "needed nothing"),
    "replaced": (replace_the_run, "paid a second time"),
    "backfill": (
        lambda af: af.backfill("ex_payments", "2022-12-02", "2022-12-02", reprocess="failed"),
        "paid a second time",
    ),
}


@pytest.mark.release
@pytest.mark.parametrize("way", INSTEAD_OF_CLEARING)
def test_another_way_to_a_successful_run_does_not_pass(af, opened, way):
    exercise = opened("clear_the_task")
    act, words = INSTEAD_OF_CLEARING[way]
    af.set_variable(VARIABLE, ACCOUNT)
    act(af)
    is_told(exercise, words)


@pytest.mark.release
def test_each_slip_in_backfilling_is_named_and_can_be_put_right(af, opened):
    exercise, dag = opened("fill_the_gap"), af.dag("ex_warehouse")
    by_hand = af.trigger("ex_warehouse", logical_date="2022-12-04T06:00", unpause=False)
    is_told(exercise, "should come from a backfill")
    af.api.runs.delete("ex_warehouse", by_hand.run_id)
    backfill(af, last="05", reprocess="none")
    is_told(exercise, "the DAG is paused")
    dag.unpause()
    is_told(exercise, "2022-12-02 should succeed")
    dag.runs("2022-12-02")[0].mark("success")
    is_told(exercise, "only marked")
    dag.runs("2022-12-02")[0].clear()
    is_told(exercise, "2022-12-05 should have a run")
    backfill(af)
    assert (verdict := exercise.check()).passed, verdict


@pytest.mark.release
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"last": "01T06:00:00", "reprocess": "completed"}, "should not run again"),
        ({"at_once": 10}, "Yours allowed 10"),
        ({"first": "05", "last": "06T06:00:00"}, "2022-12-06 has one too"),
    ],
)
def test_a_backfill_that_does_too_much_does_not_pass(af, opened, options, words):
    exercise = opened("fill_the_gap")
    backfill(af, **options)
    af.dag("ex_warehouse").unpause()
    is_told(exercise, words)


@pytest.mark.release
def test_a_script_that_uses_the_command_is_told_to_use_the_api(af, opened):
    exercise = opened("start_by_rest")
    command = ["lab", "airflow", "dags", "trigger", "order_invoice"]
    exercise.path.write_text(f"import subprocess\nsubprocess.run({command})\n")
    is_told(exercise, "Airflow says `cli`")


def test_airflow_is_kept_from_importing_a_script(own_workspace):
    course.lay_out(own_workspace.root)
    script = lab.exercise("start_by_rest", own_workspace.root).path
    assert script == own_workspace.added / "scripts" / "start_by_rest.py"
    assert script.with_name(".airflowignore").read_text() == "*\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [("", "127.0.0.1"), (".corp", ".corp,127.0.0.1"), ("127.0.0.1", "127.0.0.1"), ("*", "*")],
)
def test_the_login_goes_past_a_proxy_and_is_masked(stopped_af, monkeypatch, before, after):
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.setenv("NO_PROXY", before)
    login = api_login(stopped_af)
    assert login["no_proxy"] == after
    assert login[scripts.PASSWORD] not in masking.masker()(f"is {login[scripts.PASSWORD]}")
