"""Bad input, faults and progress, on an exercise made for the purpose."""

import json
import re
import shutil
import subprocess
import sys

import pytest

import lab
from lab.course.layout import notebooks_of
from lab.exercises import NotYet, checker, progress, shop_module, waiting

NAME = "made_up"
SPEC = """
title = "Double <it>"
lesson = "99_made_up"
order = 1
dag_ids = ["ex_made_up"]
task = "Return twice the `n` in conf."
hints = ["Read conf.", "Multiply."]
"""
CHECK = """
def check(it):
    it.stage("It doubles")
    it.equal(it.run({"n": 21})["double"].xcom(), 42, what="the result", look="the return line")
"""
STARTER = """import time
from airflow.sdk import DAG, task
with DAG("ex_made_up"):
    @task
    def double(dag_run):
        return 0  # 두 배
    double()
"""
SOLUTION = STARTER.replace("return 0", "return 2 * dag_run.conf['n']")


def made_up(workspace):
    folder = notebooks_of(workspace) / "exercises" / NAME
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        "exercise.toml": SPEC,
        "check.py": CHECK,
        "starter.py": STARTER,
        "solution.py": SOLUTION,
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return lab.exercise(NAME, workspace.root).reset()


@pytest.fixture
def exercise(af):
    made = made_up(af.workspace)
    yield made
    made.path.unlink(missing_ok=True)
    shutil.rmtree(made.spec.folder)


def check(exercise, code):
    exercise.path.write_bytes(code.encode())
    return exercise.check()


@pytest.mark.slow
def test_a_stub_passes_no_check(af, exercise):
    exercise.path.write_bytes(STARTER.replace("return 0", "return 1").encode())
    with af.stub("ex_made_up", "double", returns=42):
        assert "`double` is stubbed" in str(exercise.check())
        af.trigger("ex_made_up").wait()
    history = checker.without_stubs(af, ["ex_made_up"], in_history=True)
    with pytest.raises(NotYet, match="`double` was stubbed in a run"), history:
        pass
    assert "The result should be 42. It is 1." in str(exercise.check())


@pytest.mark.slow
def test_from_the_terminal_with_a_file_that_changes(af, exercise, command):
    def listed():
        found = json.loads(command(af.workspace.root, "check", "--json").stdout)
        return next(entry for entry in found if entry["name"] == NAME)

    assert listed()["verdict"] == "not_started"
    attempts = listed()["attempts"]
    assert command(af.workspace.root, "check", NAME).returncode == 1
    exercise.path.write_bytes(("\ufeff" + SOLUTION.replace("\n", "\r\n")).encode())
    assert command(af.workspace.root, "check", NAME).returncode == 0
    assert listed()["verdict"] == "passed"
    exercise.path.write_bytes(SOLUTION.replace("2 *", "3 *").encode())
    assert listed()["verdict"] == "not_yet"
    assert "changed since it passed" in command(af.workspace.root, "check").stdout
    assert "The result should be 42. It is 63." in str(exercise.check())
    exercise.hint()
    assert listed() == {
        "name": NAME,
        "verdict": "not_yet",
        "lesson": "99_made_up",
        "title": "Double <it>",
        "attempts": attempts + 2,
        "hints": 1,
        "reason": "The result should be 42. It is 63.",
    }
    assert "Return twice" in str(exercise)
    passed = check(exercise, SOLUTION)
    assert re.search(r"Exercises: \d+ of \d+ passed.\n  Next: .+", str(passed))
    assert "Return twice" not in str(exercise) + exercise._repr_html_()


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (STARTER + "def broken(:\n", "line 8"),
        (SOLUTION.replace("ex_made_up", "ex_renamed"), "It defines ex_renamed"),
        (SOLUTION.replace("double", "doubled"), "Did you mean 'doubled'"),
        (STARTER.replace("return 0", "return 1 / 0"), "ZeroDivisionError"),
    ],
    ids=["syntax", "dag renamed", "task renamed", "raises"],
)
def test_a_broken_file_is_not_yet_and_stays_as_it_is(exercise, code, words):
    verdict = check(exercise, code)
    assert verdict.verdict == "not_yet"
    assert words in str(verdict)
    assert exercise.path.read_bytes() == code.encode()


