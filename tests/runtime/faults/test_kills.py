"""kill -9 while a task is running."""

import os
import signal

import httpx
import psutil
import pytest

import lab
from lab import runtime, wait
from lab.workspace import free_port, processes


def start_held(af, run_id):
    run = af.trigger("holding", run_id=run_id)
    pid_file = af.workspace.data / f"{run_id}.pid"
    pid = wait.until(
        lambda: (pid_file.exists() and pid_file.read_text()) or None,
        timeout=60,
        give_up=lambda: AssertionError("the task never started"),
    )
    return run, psutil.Process(int(pid))


def finish(af, run):
    (af.workspace.data / f"{run.run_id}.go").touch()
    done = run.wait(timeout=60)
    assert done.state == "success", done
    assert done["step__1"].xcom() == 3


def ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("victim", [*runtime.COMPONENTS, "launcher"])
def test_the_lab_recovers_with_its_history(abused, pids, victim):
    af = lab.start(abused.root)
    earlier = af.trigger("chain").wait()
    httpx.post(af.slack.webhook_url(), json={"text": f"before {victim}"}, trust_env=False)
    run, task_process = start_held(af, f"kill_{victim}")
    pid = pids(abused)[victim]
    os.kill(pid, signal.SIGKILL)
    wait.until(
        lambda: not processes.is_marked(pid, str(abused.root)) or None,
        timeout=10,
        give_up=lambda: AssertionError("it survived"),
    )
    if victim in ("launcher", "inbox"):  # for the others, the run must end with no help
        af = lab.start(abused.root)
    finish(af, run)
    af = lab.start(abused.root)
    assert pids(abused)[victim] != pid
    assert ended(task_process)
    assert earlier.refresh()["step__2"].xcom() == 3
    assert af.slack.wait_for(f"before {victim}")
    assert af.trigger("chain").wait().state == "success"


def test_a_task_of_a_dead_scheduler_does_not_run_beside_its_rerun(abused, pids):
    af = lab.start(abused.root)
    run, task_process = start_held(af, "twice")
    os.kill(pids(abused)["scheduler"], signal.SIGKILL)
    wait.until(
        lambda: run.refresh()["held"].tries == 2 or None,
        timeout=60,
        give_up=lambda: AssertionError("the task was not run again"),
    )
    assert ended(task_process)
    finish(af, run)


def test_down_leaves_nothing_even_without_a_launcher_and_up_resumes_the_run(abused, pids):
    af = lab.start(abused.root)
    run, _ = start_held(af, "resumed")
    launcher = psutil.Process(pids(abused)["launcher"])
    family = launcher.children(recursive=True)
    launcher.kill()
    runtime.down(abused)
    assert len(family) > 10
    assert [process for process in family if not ended(process)] == []
    ports = [abused.state.api_port, abused.state.inbox_port]
    assert [free_port(port) for port in ports] == ports
    with pytest.raises(lab.NotRunning):
        run.wait()
    finish(lab.start(abused.root), run)


def test_commands_work_while_and_after_their_server_is_dead(abused, pids):
    af = lab.start(abused.root)
    os.kill(killed := pids(abused)["commands"], signal.SIGKILL)
    assert "chain" in af.cli("dags list")
    wait.until(
        lambda: pids(abused)["commands"] != killed or None, timeout=60, give_up=AssertionError
    )
    assert "chain" in af.cli("dags list")
