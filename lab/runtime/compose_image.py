"""Builds Airflow's image when no workspace has built it yet."""

import hashlib
import json
import os
import platform
import re
import tempfile
from pathlib import Path

from lab.display.status import notice
from lab.errors import BadInput
from lab.runtime import commands, docker
from lab.runtime.environments import build, cache, releases, uv
from lab.runtime.environments.choice import Choice, choose
from lab.runtime.environments.declared import without_logins
from lab.workspace import Workspace, bundled
from lab.workspace.files import write_atomic

# Passed to the build where they are set. They change where packages come from, not the image.
NETWORK = ("PIP_INDEX_URL", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
LOCK = "requirements/image.txt"
PYTHON = "3.13"  # Debian 13's
FOR_THE_STACK = ("apache-airflow-providers-celery", "asyncpg", "lazy-loader", "psycopg2-binary")
# The image has no git, and must hold no secret.
NOT_FOR_AN_IMAGE = re.compile(r"git\+|://\S*[@?]|\$\{")
AIRFLOW_PIN = re.compile(r"apache-airflow(?:\[[^]]*\])?==([\w.]+)")


def name(workspace: Workspace) -> str:
    """The name follows from what goes into the image, so equal workspaces share one."""
    choice = choose(workspace)
    digest = hashlib.sha256(_dockerfile(workspace).read_bytes())
    context = _context(choice)
    digest.update((context / LOCK).read_bytes() if choice.is_plain else context.name.encode())
    digest.update(_base().encode())
    return f"airflow-lab:{digest.hexdigest()[:12]}"


def provide(workspace: Workspace) -> None:
    image = name(workspace)
    if docker.run("image", "inspect", image).returncode:
        _build(workspace, image)
        _remove_index_password(image)


def _remove_index_password(image: str) -> None:
    """An image's history shows its build arguments. Replace it with its files and settings alone.

    A build secret would need BuildKit, and a change to each `pip install` in a user's Dockerfile.
    """
    history = docker.output_of("history", "--no-trunc", "--format={{.CreatedBy}}", image)
    if not re.search(r"PIP_INDEX_URL=\w+://[^/\s]*@", history):
        return
    (built,) = json.loads(docker.output_of("image", "inspect", image))
    config = built["Config"]
    changes = [f"USER {config['User'] or 'root'}", f"WORKDIR {config['WorkingDir'] or '/'}"]
    for variable, _, value in (entry.partition("=") for entry in config["Env"]):
        changes.append(
            f"ENV {variable}={json.dumps(value, ensure_ascii=False)}".replace("$", r"\$")
        )
    container = docker.output_of("create", image, "true")
    try:
        with tempfile.TemporaryDirectory() as folder:
            files, timeout = f"{folder}/image.tar", commands.TIMEOUT
            docker.output_of("export", f"--output={files}", container, timeout=timeout)
            options = [f"--change={change}" for change in changes]
            docker.output_of("import", *options, files, image, timeout=timeout)
    finally:
        docker.run("rm", container)
    # Docker keeps the old image while a container uses it, as another workspace's may.
    docker.run("image", "rm", built["Id"])


def require_airflow(workspace: Workspace) -> None:
    """A line that added a package under an earlier lab would take the image back to its Airflow."""
    ours = releases.of_course()
    lines = _dockerfile(workspace).read_text("utf-8", errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        pin = AIRFLOW_PIN.search(line.partition("#")[0])
        if pin and pin[1] != ours and workspace.project.has_course:
            raise BadInput(
                f"The Dockerfile installs Airflow {pin[1]}, and this lab runs Airflow {ours}.",
                evidence=f"Dockerfile, line {number}: {pin[0]}",
                next_step=f"Change {pin[1]} to {ours} on that line, then try again.",
            )


def _dockerfile(workspace: Workspace) -> Path:
    """A repository's own Dockerfile builds the team's Airflow, so it gets the lab's."""
    return (workspace.root if workspace.project.has_course else bundled.home()) / "Dockerfile"


def _context(choice: Choice) -> Path:
    """The folder from which the Dockerfile copies requirements/image.txt."""
    if choice.is_plain:
        return bundled.home()
    return cache.place("image", [*build.needs(choice), FOR_THE_STACK])


def _lock_packages(choice: Choice, context: Path) -> None:
    declared = choice.declared
    refused = [*filter(NOT_FOR_AN_IMAGE.search, [*declared.options, *declared.requirements])]
    if refused := refused or [str(file) for file in declared.local_files]:
        raise BadInput(
            "Compose installs packages only from an index, with no login in its URL.",
            evidence=without_logins(refused[0]),
            next_step="Use `lab up --runtime embedded`. An index with a login can go in "
            "PIP_INDEX_URL.",
        )
    machine = "aarch64" if platform.machine() in ("arm64", "aarch64") else "x86_64"
    target = [f"--python-version={PYTHON}", f"--python-platform={machine}-unknown-linux-gnu"]
    resolved = uv.resolve(choice, context, [*target, "--generate-hashes"], FOR_THE_STACK)
    write_atomic(context / LOCK, resolved.read_bytes())


def _base() -> str:
    return os.environ.get("LAB_BASE_IMAGE", "")


def _build(workspace: Workspace, image: str) -> None:
    choice = choose(workspace)
    context = _context(choice)
    if not choice.is_plain:
        notice(f"{choice}\nBuilding its image. This happens only once.", always=True)
        cache.provide(context, lambda: _lock_packages(choice, context))
    command = ["build", "--force-rm", "--tag", image, "--file", str(_dockerfile(workspace))]
    command += [f"--build-arg=BASE_IMAGE={_base()}"] if _base() else []
    spellings = [*NETWORK, *map(str.lower, NETWORK)]
    command += [f"--build-arg={variable}" for variable in spellings if variable in os.environ]
    log = workspace.private / "build.log"
    trouble = commands.follow(
        "Building the image",
        ["docker", *command, "."],
        log=log,
        cwd=context,
    )
    if trouble is not None:
        raise docker.fault(
            "Airflow's image could not be built.",
            trouble,
            f"Read {workspace.shown(log)}. If a download failed, set LAB_BASE_IMAGE to a Debian "
            "image that you can reach, or PIP_INDEX_URL to your mirror.",
        )
