"""What the learner has passed, in .lab/progress.json. `lab reset` leaves it alone."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from lab.exercises.verdict import Word
from lab.workspace import Workspace
from lab.workspace.files import read_record, write_record

FORMAT = 1


@dataclass(frozen=True)
class Record:
    verdict: Word = "not_started"
    digest: str = ""  # of the file that got the verdict
    copy: str = ""  # where that file is kept
    hints: int = 0  # how many were shown
    starter: str = ""  # the digest of the starter that the learner was given
    attempts: int = 0  # checks, up to the one that passed
    reason: str = ""  # of the last "not yet"
    worked_at: float = 0  # the last check or hint, in seconds since 1970


def read(workspace: Workspace) -> dict[str, Record]:
    file = workspace.personal / "progress.json"
    if not file.exists():
        return {}
    return read_record(
        file,
        FORMAT,
        lambda stored: {name: Record(**record) for name, record in stored["exercises"].items()},
        if_damaged="Move it away and check your exercises again. Your DAG files are untouched.",
    )


def update(workspace: Workspace, name: str, **changes: Any) -> None:
    with workspace.lock("progress"):
        records = read(workspace)
        records[name] = replace(records.get(name, Record()), **changes)
        stored = {"exercises": {name: asdict(record) for name, record in records.items()}}
        write_record(workspace.personal / "progress.json", FORMAT, stored)
