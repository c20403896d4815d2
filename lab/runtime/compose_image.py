"""Builds Airflow's image when no workspace has built it yet."""

import hashlib
import json
import os
import re
import tempfile
from importlib.metadata import version

from lab.errors import BadInput
from lab.runtime import commands, docker
from lab.workspace import Workspace, bundled, requirements
from lab.workspace.files import write_atomic

# Passed to the build where they are set. They change where packages come from, not the image.
NETWORK = ("PIP_INDEX_URL", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
AIRFLOW_PIN = re.compile(r"apache-airflow(?:\[[^]]*\])?==([\w.]+)")


def name(workspace: Workspace) -> str:
    """The name follows from what goes into the image, so equal workspaces share one."""
    digest = hashlib.sha256(_dockerfile(workspace))
    digest.update((bundled.home() / "requirements" / "image.txt").read_bytes())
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
    ours = version("apache-airflow")
    lines = _dockerfile(workspace).decode(errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        pin = AIRFLOW_PIN.search(line.partition("#")[0])
        if pin and pin[1] != ours and workspace.project.has_course:
            raise BadInput(
                f"The Dockerfile installs Airflow {pin[1]}, and this lab runs Airflow {ours}.",
                evidence=f"Dockerfile, line {number}: {pin[0]}",
                next_step=f"Change {pin[1]} to {ours} on that line, then try again.",
            )


def _dockerfile(workspace: Workspace) -> bytes:
    """A repository's own Dockerfile builds the team's Airflow, so it gets the lab's."""
    if workspace.project.has_course:
        return (workspace.root / "Dockerfile").read_bytes()
    content = (bundled.home() / "Dockerfile").read_bytes()
    if packages := requirements.read(workspace.path_of(requirements.FOR_THE_IMAGE)):
        command = ["pip", "install", f"apache-airflow=={version('apache-airflow')}", *packages]
        content += f"RUN {json.dumps(command)}\n".encode()
    return content


def _base() -> str:
    return os.environ.get("LAB_BASE_IMAGE", "")


def _build(workspace: Workspace, image: str) -> None:
    command = ["build", "--force-rm", "--tag", image]
    file = workspace.root / "Dockerfile"
    if not workspace.project.has_course:
        write_atomic(file := workspace.private / "compose" / "Dockerfile", _dockerfile(workspace))
    command += ["--file", str(file)]
    command += [f"--build-arg=BASE_IMAGE={_base()}"] if _base() else []
    spellings = [*NETWORK, *map(str.lower, NETWORK)]
    command += [f"--build-arg={variable}" for variable in spellings if variable in os.environ]
    # The context is where the lock is, which in an installed lab is not the workspace.
    log = workspace.private / "build.log"
    trouble = commands.follow(
        "Building the image",
        ["docker", *command, "."],
        log=log,
        cwd=bundled.home(),
    )
    if trouble is not None:
        raise docker.fault(
            "Airflow's image could not be built.",
            trouble,
            f"Read {workspace.shown(log)}. If a download failed, set LAB_BASE_IMAGE to a Debian "
            "image that you can reach, or PIP_INDEX_URL to your mirror.",
        )
