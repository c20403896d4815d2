"""On a real Airflow: that the recordings are true to it, and what only a live one can show."""

import json
import re

import psutil
import pytest

import lab
from lab.client import add_dag, facts, reset
from lab.diagnosis.explain.rules import obstacle as find_obstacle
from lab.errors import DagImportError, LabFault, Stuck
from tests.diagnosis.explain import recordings
from tests.diagnosis.explain.record import GROUPS, Recorder
from tests.waiting import until

both_runtimes = pytest.mark.both_runtimes
ON_COMPOSE = ("callbacks", "pulling", "sensing")

ONE_TASK = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

with DAG("why_vanishing"):
    EmptyOperator(task_id="work")
"""
TWO_TASKS = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

with DAG("why_edited"):
    bake = EmptyOperator(task_id="bake")
    tell = EmptyOperator(task_id="tell", trigger_rule="one_failed")
    {}
"""
DEFERRING = """
from datetime import timedelta

from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

with DAG("defers"):
    TimeDeltaSensor(task_id="nap", delta=timedelta(hours=1), deferrable=True)

with DAG("plain", on_success_callback=print):
    EmptyOperator(task_id="work")
"""
ENDLESS = """
import os, time
from airflow.sdk import DAG, task

with DAG("why_endless"):
    @task(retries=2)
    def chatter():
        print("pid", os.getpid())
        for _ in range(5_200):
            print("x" * 50_000)
        while True:  # slowly from here on, to spare the disk
            print("and more")
            time.sleep(0.1)

    chatter()
"""


@pytest.fixture
def recorder(af):
    with Recorder(af) as recorder:
        yield recorder


def rules(run):
    return [found.rule for found in run.explain().diagnoses]


def obstacle(run):
    diagnosis = find_obstacle(facts.for_wait(run._deployment, run.dag_id, run.run_id))
    return diagnosis and diagnosis.as_error()


@pytest.mark.release
@pytest.mark.parametrize(
    "group", [pytest.param(g, marks=[both_runtimes] if g in ON_COMPOSE else []) for g in GROUPS]
)
def test_fresh_facts_give_the_explanations_of_the_recorded_ones(recorder, group):
    def explained(case, facts):
        explanation = recordings.explain(case, facts)
        # The other notes tell the time, or how far a run had got at one moment.
        notes = recordings.rules_notes(facts) if facts.ended else ()
        return "\n".join([facts.run.state, *map(repr, explanation.diagnoses), *notes])

    GROUPS[group](recorder)
    fresh, recorded = (
        {case: explained(case, facts) for case, facts in cases.items()}
        for cases in (recorder.cases, recordings.load(group))
    )
    assert fresh == recorded


@both_runtimes
def test_a_failed_run_in_its_view_and_in_the_terminal(af, recorder, command):
    recorder.add("failing.py")
    run, leaky = recorder.trigger("why_connection"), recorder.trigger("why_unsteady")
    run = run.wait()
    assert str(run) == f"{run.summary}\n{run.explain()}"
    assert 'Lesson: 08_connections, "A connection and its hook"' in run.explain()
    assert 'href="08_connections.ipynb#A-connection-and-its-hook"' in run._repr_html_()
    assert "there is no connection" in run._repr_html_()
    assert "<time> os.py *** http://<host>/" in leaky.wait().explain()
    assert "Lesson" not in leaky.explain()._repr_html_()

    done = command(af.workspace.root, "explain", "why_connection")
    assert done.stdout == (
        f"{af.dag('why_connection').explain()}\n\nRun {run.run_id}: failed\n{run.explain()}\n"
    )
    done = command(af.workspace.root, "explain", "why_connection", "nope")
    assert "There is no run 'nope' of why_connection" in done.stderr


def test_an_error_that_is_logged_as_the_file_is_read_is_not_the_tasks(recorder):
    recorder.add("failing.py")  # another of its DAGs names a template file that does not exist
    run = recorder.trigger("why_database_repaired").wait()
    assert "Failed to resolve template field" in run["count_runs"].log()
    assert str(run.explain()).startswith("Nothing to explain")


@pytest.mark.slow
def test_a_plugins_error_is_not_the_tasks(af, add):
    plugin = af.workspace.project.plugins / "why_broken_plugin.py"
    plugin.parent.mkdir(exist_ok=True)
    plugin.write_text("import no_such_module\n")
    try:
        code = "from airflow.sdk import DAG, task\nwith DAG('why_plugin'):\n"
        add("why_plugin.py", code + "    task(lambda: None, task_id='work')()\n")
        run = af.trigger("why_plugin").wait()
    finally:
        plugin.unlink()
    assert "Failed to import plugin" in run["work"].log()
    assert str(run.explain()).startswith("Nothing to explain")


