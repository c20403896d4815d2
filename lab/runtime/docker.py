"""The `docker` command, and whether this machine's Docker can run the stack."""

import json
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass

from lab.errors import LabFault

MIN_ENGINE_VERSION, MIN_COMPOSE_VERSION = (20, 10), (2, 20)
GB = 10**9
STACK_MEMORY, WORKER_MEMORY = 2.5 * GB, 0.6 * GB
OR_EMBEDDED = "Or do without Docker: `lab up --runtime embedded` runs the same lessons."


@dataclass(frozen=True)
class Engine:
    version: str
    compose_version: str  # empty when `docker compose` is missing
    memory: int  # in bytes


def run(
    *args: str,
    timeout: float = 30,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    merged: bool = False,
) -> subprocess.CompletedProcess[str]:
    """Run `docker ARGS`. A Docker that is missing or hangs is a failed command too."""
    try:
        return subprocess.run(
            ["docker", *args],
            env=env,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merged else subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except OSError as error:
        return subprocess.CompletedProcess(args, 127, "", f"docker: {error.strerror}")
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(args, 124, "", f"No answer after {timeout:g} s.")


def output_of(*args: str, timeout: float = 30) -> str:
    """Run a `docker ARGS` that has no reason to fail."""
    done = run(*args, timeout=timeout)
    if done.returncode:
        raise fault(f"`docker {args[0]}` failed.", done.stderr, "Restart Docker, then try again.")
    return done.stdout.strip()


def fault(what: str, output: str, next_step: str) -> LabFault:
    evidence = "\n".join(output.strip().splitlines()[-12:])
    return LabFault(what, evidence=evidence, next_step=f"{next_step} {OR_EMBEDDED}")


def require_answer() -> None:
    if shutil.which("docker") and (asked := run("version")).returncode:
        raise LabFault(
            "Docker does not answer, so the lab could not stop its containers.",
            evidence=asked.stderr.strip(),
            next_step="Start Docker, then run `lab down` again.",
        )


def engine() -> Engine:
    if not shutil.which("docker"):
        raise fault(
            "Docker is not installed.",
            "There is no `docker` command on the PATH.",
            "Install Docker Desktop, or Docker Engine with its Compose plugin.",
        )
    asked = run("info", "--format", "{{json .}}")
    # Some versions report an engine that is out of reach in the JSON, and still exit with 0.
    info = {} if asked.returncode else json.loads(asked.stdout)
    if not info.get("ServerVersion"):
        trouble = "\n".join(info.get("ServerErrors") or [asked.stderr])
        if "permission denied" in trouble.lower():
            raise fault(
                "Your user may not use Docker.",
                trouble,
                "Have your user added to the `docker` group, then log in again.",
            )
        raise fault("Docker is not running.", trouble, "Start Docker, then try again.")
    compose = run("compose", "version", "--short")
    return Engine(
        version=info["ServerVersion"],
        compose_version="" if compose.returncode else compose.stdout.strip(),
        memory=info["MemTotal"],
    )


def require(engine: Engine, workers: int) -> None:
    """Raise unless this engine can run the stack."""
    if _numbers(engine.version) < MIN_ENGINE_VERSION:
        raise fault(
            "This Docker is too old.",
            f"Found {engine.version}; the lab needs {_dotted(MIN_ENGINE_VERSION)} or later.",
            "Upgrade Docker.",
        )
    if _numbers(engine.compose_version) < MIN_COMPOSE_VERSION:
        raise fault(
            f"The lab needs Docker Compose {_dotted(MIN_COMPOSE_VERSION)} or later.",
            f"Found {engine.compose_version or 'no `docker compose` command'}. "
            "The older `docker-compose` 1.x is not supported.",
            "Install or upgrade Docker's Compose plugin.",
        )
    if engine.memory < (needed := STACK_MEMORY + workers * WORKER_MEMORY):
        raise fault(
            "Docker has too little memory for Airflow.",
            f"It has {engine.memory / GB:.1f} GB, and this stack needs {needed / GB:.1f} GB.",
            "Give it more (in Docker Desktop: Settings, Resources)"
            + (", or ask for fewer workers." if workers else "."),
        )


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _dotted(version: tuple[int, int]) -> str:
    return ".".join(map(str, version))
