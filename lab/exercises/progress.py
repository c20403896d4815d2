"""What the learner has passed, in .lab/progress.json. `lab reset` leaves it alone."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from lab.errors import LabFault
from lab.exercises.verdict import Word
from lab.files import write_whole
from lab.workspace import Workspace

FORMAT = 1


@dataclass(frozen=True)
class Record:
    verdict: Word = "not_started"
    digest: str = ""  # of the file that got the verdict
    copy: str = ""  # where that file is kept
    hints: int = 0  # how many were shown


def read(workspace: Workspace) -> dict[str, Record]:
    file = workspace.private / "progress.json"
    if not file.exists():
        return {}
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] != FORMAT:
            raise LabFault(
                f"Your progress has format {stored['format']}; this lab reads {FORMAT}.",
                next_step="Upgrade the lab. Your progress is untouched.",
            )
        return {name: Record(**record) for name, record in stored["exercises"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise LabFault(
            ".lab/progress.json is damaged.",
            evidence=f"{type(error).__name__}: {error}",
            next_step="Move it away and check your exercises again. Your DAG files are untouched.",
        ) from None


def update(workspace: Workspace, name: str, **changes: Any) -> None:
    with workspace.lock("progress"):
        records = read(workspace)
        records[name] = replace(records.get(name, Record()), **changes)
        stored = {"format": FORMAT, "exercises": {n: asdict(r) for n, r in records.items()}}
        write_whole(workspace.private / "progress.json", json.dumps(stored, indent=2).encode())
