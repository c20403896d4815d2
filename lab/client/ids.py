"""Refuses ids and names that Airflow cannot store, put in an address or make a log folder for."""

import re

from lab.errors import BadInput

MAX_FOLDER_NAME = 255  # bytes. A task's logs are in dag_id=ID/run_id=ID/task_id=ID/.


def check(kind: str, value: str) -> None:
    """`kind` is "DAG", "run" or "task"."""
    what = f"Airflow cannot serve the {kind} id {value[:40]!r}{'…' * (len(value) > 40)}."
    room = MAX_FOLDER_NAME - len(f"{kind}_id=")
    if (size := len(value.encode())) > room:
        raise BadInput(
            what,
            evidence=f"It takes {size:,} bytes, and its log folder's name has room for {room}.",
            next_step="Use a shorter id.",
        )
    if value in (".", "~"):
        raise BadInput(
            what,
            evidence="In the addresses of its API, that character has a special meaning.",
            next_step="Use an id that has a letter or a digit.",
        )


def check_run_id(run_id: object) -> None:
    if run_id is None or run_id == "":  # Airflow then makes one up
        return
    # Airflow's own pattern, which lets a line end through.
    if not isinstance(run_id, str) or not re.fullmatch(r"[\w.~:+-]+", run_id, re.ASCII):
        raise BadInput(
            f"{run_id!r:.60} cannot be a run id.",
            next_step='Give a string of English letters, digits and _ - . : +, such as "retry_2".',
        )
    check("run", run_id)


def check_name(what: str, name: object, max_length: int) -> None:
    """`what` completes "It cannot be ...", as "a pool's name" does."""
    if not (isinstance(name, str) and name.strip() and name.isprintable()) or (
        len(name) > max_length
    ):
        raise BadInput(
            f"{name!r:.80} cannot be {what}.",
            next_step=f"Give a one-line string, with 1 to {max_length} characters.",
        )
