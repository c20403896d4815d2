"""Finds the file that defines a DAG, and has Airflow read it if it has changed."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from lab.client import server_refresh
from lab.dagfiles import discovery, parsing
from lab.dagfiles.parsing import Parse
from lab.diagnosis.import_errors import import_error
from lab.errors import NotFound, not_found
from lab.rest import schedules
from lab.rest.api import Api, Json


@dataclass(frozen=True)
class Stored:
    """A DAG in Airflow's database."""

    dag_id: str
    file: Path
    is_current: bool  # it is what that file, and all that the file reads, define now
    record: Json  # as /lab/dag gives it
    zone: tzinfo
    now: datetime  # by Airflow's clock, which on Compose is not this machine's


def current(api: Api, dag_id: str) -> Stored:
    """The DAG as it is saved, for a look at it. To start work, use `freshness.ensure`."""
    server_refresh.refresh(api, wait_for_tasks=False)
    return as_saved(api, dag_id)


def as_saved(api: Api, dag_id: str) -> Stored:
    """The DAG, once Airflow has read its file and all that the file reads. Raises its error."""
    stored = _stored(api, dag_id)
    if stored and stored.is_current:
        return stored
    home = [stored.file] if stored and stored.file.is_file() else []
    if _read_until_found(api, dag_id, home) and (fresh := _stored(api, dag_id)):
        return fresh
    raise _not_found(api, dag_id, stored)


def load(api: Api, files: list[Path]) -> dict[Path, list[str]]:
    """Have Airflow read files as they are now. Gives their DAGs' ids, or raises an import error."""
    if files:
        server_refresh.refresh(api, wait_for_tasks=False)
    parses = parsing.parse_now(api, files)
    _raise_import_error(api, parses)
    return {parse.file: parse.dag_ids for parse in parses}


def definers(api: Api) -> dict[str, list[Path]]:
    """By DAG id, the files that defined it when they were last read, or look as if they do."""
    files = parsing.dag_files(api)
    claims = {file: discovery.claimed_ids(content) for file, content in files.items()}
    for file, parse in parsing.latest_of_all(api).items():
        if file.is_file():
            claims.setdefault(file, set()).update(parse.dag_ids)
    found: dict[str, list[Path]] = {}
    for file, dag_ids in claims.items():
        for dag_id in dag_ids:
            found.setdefault(dag_id, []).append(file)
    return found


def _read_until_found(api: Api, dag_id: str, home: list[Path]) -> bool:
    """Read the likeliest files first. A broken one is blamed only if no other has the DAG."""
    read: list[Parse] = []

    def defined_in(files: list[Path]) -> bool:
        done = [parse.file for parse in read]
        read.extend(parsing.parse_now(api, [file for file in files if file not in done]))
        return any(parse.defines(dag_id) for parse in read)

    if defined_in(home) or defined_in(definers(api).get(str(dag_id), [])):
        return True
    _raise_import_error(api, read)
    return defined_in(parsing.unread(api))  # a file may work its ids out, in a loop for example


def _raise_import_error(api: Api, parses: list[Parse]) -> None:
    for parse in parses:
        if parse.error:
            raise import_error(api.workspace, parse.name, parse.error)


def _stored(api: Api, dag_id: str) -> Stored | None:
    if not isinstance(dag_id, str) or not dag_id.isprintable() or not 0 < len(dag_id) <= 250:
        return None
    if (row := api.request("GET", "/lab/dag", query={"dag_id": dag_id})) is None:
        return None
    parse = Parse.from_row(api, row["parse"]) if row["parse"] else None
    defined = parse is not None and parse.defines(dag_id) and not row["is_stale"]
    return Stored(
        dag_id=dag_id,
        file=parse.file if parse else api.workspace.dag_file(row["file"]),
        is_current=parse is not None and defined and parse.is_current(),
        record=row,
        zone=schedules.read_zone(row["zone"]),
        now=datetime.fromisoformat(row["now"]),
    )


def _not_found(api: Api, dag_id: str, stored: Stored | None) -> NotFound:
    known = [dag["dag_id"] for dag in api.all("/dags", "dags") if dag["dag_id"] != dag_id]
    error = not_found("DAG", dag_id, known)
    if stored:
        change = "no longer defines it" if stored.file.is_file() else "is gone"
        name = api.workspace.shown(stored.file)
        error.evidence = f"Its file, {name}, {change}.\n{error.evidence}"
        error.next_step = (
            "Put the DAG back, and it has its runs again. To be rid of them, delete it in "
            f"Airflow's UI: {api.ui(f'/dags/{dag_id}')}"
        )
    return error