def test_old_code_that_does_not_import_comes_with_its_scan(exercise):
    verdict = check(exercise, STARTER.replace('"ex_made_up"', '"<b>", schedule_interval=None'))
    assert "TypeError" in verdict.reason + dict(verdict.details)["Seen"]
    assert "Instead: Write `schedule=`." in str(verdict)
    assert "Write <code>schedule=</code>" in verdict._repr_html_()
    assert "&lt;b&gt;" in verdict._repr_html_()


def test_a_task_that_never_ends_is_stopped(af, exercise, monkeypatch):
    monkeypatch.setattr(checker, "RUN_TIMEOUT", 1)
    monkeypatch.setattr(waiting, "STARTUP_FACTOR", 0)
    verdict = check(exercise, STARTER.replace("return 0", "time.sleep(9999)"))
    assert verdict.verdict == "not_yet"
    assert "It was still running" in str(verdict)
    assert [run.state for run in af.dag("ex_made_up").runs()] == ["failed"]


@pytest.mark.slow
def test_a_slow_start_is_not_the_learners_time_and_no_recheck_takes_a_pass_away(
    af, exercise, monkeypatch
):
    monkeypatch.setattr(checker, "RUN_TIMEOUT", 1)
    monkeypatch.setattr(waiting, "POLL_INTERVAL", 0.5)
    monkeypatch.setattr(waiting, "MAX_TASK_TIMEOUT", 1000)
    # A task's process imports the file before it runs the task, as slowly as the machine is.
    slow_start = "from airflow.sdk import get_parsing_context\n"
    slow_start += "time.sleep(3 if get_parsing_context().task_id else 0)\n"
    slow_task = SOLUTION.replace("return", "time.sleep(dag_run.conf.get('delay', 0)); return")
    verdict = check(exercise, slow_task + slow_start)
    assert verdict.passed, verdict

    monkeypatch.setattr(waiting, "STARTUP_FACTOR", 0)
    script = exercise.spec.folder / "check.py"
    script.write_text(CHECK.replace('"n": 21', '"n": 21, "delay": 9999'))
    verdict = exercise.check()
    assert (verdict.verdict, "machine is probably busy" in str(verdict)) == ("lab_fault", True)
    script.write_text("def check(it): it.equal(1, 2, what='a stricter rule', look='')")
    verdict = exercise.check()
    assert (verdict.verdict, "that pass stays" in str(verdict)) == ("not_yet", True)
    assert exercise.standing().passed


def test_a_result_of_an_odd_kind_is_named(af, add):
    kinds = {
        "None": "`give[0]` should return a number. It returned nothing.",
        "'7'": "a string: '7'",
        "[7]": "a list: [7]",
        "{'n': 7}": "a dict: {'n': 7}",
        "True": "a boolean: True",
        "(7,)": "tuple",
        "datetime.date(2022, 10, 2)": "date",
    }
    add(
        "odd_results.py",
        f"""
        import datetime
        from airflow.sdk import DAG, task
        VALUES = [{", ".join(kinds)}]
        with DAG("odd_results"):
            task(lambda n: VALUES[n], task_id="give").expand(n=list(range(len(VALUES))))
        """,
    )
    it = checker.Checker(af, "odd_results")
    for task, words in zip(it.run(), kinds.values(), strict=True):
        with pytest.raises(NotYet) as raised:
            it.returned(task, int)
        assert words in raised.value.reason


