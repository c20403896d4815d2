"""Airflow as the containers in docker-compose.yaml, with PostgreSQL."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from lab import wait
from lab.display.status import Progress, notice
from lab.errors import BadInput, LabFault, not_found
from lab.runtime import commands, compose_image, compose_mounts, docker
from lab.runtime.base import COMPONENTS
from lab.runtime.compose_project import INBOX_URL, NO_DOT_ENV, ComposeProject
from lab.runtime.database.postgres import PostgresDatabases
from lab.runtime.local import not_running
from lab.workspace import CONTAINER_ROOT, Workspace

FILES = ("docker-compose.yaml", "Dockerfile")
WORKER_TIMEOUT = 180
READY = " ready."  # how Celery ends its start
OUT_OF_MEMORY = "Docker ended this container for lack of memory. Give Docker more.\n"
AIRFLOW = ("python", "-P", "-m", "lab.server.launch.airflow_command")


class Compose:
    inbox_url = INBOX_URL

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._project = ComposeProject(workspace)

    @property
    def databases(self) -> PostgresDatabases:
        return PostgresDatabases(self._workspace, self._up, self.stop)

    def check(self, workers: int) -> None:
        """Raise, having changed nothing, unless the stack can run here."""
        if self._workspace.project.is_temporary:
            raise BadInput(
                "The Compose runtime cannot serve a temporary state folder.",
                next_step="Use the embedded runtime for a temporary Airflow.",
            )
        docker.require(docker.engine(), workers)
        for name in FILES if self._workspace.project.has_course else ():
            if not (self._workspace.root / name).is_file():
                raise BadInput(
                    f"This workspace has no {name}.",
                    next_step="Run `lab init .` in its folder, which restores what is missing.",
                )
        compose_image.require_airflow(self._workspace)

    def prepare(self) -> None:
        self.check(self._workspace.state.workers)
        compose_image.provide(self._workspace)

    def start(self) -> None:
        self.stop()
        self._up([])
        self._wait_for_workers()

    def stop(self) -> None:
        if self._states():
            self._down()

    def status(self) -> dict[str, bool]:
        states = self._states()
        return {name: states.get(name) in ("running", "restarting") for name in self._components()}

    def logs(self, component: str, lines: int) -> str:
        if component not in (names := ("migrate", *self._components())):
            raise not_found("component", component, names)
        if component not in self._states():
            return ""
        container = self._container(component)
        done = docker.run("logs", "--tail", str(lines), container, merged=True)
        killed = docker.run("inspect", "--format", "{{.State.OOMKilled}}", container)
        return done.stdout + (OUT_OF_MEMORY if killed.stdout.strip() == "true" else "")

    def cli(self, args: Sequence[str], timeout: float) -> subprocess.CompletedProcess[str]:
        # Ending `docker exec` leaves its command running, so that has a deadline of its own.
        command = self._docker_exec("--env=COLUMNS=100", "--env=NO_COLOR=1")
        command += ["timeout", "--signal=KILL", str(timeout)]
        return subprocess.run(
            [*command, *AIRFLOW, *args],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )

    def become_cli(self, args: Sequence[str]) -> NoReturn:
        streams = "-it" if sys.stdin.isatty() and sys.stdout.isatty() else "-i"
        os.execvp("docker", [*self._docker_exec(streams), *AIRFLOW, *args])

    def _docker_exec(self, *options: str) -> list[str]:
        workdir = [f"--workdir={CONTAINER_ROOT}"] if self._workspace.project.works_in_root else []
        return ["docker", "exec", *workdir, *options, self._container("api-server")]

    def python(self, code: str, stdin: str, cwd: Path) -> subprocess.CompletedProcess[str]:
        inside = compose_mounts.in_container(self._workspace, cwd)
        command = ["exec", "--interactive", f"--workdir={inside}", self._container("api-server")]
        done = docker.run(*command, "python", "-I", "-c", code, stdin=stdin)
        if done.returncode and not self.status()["api-server"]:
            raise not_running()
        return done

    def destroy(self) -> None:
        if name := self._project.name:
            if docker.run("version").returncode:
                # The next start takes a new name, so it never sees what is left here.
                notice(
                    "Docker does not answer, so this workspace's old containers and volumes stay. "
                    f"Remove them later with `docker compose -p {name} down --volumes`."
                )
            else:
                self._down("--volumes")
        self._project.forget()

    def _components(self) -> list[str]:
        workers = self._workers()
        return ["postgres", *COMPONENTS, *(["redis", *workers] if workers else [])]

    def _workers(self) -> list[str]:
        return [f"worker-{n}" for n in range(1, self._workspace.state.workers + 1)]

    def _container(self, component: str) -> str:
        number = "" if component.startswith("worker-") else "-1"
        return f"{self._project.name}-{component}{number}"

    def _states(self) -> dict[str, str]:
        """Docker's word for each container's state; nothing if Docker does not answer."""
        if not (name := self._project.name):
            return {}
        ours = f"--filter=label=com.docker.compose.project={name}"
        listed = docker.run("ps", "--all", ours, "--format={{.Names}} {{.State}}")
        states = {}
        for line in listed.stdout.splitlines():
            container, state = line.removeprefix(f"{name}-").split()
            states[container if container.startswith("worker-") else container[:-2]] = state
        return states

    def _up(self, args: Sequence[str]) -> dict[str, str]:
        """Run `docker compose up ARGS`, and give the variables that Compose's commands need."""
        workspace = self._workspace
        image = compose_image.name(workspace)
        workspace.remember(root=str(workspace.root))
        workspace.claim_ports()
        variables = self._project.prepare(image, compose_mounts.share(workspace, image))
        self._project.create_volumes()
        command = ["docker", "compose", *self._project.options(), "up", "--detach"]
        trouble = commands.follow(
            "Starting the containers",
            [*command, "--remove-orphans", *args],
            log=workspace.private / "compose" / "up.log",
            cwd=workspace.root,
            # In the environment too, where the learner's own COMPOSE_ variables would outrank .env.
            env=os.environ | variables,
        )
        if trouble is None:
            return variables
        # Compose's last line names a container that failed; why is in that container's output.
        verdict = trouble.rpartition("\n")[2]
        for name in ("postgres", "redis", "migrate"):
            if name in verdict and name in self._states():
                trouble = self.logs(name, 10) + verdict
        self.stop()
        raise docker.fault(
            "Docker Compose could not start the containers.",
            trouble,
            "Fix that error and try again. If a download failed, set LAB_POSTGRES_IMAGE and "
            "LAB_REDIS_IMAGE to images that you can reach.",
        )

    def _down(self, *options: str) -> None:
        # By name alone, so that it works whatever has become of docker-compose.yaml.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("COMPOSE_")}
        command = ["compose", f"--project-name={self._project.name}", NO_DOT_ENV]
        command += ["down", "--remove-orphans"]
        done = docker.run(*command, *options, timeout=120, env=environment)
        if done.returncode:
            raise LabFault(
                "Docker Compose could not remove the containers.",
                evidence="\n".join(done.stderr.splitlines()[-6:]),
                next_step="Restart Docker, then try again.",
            )

    def _wait_for_workers(self) -> None:
        """Airflow's health page, which tells of the other components, knows nothing of workers."""
        waiting = self._workers()

        def settled() -> bool | None:
            running = self.status()
            # One that has stopped is reported by the wait for health, which follows this one.
            waiting[:] = [w for w in waiting if running[w] and READY not in self.logs(w, 100_000)]
            progress.show(", ".join(waiting))
            return None if waiting else True

        with Progress("Waiting for the workers") as progress:
            wait.until(
                settled,
                timeout=WORKER_TIMEOUT,
                give_up=lambda: LabFault(
                    f"Airflow's {waiting[0]} was not ready after {WORKER_TIMEOUT} s.",
                    evidence=self.logs(waiting[0], 12),
                    next_step=f"Read `lab logs {waiting[0]}`, then run `lab down` and `lab up`.",
                ),
            )
