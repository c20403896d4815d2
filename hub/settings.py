"""The instructor's limits for each learner, checked before the Hub starts.

JupyterHub and Docker would refuse a bad one only when a learner logs in, or take it silently.
The defaults are in compose.yaml.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

NUMBER = r"[0-9]*\.?[0-9]+"
UNITS = {"K": 2**10, "M": 2**20, "G": 2**30}
MIN_MEMORY = 512 * UNITS["M"]
MIN_CPUS, MAX_CPUS = 0.5, 1024


@dataclass(frozen=True)
class Limits:
    memory: int  # bytes
    cpus: float | None
    idle_seconds: int | None


def read(environment: Mapping[str, str]) -> Limits:
    """Exits with one line that names the variable, if its value is bad."""
    return Limits(
        memory=_memory(environment["LEARNER_MEMORY"].strip()),
        cpus=_cpus(environment["LEARNER_CPUS"].strip()),
        idle_seconds=_idle_seconds(environment["LEARNER_IDLE_MINUTES"].strip()),
    )


def _memory(text: str) -> int:
    found = re.fullmatch(f"({NUMBER})([KMG])", text.upper())
    if found and (size := int(float(found[1]) * UNITS[found[2]])) >= MIN_MEMORY:
        return size
    raise _refusal("LEARNER_MEMORY", text, "a size of at least 512M, such as 2560M or 3G")


def _cpus(text: str) -> float | None:
    if re.fullmatch(NUMBER, text) and (float(text) == 0 or MIN_CPUS <= float(text) <= MAX_CPUS):
        return float(text) or None
    raise _refusal(
        "LEARNER_CPUS", text, f"a number from {MIN_CPUS} to {MAX_CPUS}, or 0 for no limit"
    )


def _idle_seconds(text: str) -> int | None:
    if re.fullmatch("[0-9]+", text):
        return int(text) * 60 or None
    raise _refusal(
        "LEARNER_IDLE_MINUTES", text, "a whole number of minutes, or 0 to stop no server"
    )


def _refusal(name: str, text: str, wanted: str) -> SystemExit:
    return SystemExit(f"The Hub did not start, because {name} is {text!r}. Set it to {wanted}.")
