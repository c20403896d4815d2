"""Finds out what a learner's file does while Airflow imports it."""

from pathlib import Path

from lab import wait
from lab.course.session import Airflow
from lab.dagfiles import parsing
from lab.errors import LabFault
from lab.exercises import waiting


def reads_variable(af: Airflow, file: Path, key: str, values: tuple[str, str]) -> bool:
    """Whether changing the Variable from one value to the other outdates the file's last parse."""

    def observe() -> bool | None:
        af.set_variable(key, values[0])
        [before] = parsing.parse_now(af._local, [file])
        af.set_variable(key, values[1])
        after = parsing.latest(af._local, file)
        if after is None or after.started != before.started:
            return None  # Airflow has read the file again by itself, so this shows nothing
        return bool(after.changed_lookups)

    late = LabFault("Airflow kept reading the file again.", next_step=waiting.CHECK_AGAIN)
    return wait.until(observe, timeout=waiting.MAX_WAIT, give_up=lambda: late)