@pytest.mark.slow
def test_a_task_that_prints_for_ever_is_stopped(af, add):
    dag = add("why_endless.py", ENDLESS)
    try:
        run = af.trigger("why_endless").wait()
        assert rules(run) == ["log-too-large"]
        assert "chatter failed: the lab stopped it, since its log exceeded 250 MB." in str(run)
        log = str(run["chatter"].log())
        assert "The lab stopped this task" in log
        until(lambda: not psutil.pid_exists(int(re.search(r"pid (\d+)", log)[1])), timeout=60)
        until(
            lambda: run["chatter"].log().lines[-1].event.startswith("The lab stopped"), timeout=60
        )
    finally:
        dag.reset()


@both_runtimes
def test_a_run_is_explained_with_its_own_version(af, add):
    file = af.workspace.dags / add("why_edited.py", TWO_TASKS.format("bake >> tell")).file
    try:
        run = af.trigger("why_edited").wait()
        before = str(run.explain())
        assert before.startswith("tell was skipped: the trigger rule `one_failed`")
        add("why_edited.py", TWO_TASKS.format("tell >> bake").replace("one_failed", "all_done"))
        assert str(run.explain()) == before
    finally:
        file.unlink()
        reset.forget(af._local, "why_edited")


@both_runtimes
@pytest.mark.slow
def test_waits_that_stop_and_waits_that_time_out(af, recorder):
    recorder.add("waiting.py")
    paused = af.trigger("why_paused", unpause=False)
    names = ("why_approval", "why_approval_expires", "why_slow")
    approval, expiring, slow = map(recorder.trigger, names)

    approval.wait_for("nap", "deferred").wait_for("approve", "awaiting_input")
    with pytest.raises(Stuck, match=r"^approve waits for a person's answer"):
        approval.wait()
    with pytest.raises(Stuck, match=r"^Gave up") as caught:
        expiring.wait_for("approve", "awaiting_input").wait(timeout=0.1)
    assert caught.value.next_step.startswith("Answer it under Required Action")
    with pytest.raises(Stuck, match=r"^Gave up") as caught:
        slow.wait_for("work", "running").wait(timeout=0.1)
    assert caught.value.evidence == "The run is in progress: work is running."
    assert "wait longer" in caught.value.next_step

    with pytest.raises(Stuck, match=r"^why_paused is paused"):
        paused.wait()
    af.dag("why_paused").unpause()
    assert paused.wait().state == "success"


@both_runtimes
@pytest.mark.slow
def test_children_that_are_stuck_and_children_by_asset(recorder):
    recorder.add("families.py")
    parent, producer = map(recorder.trigger, ("why_awaits_paused", "why_producer"))
    with pytest.raises(Stuck, match=r"^start waits for a run of why_sleeping_child that is stuck"):
        parent.wait()

    # Two assets give one child, and an unmet condition is not waited for.
    family = producer.triggered_runs().wait(timeout=60)
    assert [(run.dag_id, run.state) for run in family] == [("why_needs_both", "success")]
    assert rules(family.parent) == []
    [again] = family.parent.clear().triggered_runs().wait(timeout=60)
    assert again.run_id != family[0].run_id


@both_runtimes
def test_a_file_that_breaks_and_then_goes(af, add):
    file = af.workspace.dags / add("why_vanishing.py", ONE_TASK).file
    run = af.trigger("why_vanishing", unpause=False)
    try:
        file.write_text(ONE_TASK + "import no_such_module\n")
        with pytest.raises(DagImportError):
            add_dag.register(af._local, [file])
        with pytest.raises(DagImportError, match="no_such_module"):
            run.wait()
        assert rules(run) == ["import-error"]
        file.unlink()
        assert rules(run) == ["dag-gone"]
        assert "dags/mine/why_vanishing.py is gone" in str(obstacle(run))
    finally:
        file.unlink(missing_ok=True)
        reset.forget(af._local, "why_vanishing")


@pytest.mark.faults
def test_dead_components(own_workspace):
    (own_workspace.dags / "deferring.py").write_text(DEFERRING)
    af = lab.start(own_workspace.root, runtime="embedded")
    deferred = af.trigger("defers").wait_for("nap", "deferred")
    af.dag("plain").unpause()
    report = json.loads((own_workspace.history / "components" / "launcher.json").read_text())

    def end(name):
        psutil.Process((report["pids"] | {"launcher": report["launcher"]})[name]).kill()
        until(lambda: not lab.runtime.runtime_of(own_workspace).status()[name], timeout=60)

    for name in ("launcher", "triggerer", "dag-processor"):
        end(name)
    with pytest.raises(LabFault, match="triggerer is not running"):
        deferred.wait()
    assert rules(deferred) == ["dead-component"]

    plain = af.trigger("plain")
    assert obstacle(plain) is None  # it needs neither of them
    assert "DAG processor is not running" in plain.wait().explain()

    end("scheduler")
    with pytest.raises(LabFault, match="scheduler is not running"):
        af.trigger("plain").wait()
    assert obstacle(plain) is None  # it has ended
