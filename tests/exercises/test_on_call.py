"""The closing incident, walked as a learner would. Staging is slow, so each test is a long walk."""

import re

import pytest

import lab
from lab import course
from lab.client import reset

DAG = "ex_on_call"
WEEK = {"first_day": "2022-11-07", "last_day": "2022-11-11"}
DELETE = b'db.execute("DELETE FROM ex_till_sales WHERE day = ?", [ds])'


@pytest.fixture
def incident(af):
    exercise = lab.exercise("on_call", af.workspace.root)
    if exercise.standing().verdict != "not_started":  # in a workspace that was used before
        exercise.reset()
    staged = state(af)
    yield exercise
    exercise.path.write_bytes(exercise.spec.code("starter"))
    if state(af) != staged:  # whoever opens it next then gets it staged afresh
        af.sql("DROP TABLE IF EXISTS ex_on_call_staged")


def state(af):
    tables = [sorted(af.sql(f"SELECT * FROM {name}")) for name in ("ex_tills", "ex_till_sales")]
    week = af.dag(DAG).runs(*WEEK.values())
    return tables, [(run.state, [task.tries for task in run]) for run in week]


def stops_at(af, incident, stage, words):
    before = state(af)
    verdict = incident.check()
    assert verdict.verdict == "not_yet", verdict
    assert [done for _, done in verdict.stages] == [True] * (stage - 1) + [False], verdict
    assert words in str(verdict)
    assert state(af) == before  # the check neither repairs nor spoils anything
    return str(verdict)


def rerun(af, first, last="2022-11-11"):
    assert af.backfill(DAG, first, last, reprocess="completed").wait().state == "success"


@pytest.mark.release
def test_a_repair_may_not_remove_the_alarm_or_split_the_transaction(af, incident):
    solution = incident.spec.code("solution")
    for old, new, words in [
        (b" >> audit()", b"", "`audit` must still fail"),
        (b'raise ValueError(f"No sales on {ds}")', b"pass", "`audit` must still fail"),
        (b"    default_args=default_args,\n", b"", "keep the on_failure_callback"),
        (DELETE, DELETE + b"\n        with database() as db:", "the old rows were gone"),
    ]:
        incident.path.write_bytes(solution.replace(old, new))
        stops_at(af, incident, 2, words)


@pytest.mark.release
def test_mistakes_get_their_messages_and_a_lost_incident_comes_back(af, incident):
    solution, staged = incident.spec.code("solution"), state(af)
    incident.path.write_bytes(solution.replace(DELETE, b'db.execute("DELETE FROM ex_till_sales")'))
    stops_at(af, incident, 2, "only the rows of the run's own day")

    incident.path.write_bytes(solution.replace(DELETE, b"pass"))
    rerun(af, "2022-11-09", "2022-11-09")
    incident.path.write_bytes(solution)
    stops_at(af, incident, 3, "doubled some rows")

    rerun(af, "2022-11-08")
    stops_at(af, incident, 4, "but they did: 2022-11-08.")

    reset.forget(af._local, DAG)
    verdict = incident.check()
    assert verdict.verdict == "lab_fault", verdict
    assert "sets it up again" in str(verdict)
    assert lab.exercise("on_call", af.workspace.root).path.read_bytes() == solution
    assert state(af) == staged
    assert DELETE.decode() in str(af.dag(DAG).source())


def test_the_solution_passes_once_the_days_and_the_report_have_run_again(af, incident):
    incident.path.write_bytes(incident.spec.code("solution"))
    rerun(af, "2022-11-09")
    af.trigger("ex_on_call_report", WEEK).wait()
    assert (verdict := incident.check()).passed, verdict


@pytest.mark.release
@pytest.mark.both_runtimes
def test_each_stage_turns_done_in_order_and_the_solution_passes(af, incident):
    solution = incident.spec.code("solution")
    assert incident.check().verdict == "not_started"
    incident.path.write_bytes(incident.spec.code("starter") + b"\n# a thought\n")
    stops_at(af, incident, 1, "Which lines are real orders?")

    incident.path.write_bytes(solution.replace(DELETE, b"pass"))
    stops_at(af, incident, 2, "would double rows")

    incident.path.write_bytes(solution)
    told = stops_at(af, incident, 3, "nothing has been run again yet")
    rerun(af, "2022-11-11")
    told += stops_at(af, incident, 3, "counted $305 for the week. Your table has $272")
    told += str(incident) + incident.spec.hints[0]
    assert re.findall(r"11-09|11-10|green|days whose", told) == []  # the learner must find those

    af.trigger("ex_on_call_report", WEEK).wait()
    for run in af.dag(DAG).runs("2022-11-09", "2022-11-10"):
        run.clear()  # as good as a backfill, for green runs too
    af.dag(DAG).wait()
    stops_at(af, incident, 5, "sent before the data was corrected")

    incident.path.write_bytes(solution.replace(b"hook.send(text=", b"print(hook, "))
    af.trigger("ex_on_call_report", WEEK).wait()
    stops_at(af, incident, 5, "must post the sum")

    incident.path.write_bytes(solution)
    report = af.trigger("ex_on_call_report", WEEK).wait()
    assert "$305" in af.slack.wait_for("Revenue from", since=report)
    assert (verdict := incident.check()).passed, verdict
    assert len(verdict.stages) == 5

    repaired = state(af)
    again = lab.exercise("on_call", af.workspace.root)  # as when the notebook is run again
    assert again.path.read_bytes() == solution
    assert state(af) == repaired
    assert again.standing().passed
    assert len(af.dag(DAG).runs()) == 5  # the check's own runs are gone


def test_with_airflow_down_it_is_the_labs_fault_and_the_file_stays(own_workspace, capsys):
    course.lay_out(own_workspace.root)
    incident = lab.exercise("on_call", own_workspace.root)
    assert "needs Airflow" in capsys.readouterr().err
    incident.path.write_text("# mine\n")
    assert incident.check().verdict == "lab_fault"
    with pytest.raises(lab.NotRunning):
        incident.restage()
    assert incident.path.read_text() == "# mine\n"

    # As a kernel that is killed while staging leaves them.
    incident.path.rename(incident.path.with_name("on_call.py.yours"))
    incident.path.write_bytes(incident.spec.code("starter"))
    assert lab.exercise("on_call", own_workspace.root).path.read_text() == "# mine\n"
