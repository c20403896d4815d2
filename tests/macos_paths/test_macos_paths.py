"""The course on the code paths that Airflow takes on macOS, simulated by shim/sitecustomize.py."""

import json
import os
import signal
from types import SimpleNamespace

import psutil
import pytest

import lab
from lab import course, runtime, wait
from lab.course import doctor
from lab.teaching import execute

pytestmark = pytest.mark.macos_paths

FIRST, *LATER = sorted((course.home() / "notebooks").glob("0[012]_*.ipynb"))
ANCESTRY = """
import os, sys
from airflow.sdk import DAG, task

with DAG("ancestry"):
    @task
    def look():
        print("said by the task")
        return [sys.orig_argv[-1], os.getppid()]
    look()
"""


def pid_of(af, component):
    report = json.loads((af.workspace.history / "components" / "launcher.json").read_bytes())
    return report["pids"][component]


def test_the_shim_is_in_effect_and_one_task_starts_no_worker(af, add):
    scheduler = psutil.Process(pid_of(af, "scheduler"))
    assert "lab.server.launch.component" in scheduler.cmdline()
    children = set(scheduler.children())
    add("ancestry.py", ANCESTRY)
    task = af.trigger("ancestry").wait()["look"]
    program, worker = task.xcom()
    assert "_child_exec_main" in program
    assert any("resource_tracker" in " ".join(child.cmdline()) for child in children)  # spawn's
    assert psutil.Process(worker) in children
    assert set(scheduler.children()) <= children
    assert "said by the task" in task.log()
    assert "said by the task" not in runtime.runtime_of(af.workspace).logs("scheduler", 10_000)


def test_a_parse_is_forked_so_that_an_edit_to_a_helper_is_noticed(af, add, tmp_path):
    (tmp_path / "mac_helper.py").write_text("NAME = 'before'")
    code = "import mac_helper\nfrom airflow.sdk import DAG, task\nwith DAG('mac_edit'):\n"
    add("mac_edit.py", code + "    task(lambda: 1, task_id=mac_helper.NAME)()")
    (af.workspace.added / "mac_edit" / "mac_helper.py").write_text("NAME = 'after'")
    assert af.trigger("mac_edit").wait()["after"].state == "success"
    (parse,) = af.api.plugin.parses("mine/mac_edit/mac_edit.py", after=0)
    assert "mine/mac_edit/mac_helper.py" in parse.inputs


def test_each_command_gets_a_process_that_was_started_ahead(af):
    server = psutil.Process(pid_of(af, "commands"))
    for _ in range(2):
        (spare,) = wait.until(lambda: server.children() or None, timeout=60, give_up=AssertionError)
        assert "default_pool" in af.cli("pools list")
        assert not spare.is_running()
    assert af.cli("dgas").exit_code == 2


@pytest.mark.parametrize(
    "lesson",
    [FIRST, *(pytest.param(file, marks=pytest.mark.release) for file in LATER)],
    ids=lambda file: file.stem,
)
def test_a_lesson_gives_its_saved_outputs(af, lesson):
    execute.run_nbval(lesson, af.workspace)


@pytest.mark.release
def test_an_exercise_refuses_its_starter_and_passes_its_solution(af, monkeypatch):
    monkeypatch.chdir(af.workspace.root)
    exercise = lab.exercise("missing_count")
    assert not exercise.check().passed
    solution = course.home() / "notebooks" / "exercises" / "missing_count" / "solution.py"
    exercise.path.write_bytes(solution.read_bytes())
    assert exercise.check().passed


@pytest.mark.release
def test_a_killed_scheduler_comes_back_without_its_old_workers(af, add):
    add("ancestry.py", ANCESTRY)
    af.trigger("ancestry").wait()
    scheduler = psutil.Process(pid_of(af, "scheduler"))
    workers = scheduler.children()
    assert workers
    os.kill(scheduler.pid, signal.SIGKILL)
    assert af.trigger("ancestry").wait().state == "success"
    assert pid_of(af, "scheduler") != scheduler.pid
    assert [w for w in workers if w.is_running() and w.status() != psutil.STATUS_ZOMBIE] == []


def test_the_doctor_asks_for_the_memory_that_these_paths_need(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2 * 10**9))
    with pytest.raises(lab.LabFault, match="needs 3 GB"):
        doctor.memory("embedded")
    assert doctor.memory("compose") == "2.0 GB free"
