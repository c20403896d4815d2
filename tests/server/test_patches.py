"""Each patch takes effect, Airflow has its fault without it, and the lab runs without any."""

import json
import pkgutil
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent
from uuid import uuid4

import psutil
import pytest

import lab
from lab import course, runtime
from lab.course.layout import notebooks_of, workspace_at
from lab.server import compat, patches
from lab.server.patches import task_output
from tests.waiting import until

NAMES = sorted(module.name for module in pkgutil.iter_modules(patches.__path__))
IN_COMPONENTS = [name for name in NAMES if name != "undated_runs"]  # test_stubs.py has that one
# The sensor's first poke gives up its slot, but its process stays, which holds its report back.
DAGS = """
    import atexit, os, time
    from pathlib import Path
    from airflow.sdk import DAG, task

    def signal(run_id, name):
        return Path(os.environ["SHOP_DATA_DIR"], f"{run_id}.{name}")

    def wait_for(file):
        while not file.exists():
            time.sleep(0.05)

    with DAG("resumes"):
        @task.sensor(mode="reschedule", poke_interval=0, pool="resumes")
        def poke(run_id, task_reschedule_count):
            signal(run_id, f"poke-{task_reschedule_count}").touch()
            if task_reschedule_count == 0:
                atexit.register(wait_for, signal(run_id, "may-report"))
                wait_for(signal(run_id, "may-leave"))
                return False
            wait_for(signal(run_id, "may-end"))
            return True
        poke()

    with DAG("tested"):
        @task
        def chosen():
            signal("tested", "began").touch()
            wait_for(signal("tested", "may-end"))
        chosen()
        task(task_id="other")(lambda: None)()

    with DAG("speaks"):
        task(task_id="first")(lambda: print("said by the task"))() >> task(lambda: 7, task_id="t")()
"""


def add_dags(af, folder):
    (folder / "for_patches.py").write_text(dedent(DAGS))
    af.api.post("/pools", {"name": "resumes", "slots": 1})
    af.add_dag(folder / "for_patches.py")
    return af


@pytest.fixture(scope="module")
def patched(module_af, tmp_path_factory):
    yield add_dags(module_af, tmp_path_factory.mktemp("source"))
    module_af.api.delete("/pools/resumes")


@pytest.fixture(scope="module")
def unpatched(cold_start, tmp_path_factory):
    workspace = workspace_at(tmp_path_factory.mktemp("unpatched"))
    workspace.dags.mkdir()
    notebooks_of(workspace).mkdir()
    workspace.make_private()
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv(patches.SKIP_VARIABLE, "all")
        af = lab.start(workspace.root)
    yield add_dags(af, tmp_path_factory.mktemp("source"))
    runtime.down(workspace)


def log_of(af, component):
    return runtime.runtime_of(af.workspace).logs(component, 100_000)


def patches_that_are(outcome, af):
    logs = log_of(af, "scheduler") + log_of(af, "dag-processor")
    return sorted(set(re.findall(rf"The lab's patch (\w+) is {outcome}", logs)))


def process_of(af, component):
    report = json.loads((af.workspace.history / "components" / "launcher.json").read_bytes())
    return psutil.Process(report["pids"][component])


def test_every_patch_for_the_locked_airflow_is_applied(patched):
    for_older = {"log_markers", "running_tasks"}  # test_other_airflows.py has them
    assert patches_that_are("applied", patched) == sorted({*IN_COMPONENTS} - for_older)


def test_the_lab_runs_a_dag_with_no_patch(unpatched):
    assert patches_that_are("skipped", unpatched) == IN_COMPONENTS
    assert patches_that_are("applied", unpatched) == []
    assert unpatched.trigger("speaks").wait()["t"].xcom() == 7


def test_the_architecture_page_lists_every_patch():
    page = (course.home() / "docs" / "architecture.md").read_text(encoding="utf-8")
    section = page.partition("\n## Patches\n")[2].partition("\n## ")[0]
    assert sorted(re.findall(r"^\| `(\w+)` \|", section, re.M)) == NAMES


@pytest.mark.parametrize(
    ("version", "target", "skip", "outcome"),
    [
        ("3.4.7", "json:loads", "other", "is applied."),
        ("3.40.0", "json:loads", "", "is skipped: it is not made for Airflow 3.40.0."),
        ("3.4.7", "json:gone", "", "is skipped: gone is not available"),
        ("3.4.7", "json.gone:loads", "", "is skipped: loads is not available"),
        ("3.4.7", "json:loads", "other, task_output", "is skipped: LAB_SKIP_PATCHES names it."),
    ],
)
def test_a_patch_is_installed_only_where_it_fits(
    monkeypatch, capsys, version, target, skip, outcome
):
    installed = []
    monkeypatch.setattr(task_output, "install", lambda: installed.append(True))
    monkeypatch.setattr(task_output, "TARGETS", [target])
    monkeypatch.setattr(compat, "version", lambda: version)
    monkeypatch.setenv(patches.SKIP_VARIABLE, skip)
    patches.apply("worker")
    assert f"The lab's patch task_output {outcome}" in capsys.readouterr().out
    assert bool(installed) == (outcome == "is applied.")


def copies_task_output(af):
    assert "said by the task" in af.trigger("speaks").wait()["first"].log()
    return "said by the task" in log_of(af, "scheduler")


def test_task_output_stays_out_of_the_schedulers_log(patched):
    assert not copies_task_output(patched)


def test_without_task_output_it_is_copied_there(unpatched):
    assert copies_task_output(unpatched)


def test_without_idle_workers_all_eight_wait_for_work(unpatched):
    """tests/runtime/faults/test_workers.py has them come and go with the patch."""
    until(lambda: len(process_of(unpatched, "scheduler").children()) == 8, timeout=90)


