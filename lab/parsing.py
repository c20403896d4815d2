"""Has Airflow read a DAG file now, and learns what came of that very content."""

import time
from datetime import UTC, datetime
from pathlib import Path

from lab import logs, wait
from lab.api import Api, Json
from lab.display.progress import Progress
from lab.errors import DagImportError, LabFault
from lab.import_errors import import_error

SECONDS = 90  # an import that hangs gets 30 s from Airflow, and ours may wait behind one
ASK_AGAIN_SECONDS = 1.2  # Airflow drops a request for a file that it is parsing already


def may_hold_dag(content: bytes) -> bool:
    """Airflow's own test of whether a file is worth importing."""
    content = content.lower()
    return b"airflow" in content and (b"dag" in content or b"asset" in content)


def parse(api: Api, file: Path) -> list[str]:
    """The ids of the DAGs in a file under dags/, as it is now. Raises its import error."""
    return parse_all(api, [file])[file]


def parse_all(api: Api, files: list[Path]) -> dict[Path, list[str]]:
    """`parse` for several files, which Airflow then reads side by side."""
    since = datetime.now(UTC)
    names = {file: file.relative_to(api.workspace.dags).as_posix() for file in files}
    found: dict[Path, list[str]] = {}
    asked = 0.0

    def waiting() -> dict[Path, str]:
        return {file: name for file, name in names.items() if file not in found}

    def outcomes(starts: dict[Path, list[datetime]]) -> dict[Path, list[str]]:
        if not starts:
            return {}
        dags = api.all("/dags", "dags", order_by="dag_id")
        errors = api.all("/importErrors", "import_errors")
        known = {file: _outcome(api, names[file], starts[file], dags, errors) for file in starts}
        return {file: ids for file, ids in known.items() if ids is not None}

    def look() -> bool | None:
        nonlocal asked
        if time.monotonic() - asked > ASK_AGAIN_SECONDS:
            _ask(api, list(waiting().values()))
            asked = time.monotonic()
        starts = {file: _starts(api, name, since) for file, name in waiting().items()}
        seen = outcomes({file: times for file, times in starts.items() if times})
        # Airflow lists DAGs in several queries, so the first sight of a result may be a part of it.
        found.update(outcomes({file: starts[file] for file in seen}))
        progress.show(", ".join(list(waiting().values())[:3]))
        return None if waiting() else True

    seconds = SECONDS + len(files)
    with Progress("Waiting for Airflow to read") as progress:
        wait.until(
            look,
            timeout=seconds,
            give_up=lambda: DagImportError(
                f"Airflow had not read dags/{next(iter(waiting().values()))} after {seconds} s.",
                next_step="Move slow code into a task, and read `lab logs dag-processor`.",
            ),
        )
    return {file: found[file] for file in files}


def _ask(api: Api, names: list[str]) -> None:
    if "dag-processor" in (stopped := api.stopped_components()) and "api-server" not in stopped:
        raise LabFault(
            "Airflow's DAG processor is not running, so it cannot read DAG files.",
            next_step="Run `af = lab.start()` again, or `lab up`.",
        )
    api.request("POST", "/lab/parse", body={"files": names})


def _starts(api: Api, name: str, since: datetime) -> list[datetime]:
    """When the DAG processor began each parse of a file."""
    starts = []
    for line in logs.processor_log(api.workspace, name, since).lines:
        if line.text.startswith("Filling up the DagBag"):
            starts.append(datetime.fromisoformat(line.time))
        elif starts and line.text.startswith("Executing ") and "callback" in line.text:
            starts.pop()  # it read the file only to run a callback, which leaves no result
    return starts


def _outcome(
    api: Api, name: str, starts: list[datetime], dags: list[Json], errors: list[Json]
) -> list[str] | None:
    """A parse of older content may still have been under way, and a result does not say which
    content it came from. But Airflow never parses one file twice at once, so a result that is
    newer than one of our starts is ours."""
    for error in errors:
        if error["filename"] == name and datetime.fromisoformat(error["timestamp"]) > starts[0]:
            raise import_error(api.workspace, name, error["stack_trace"])
    ids = [
        dag["dag_id"]
        for dag in dags
        if dag["relative_fileloc"] == name
        and datetime.fromisoformat(dag["last_parsed_time"]) > starts[0]
    ]
    # A file with no DAG leaves no result; the start of another parse shows that ours has ended.
    return ids if ids or len(starts) > 1 else None
