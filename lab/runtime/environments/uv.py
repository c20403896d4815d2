"""Runs uv with a progress line, and says what went wrong in the user's terms."""

import functools
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from lab.errors import BadInput, LabError, LabFault
from lab.runtime import commands
from lab.runtime.environments import cache, overrides, releases
from lab.runtime.environments.choice import Choice
from lab.runtime.environments.declared import Declared, name_of, without_logins
from lab.workspace.files import disk_full, write_atomic

UV = (sys.executable, "-P", "-m", "uv", "--no-python-downloads", "--color=never")
# As pip does, trust the machine's certificates. The variable's name changed in uv 0.11.
CERTIFICATES = {"UV_NATIVE_TLS": "1", "UV_SYSTEM_CERTS": "1"}
NO_INDEX = re.compile(
    r"error sending request|Request failed after|Failed to fetch|network was disabled|"
    r"Network connectivity is disabled"
)
NO_LOGIN = re.compile(r"401 Unauthorized|403 Forbidden")
# As with pip, a version that an extra index lacks may come from the next. That index still goes
# first, so a private package is never outbid by a public one of its name.
STRATEGY = {"UV_INDEX_STRATEGY": "unsafe-first-match"}
MAX_EVIDENCE = 14  # lines


def resolve(choice: Choice, folder: Path, target: Sequence[str], more: Sequence[str] = ()) -> Path:
    """Write the version of every package to a file in `folder`. `target` says for which Python."""
    declared = choice.declared
    extras = f"[{','.join(sorted(declared.extras))}]" if declared.extras else ""
    airflow = f"{releases.AIRFLOW}{extras}=={choice.airflow}"
    wanted, limits, resolved = (
        folder / name for name in ("wanted.in", "limits.in", "resolved.txt")
    )
    # Earlier lines get their newest version first, so the team's come before the lab's.
    lines = [*declared.options, airflow, *declared.requirements, *releases.PROVIDERS, *more]
    _write(wanted, [*lines, f"-c {limits.name}"])
    _write(limits, declared.constraints)
    # uv keeps the versions that it finds in its output file wherever it can.
    own = set(map(name_of, declared.preferences))
    ours = [pin for pin in releases.packages_of(choice.airflow) if name_of(pin) not in own]
    _write(resolved, [*declared.preferences, *ours])
    command = ["pip", "compile", "--quiet", "--no-header", "--no-annotate", *target, str(wanted)]
    command += [f"--output-file={resolved}"]
    run("Choosing the packages' versions", command, choice, folder)
    _write(resolved, [*declared.options, resolved.read_text(encoding="utf-8")])
    return resolved


def run(title: str, args: Sequence[str], choice: Choice, folder: Path) -> None:
    """In the project's root, where relative paths start and uv's own settings may lie."""
    output = commands.follow(
        title,
        [*UV, *args],
        log=folder / "uv.log",
        cwd=choice.declared.root,
        env=_environment(choice.declared),
        describe=lambda output: commands.last_line(without_logins(output)),
    )
    if output is not None:
        raise _failure(choice, folder, without_logins(output))


def find_python(versions: str) -> str | None:
    command = [*UV, "python", "find", "--system", "--no-project", versions]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None


def _write(file: Path, lines: Sequence[str]) -> None:
    write_atomic(file, "".join(f"{line}\n" for line in lines).encode(), mode=0o600)


def _environment(declared: Declared) -> dict[str, str]:
    variables = CERTIFICATES | STRATEGY | _pips_settings() | dict(os.environ)
    if declared.values_of("--index-url"):  # as with pip, the team's index wins over a mirror
        for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"):
            variables.pop(name, None)
    if hosts := declared.values_of("--trusted-host"):  # uv ignores that option in a file
        variables["UV_INSECURE_HOST"] = " ".join(
            [*variables.get("UV_INSECURE_HOST", "").split(), *hosts]
        )
    return variables


@functools.cache
def _pips_settings() -> dict[str, str]:
    """Empty in an environment with no pip, whose user has set up uv itself."""
    script = [sys.executable, "-I", str(Path(__file__).with_name("pip_settings.py"))]
    return dict(json.loads(subprocess.run(script, capture_output=True).stdout or "{}"))


def _failure(choice: Choice, folder: Path, output: str) -> LabError:
    if "No space left on device" in output:
        return disk_full(folder)
    lines = [line for line in output.splitlines() if line.strip() and not line.startswith("warn")]
    start = next((n for n, line in enumerate(lines) if re.match(r"\s*(error|×)", line)), 0)
    lines = lines[start:]
    if len(lines) > MAX_EVIDENCE:
        lines[MAX_EVIDENCE // 2 : -MAX_EVIDENCE // 2] = ["..."]
    evidence = "\n".join([*lines, cache.STAYS])
    existing = "To use an environment that exists, run `lab up --python PATH`."
    if NO_LOGIN.search(output):
        return BadInput(
            "A package index refused your login.",
            evidence=evidence,
            next_step=f"Put the login in ~/.netrc, or in the index's URL. {existing}",
        )
    if NO_INDEX.search(output):
        return LabFault(
            f"Airflow {choice.airflow} could not be installed, since the package index did not "
            "answer.",
            evidence=evidence,
            next_step=f"Check your network, or name your mirror in PIP_INDEX_URL. {existing}",
        )
    sources = ", ".join(choice.declared.sources) or "the lab"
    if "No solution found" in output:
        return BadInput(
            f"The packages from {sources} conflict with Airflow {choice.airflow}.",
            evidence=evidence,
            next_step="Change the line that is named above. To replace it only for yourself, list "
            f"that package in {overrides.PACKAGES}. {existing}",
        )
    return BadInput(
        f"The packages from {sources} could not be installed.",
        evidence=evidence,
        next_step="If a package has to be compiled, install what it asks for, or list a version "
        f"that has a wheel in {overrides.PACKAGES}. {existing}",
    )
