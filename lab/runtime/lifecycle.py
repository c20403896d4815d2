"""Up, down, status, rollback and reset, which are the same for every runtime."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx
from filelock import Timeout

from lab import wait
from lab.api import health
from lab.display.status import Progress
from lab.errors import BadInput, LabFault, Stuck, not_found
from lab.runtime import allowed, docker, project_settings, restarts
from lab.runtime.base import Runtime
from lab.runtime.compose import Compose
from lab.runtime.database import upgrade
from lab.runtime.embedded import Embedded
from lab.runtime.environments import active, overrides
from lab.runtime.environments.choice import choose
from lab.runtime.environments.overrides import Override
from lab.runtime.local import Local
from lab.workspace import Workspace, adjustments, broken_plugins, storage
from lab.workspace.files import disk_errors

RUNTIMES: dict[str, Callable[[Workspace], Runtime]] = {"embedded": Embedded, "compose": Compose}
MAX_WORKERS = 8
# Containers on a busy laptop need minutes. A component that dies ends the wait at once.
START_TIMEOUT = 420


@dataclass(frozen=True)
class Status:
    runtime: str
    url: str
    healthy: bool
    components: dict[str, str]  # "healthy", "starting" or "stopped"


def runtime_of(workspace: Workspace) -> Runtime:
    return RUNTIMES[workspace.state.runtime](workspace)


def up(
    workspace: Workspace,
    runtime: str | None = None,
    workers: int | None = None,
    override: Override | None = None,
) -> Runtime:
    """Attach to the workspace's Airflow, or boot it. Returns once it can run a task.

    With no `runtime`, the workspace's last one is used. An `override` is remembered once its
    environment has been built.
    """
    with Progress("Starting Airflow") as progress, lock(workspace, progress):
        storage.require_room(workspace)
        # Stubs end when the lab stops, as at a reboot, but not with a restart or one component.
        if adjustments.exist(workspace.logs) and not any(runtime_of(workspace).status().values()):
            adjustments.clear(workspace.logs)
        _choose(workspace, runtime, workers)
        chosen = runtime_of(workspace)
        running = all(chosen.status().values())
        with overrides.trying(workspace, override):
            choice = choose(workspace)
            if must_start := not running or restarts.is_needed(workspace, choice):
                must_upgrade = upgrade.is_due(chosen.databases, choice.airflow)
                storage.check(workspace)
                chosen.prepare()
        if must_start:
            if running:
                restarts.wait_for_tasks(Local(workspace, chosen.status), progress)
            apply_safeguards(workspace, project_settings.read(workspace))
            restarts.forget(workspace)
            active.activate(workspace, choice)
            if must_upgrade:
                chosen.stop()
                upgrade.run(chosen.databases, choice.airflow)
            chosen.start()
            restarts.record(workspace, choice)
        elif override:  # the same environment, for another reason
            active.activate(workspace, choice)
        try:
            wait_until_ready(workspace, chosen, progress)
        except LabFault:
            # A server binds its port seconds after the lab found it free. A start picks anew.
            if "address already in use" not in chosen.logs("api-server", 200).lower():
                raise
            chosen.start()
            wait_until_ready(workspace, chosen, progress)
        return chosen


def down(workspace: Workspace) -> None:
    with Progress("Stopping Airflow") as progress, lock(workspace, progress):
        if workspace.state.runtime == "compose":
            docker.require_answer()  # else its containers would look stopped
        runtime_of(workspace).stop()
        adjustments.clear(workspace.logs)


def stop_when_idle(workspace: Workspace, progress: Progress) -> None:
    """Call with the lock held."""
    runtime = runtime_of(workspace)
    if all(runtime.status().values()):
        restarts.wait_for_tasks(Local(workspace, runtime.status), progress)
    runtime.stop()


def apply_safeguards(workspace: Workspace, settings: project_settings.ProjectSettings) -> None:
    """Tell the gate and the masker of the settings files, before any DAG code is given those."""
    workspace.keep_secret(settings.secrets)
    if workspace.project.is_gated:
        allowed.tell_gate(workspace, settings)


def roll_back(workspace: Workspace) -> str:
    """Stop Airflow, bring back the history from before its last upgrade, and say what happened."""
    with Progress("Rolling back") as progress, lock(workspace, progress):
        chosen = runtime_of(workspace)
        chosen.prepare()
        chosen.stop()
        return upgrade.roll_back(chosen.databases, choose(workspace).airflow)


def reset(workspace: Workspace) -> None:
    """Stop Airflow and wipe its history and backups. DAG files, notebooks and progress stay."""
    with Progress("Resetting Airflow") as progress, lock(workspace, progress):
        for make in RUNTIMES.values():  # the one not in use may have a history too
            make(workspace).destroy()
        if workspace.history.exists():
            shutil.rmtree(workspace.history)


def status(workspace: Workspace) -> Status:
    components = _health(workspace, runtime_of(workspace))
    healthy = set(components.values()) == {"healthy"}
    return Status(workspace.state.runtime, workspace.state.ui_url, healthy, components)


def wait_until_ready(workspace: Workspace, runtime: Runtime, progress: Progress) -> None:
    health: dict[str, str] = {}

    def named(word: str) -> list[str]:
        return [name for name, state in health.items() if state == word]

    def trouble(what: str, names: list[str]) -> LabFault:
        storage.check(workspace)
        return LabFault(
            f"Airflow's {names[0]} {what}.",
            evidence=runtime.logs(names[0], 12),
            next_step=broken_plugins.next_step(workspace, names[0], runtime.logs(names[0], 200)),
        )

    def ready() -> bool | None:
        health.update(_health(workspace, runtime))
        if stopped := named("stopped"):
            raise trouble("stopped while starting", stopped)
        storage.require_room(workspace)
        progress.show("waiting for " + ", ".join(named("starting")))
        return None if named("starting") else True

    wait.until(
        ready,
        timeout=START_TIMEOUT,
        give_up=lambda: trouble(f"was not ready after {START_TIMEOUT} s", named("starting")),
        max_pause=0.1,  # the first look that gets through sets off the API server's last step
    )


def _choose(workspace: Workspace, runtime: str | None, workers: int | None) -> None:
    state = workspace.state
    runtime = runtime or state.runtime
    if runtime not in RUNTIMES:
        raise not_found("runtime", runtime, RUNTIMES)
    if workers is not None and runtime != "compose":
        raise BadInput(
            f"The {runtime} runtime has no workers: its scheduler runs the tasks.",
            next_step="Leave the workers out, or use `lab up --runtime compose --workers N`.",
        )
    if workers is None:
        workers = state.workers if runtime == state.runtime else 0
    if not isinstance(workers, int) or not 0 <= workers <= MAX_WORKERS:
        raise BadInput(
            f"The lab cannot run {workers!r} workers.",
            next_step=f"Give a whole number from 0 to {MAX_WORKERS}.",
        )
    if runtime != state.runtime and any(runtime_of(workspace).status().values()):
        raise BadInput(
            f"This workspace's Airflow is already up on the {state.runtime} runtime.",
            next_step=f"Run `lab down` first, then start the {runtime} runtime.",
        )
    if (runtime, workers) != (state.runtime, state.workers):
        if runtime == "compose":
            Compose(workspace).check(workers)  # a choice that cannot work is not remembered
        runtime_of(workspace).stop()
        if runtime != state.runtime:
            _move_files(workspace.history, workspace.history / "parked" / state.runtime, workspace)
        workspace.remember(runtime=runtime, workers=workers, public_url="")
    _move_files(workspace.history / "parked" / runtime, workspace.history, workspace)


def _move_files(source: Path, target: Path, workspace: Workspace) -> None:
    """Each runtime has a database of its own, so it keeps the logs and data of its own runs.

    Shared, a backfill would append to the other runtime's task logs and find its rows.
    """
    for name in (workspace.logs.name, workspace.data.name):
        if (source / name).exists() and not (target / name).exists():
            target.mkdir(parents=True, exist_ok=True)
            (source / name).rename(target / name)


@contextlib.contextmanager
def lock(workspace: Workspace, progress: Progress) -> Iterator[None]:
    """One kernel or terminal at a time changes what runs; the others wait, then find it done."""
    file_lock = workspace.lock("lifecycle")

    def acquired() -> bool | None:
        try:
            with disk_errors(workspace.private):
                file_lock.acquire(blocking=False)
        except Timeout:
            progress.show("another notebook or terminal is already doing that")
            return None
        return True

    wait.until(
        acquired,
        timeout=2 * START_TIMEOUT,
        give_up=lambda: Stuck(
            "Another notebook or terminal is still starting or stopping this workspace's Airflow.",
            next_step="Let it finish or interrupt it, then try again.",
        ),
    )
    try:
        with disk_errors(workspace.private):
            yield
    finally:
        file_lock.release()


def _health(workspace: Workspace, runtime: Runtime) -> dict[str, str]:
    running = runtime.status()
    state = workspace.state
    answers: dict[str, bool] = {}
    # Plain HTTP on loopback: loading certificates for each look would only cost time.
    with httpx.Client(timeout=10, trust_env=False, verify=False) as http:
        if running["inbox"]:
            answers["inbox"] = False
            with contextlib.suppress(httpx.TransportError):
                answers["inbox"] = http.get(f"{state.inbox_url}/health").is_success
        if running["api-server"]:
            answers |= health.probe(http, state.url)
    return {
        name: "stopped" if not runs else "healthy" if answers.get(name, True) else "starting"
        for name, runs in running.items()
    }