def listens_for_wakeups(af):
    sockets = process_of(af, "dag-processor").net_connections("udp")
    return [each.laddr.port for each in sockets] == [af.workspace.state.api_port]


def test_processor_wakeup_listens_in_the_dag_processor(patched):
    assert listens_for_wakeups(patched)


def test_without_processor_wakeup_nothing_listens(unpatched):
    assert not listens_for_wakeups(unpatched)


def test_processor_wakeup_ends_the_dag_processors_wait_each_time(probe):
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{free.getsockname()[1]}/execution/"
    code = """
        from airflow.dag_processing.manager import DagFileProcessorManager
        from lab.server import patches
        from lab.server.parsing import wakeup

        DagFileProcessorManager.prepare_bundles = lambda self: None  # it needs a database
        patches.apply("dag-processor")
        manager = DagFileProcessorManager(max_runs=1)
        manager.before_run()
        for _ in range(2):
            wakeup.send()
            manager._service_processor_sockets(timeout=None)
        show(unread=len(manager.selector.select(0)))
    """
    assert probe(code, AIRFLOW__CORE__EXECUTION_API_SERVER_URL=url)["unread"] == 0


@pytest.mark.parametrize(("skip", "sleep_time", "polls"), [("", 0, 3), ("all", 1, 0)])
def test_idle_scheduler_waits_for_a_write_in_place_of_a_fixed_sleep(probe, skip, sleep_time, polls):
    code = """
        import importlib, inspect, os, sqlite3
        from types import SimpleNamespace
        from lab.server import patches
        from lab.server.launch import airflow_command, preloading
        from lab.server.patches import idle_scheduler

        airflow_command.load()
        for module in (*preloading.FOR_COMPONENTS, *preloading.FOR_DAG_CODE):
            importlib.import_module(module)
        patches.apply("scheduler")
        from airflow.executors.local_executor import LocalExecutor
        from airflow.jobs.scheduler_job_runner import SchedulerJobRunner

        options = inspect.signature(SchedulerJobRunner).parameters
        show(sleep_time=options["scheduler_idle_sleep_time"].default)
        executor, polls = LocalExecutor(parallelism=1), []
        executor.start()

        def sleep(seconds):
            polls.append(seconds)
            if len(polls) == 3:
                database = sqlite3.connect(f"{os.environ['AIRFLOW_HOME']}/airflow.db")
                database.execute("CREATE TABLE t(a)")

        idle_scheduler.time = SimpleNamespace(sleep=sleep, monotonic=lambda: 0, time=lambda: 0)
        try:
            executor.heartbeat()
        finally:
            executor.end()
        show(polls=len(polls))
    """
    shown = probe(code, LAB_SKIP_PATCHES=skip, AIRFLOW__API_AUTH__JWT_SECRET="s" * 64)
    assert (shown["sleep_time"], shown["polls"]) == (sleep_time, polls)


def resume_before_the_report(af, *, has_slot):
    """Forces the race into its losing order, and gives the sensor's state at the end."""
    run = af.trigger("resumes", run_id=uuid4().hex)

    def signal(name):
        return af.workspace.data / f"{run.run_id}.{name}"

    def resize_pool(slots):
        body = {"pool": "resumes", "slots": slots, "include_deferred": False}
        af.api.patch("/pools/resumes", body)

    def is_reported():
        lines = log_of(af, "scheduler").splitlines()
        return any("TaskInstance Finished" in line and run.run_id in line for line in lines)

    try:
        until(signal("poke-0").exists, timeout=90)
        resize_pool(1 if has_slot else 0)
        signal("may-leave").touch()
        if has_slot:
            until(signal("poke-1").exists, timeout=90)
        else:
            until(lambda: run.refresh()["poke"].state == "scheduled", timeout=90)
        assert not is_reported()
        signal("may-report").touch()
        until(is_reported, timeout=90)
    finally:
        resize_pool(1)
        for name in ("may-leave", "may-report", "may-end"):
            signal(name).touch()
    until(lambda: run.refresh().state in ("success", "failed"), timeout=90)
    return run.refresh()["poke"].state


@pytest.mark.parametrize("has_slot", [True, False])
def test_a_sensor_that_is_due_before_its_leaving_is_reported_succeeds(patched, has_slot):
    assert resume_before_the_report(patched, has_slot=has_slot) == "success"


def test_without_rescheduled_tasks_it_fails_if_it_must_wait_for_a_slot(unpatched):
    assert resume_before_the_report(unpatched, has_slot=False) == "failed"


def test_airflow_itself_spares_it_once_it_runs_again(unpatched):
    assert resume_before_the_report(unpatched, has_slot=True) == "success"


def state_of_another_task_under_tasks_test(af):
    began, may_end = (af.workspace.data / f"tested.{name}" for name in ("began", "may-end"))
    began.unlink(missing_ok=True)
    may_end.unlink(missing_ok=True)
    dag = af.dag("tested")
    dag.unpause()
    with ThreadPoolExecutor(1) as thread:
        command = thread.submit(af.cli, "tasks test tested chosen")
        try:
            until(began.exists, timeout=90)
            af.trigger("speaks").wait()  # so the scheduler has had several rounds
            [run] = dag.runs()
            return run["other"].state
        finally:
            may_end.touch()
            command.result()


@pytest.mark.slow
def test_tasks_test_starts_no_other_task(patched):
    assert state_of_another_task_under_tasks_test(patched) is None


def test_without_temporary_runs_the_scheduler_starts_the_others(unpatched):
    assert state_of_another_task_under_tasks_test(unpatched) is not None