def test_a_changed_shop_is_named_before_the_learners_file_is_blamed(exercise, monkeypatch):
    (exercise.spec.folder / "check.py").write_text(
        "def check(it): it.equal(1, 2, what='', look='')"
    )
    assert "shop.py" not in str(check(exercise, "from shop import fetch_orders\n" + SOLUTION))
    monkeypatch.setattr(shop_module, "OCTOBER_REVENUE", 1)  # other tests share the file itself
    assert "First: dags/shop.py no longer" in str(exercise.check())


def test_work_survives_a_deleted_file_a_reset_and_a_broken_check(af, exercise):
    assert check(exercise, SOLUTION).passed
    (exercise.spec.folder / "check.py").write_text("def check(it): {}['bug']")
    assert exercise.check().verdict == "lab_fault"
    assert exercise.standing().passed
    exercise.path.unlink()
    verdict = lab.exercise(NAME, af.workspace.root).check()
    assert (verdict.verdict, ".restore()" in str(verdict)) == ("not_yet", True)
    assert f'href="{exercise.link}"' not in exercise._repr_html_()
    assert exercise.restore().standing().passed
    exercise.path.write_text("# never checked")
    assert exercise.reset().check().verdict == "not_started"
    assert exercise.reset().restore().path.read_text() == "# never checked"


@pytest.mark.slow
def test_a_failed_run_is_explained_with_calls_that_reach_that_run(af, exercise):
    verdict = check(exercise, STARTER.replace("return 0", "return 1 / 0"))
    assert "unchanged" not in str(verdict)
    assert "ZeroDivisionError" in verdict._repr_html_()
    assert f'href="{exercise.link}"' in verdict._repr_html_()
    call = re.search(r"`(af\.dag\(.*?\.log\(\))`", str(verdict))[1]
    assert "ZeroDivisionError" in eval(call)
    assert "is unchanged since the last check" in str(exercise.check())

    (exercise.spec.folder / "check.py").write_text(
        "from lab.exercises import NotYet\n"
        "def check(it): raise NotYet('No.', run=it.run(expect='failed'), planned=['double'])"
    )
    assert "ZeroDivisionError" not in str(exercise.check())


def test_without_airflow_it_is_the_labs_fault_and_the_rest_works(own_workspace):
    exercise = made_up(own_workspace)
    assert check(exercise, SOLUTION).verdict == "lab_fault"
    assert "Multiply" not in str(exercise.hint())
    assert "Multiply" in str(lab.exercise(NAME, own_workspace.root).hint())
    assert "2 * dag_run" in exercise.solution()
    assert "Double &lt;it&gt;" in exercise._repr_html_()
    assert "Your answer" not in exercise.solution()._repr_html_()
    with pytest.raises(lab.NotFound, match="Did you mean 'made_up'"):
        lab.exercise("made_upp", own_workspace.root)


def test_progress_survives_a_crash_in_the_middle_of_a_write(own_workspace):
    progress.update(own_workspace, "first", verdict="passed")
    code = (
        "import os; from lab.exercises import progress; "
        "from lab.course.layout import find_workspace\n"
        "os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
        "progress.update(find_workspace(), 'second', verdict='passed')"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=own_workspace.root).returncode == -9
    assert progress.read(own_workspace) == {"first": progress.Record("passed")}
    progress.update(own_workspace, "second", hints=1)
    assert set(progress.read(own_workspace)) == {"first", "second"}


def test_progress_of_format_1_opens_and_a_later_one_is_left_alone(own_workspace):
    file = own_workspace.private / "progress.json"
    record = {"verdict": "passed", "digest": "ab", "copy": ".lab/kept/a.py", "hints": 2}
    file.write_text(json.dumps({"format": 1, "exercises": {"a": record}}))
    assert progress.read(own_workspace)["a"] == progress.Record(**record)
    file.write_text('{"format": 2}')
    with pytest.raises(lab.LabFault, match="Upgrade"):
        progress.update(own_workspace, "a", hints=3)
    assert file.read_text() == '{"format": 2}'
