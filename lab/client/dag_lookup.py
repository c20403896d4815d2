"""Finds the file that defines a DAG, and has Airflow read it if it has changed."""

import contextlib
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from lab.api.client import Api
from lab.api.models import Dag, DagVersion
from lab.client import server_refresh
from lab.client.deployment import Deployment, Remote
from lab.dagfiles import discovery, parsing
from lab.dagfiles.parsing import Parse
from lab.errors import NotFound, Refused, not_found
from lab.runtime.local import Local

MAX_SUGGESTED = 1_000  # DAGs among which a misspelt id is looked for


@dataclass(frozen=True, kw_only=True)
class Stored:
    """A DAG in Airflow's database."""

    dag: Dag
    file: Path
    next_run_after: datetime | None  # once it is unpaused, and its schedule no longer held
    now: datetime  # by Airflow's clock, which on Compose is not this machine's
    api: Api
    # Only the lab's own Airflow knows these.
    is_current: bool = True  # it is what that file, and all that the file reads, define now
    is_schedule_held: bool = False
    has_dependencies: bool = False

    @cached_property
    def version(self) -> DagVersion:
        return self.api.dags.version(self.dag.dag_id)


def current(deployment: Deployment, dag_id: str) -> Stored:
    """The DAG as it is saved, for a look at it. To start work, use `freshness.ensure`."""
    if isinstance(deployment, Remote):
        return _of_remote(deployment, dag_id)
    server_refresh.refresh(deployment, wait_for_tasks=False)
    return as_saved(deployment, dag_id)


def runnable(remote: Remote, dag_id: str) -> Stored:
    stored = _of_remote(remote, dag_id)
    if stored.dag.stale:
        from lab.client.import_errors import of_remote_dag

        raise of_remote_dag(remote, stored.dag) or Refused(
            f"Airflow no longer finds {dag_id}, so it would start no run of it.",
            evidence=f"{remote.shown_file(stored.dag)} is gone, or no longer defines it.",
            next_step="Deploy the DAG again under that id.",
        )
    return stored


def as_saved(local: Local, dag_id: str) -> Stored:
    """The DAG, once Airflow has read its file and all that the file reads. Raises its error."""
    stored = _stored(local, dag_id)
    if stored and stored.is_current:
        return stored
    home = [stored.file] if stored and stored.file.is_file() else []
    if _read_until_found(local, dag_id, home) and (fresh := _stored(local, dag_id)):
        return fresh
    raise _not_found(local, dag_id, stored)


def load(local: Local, files: list[Path]) -> dict[Path, list[str]]:
    """Have Airflow read files as they are now. Gives their DAGs' ids, or raises an import error."""
    if files:
        server_refresh.refresh(local, wait_for_tasks=False)
    parses = parsing.parse_now(local, files)
    _raise_import_error(local, parses)
    return {parse.file: parse.dag_ids for parse in parses}


def definers(local: Local) -> dict[str, list[Path]]:
    """By DAG id, the files that defined it when they were last read, or look as if they do."""
    files = parsing.dag_files(local)
    claims = {file: discovery.claimed_ids(content) for file, content in files.items()}
    for file, parse in parsing.latest_of_all(local).items():
        if file.is_file():
            claims.setdefault(file, set()).update(parse.dag_ids)
    by_id: dict[str, list[Path]] = {}
    for file, dag_ids in claims.items():
        for dag_id in dag_ids:
            by_id.setdefault(dag_id, []).append(file)
    return by_id


def _read_until_found(local: Local, dag_id: str, home: list[Path]) -> bool:
    """Read the likeliest files first. A broken one is blamed only if no other has the DAG."""
    read: list[Parse] = []

    def defined_in(files: list[Path]) -> bool:
        done = [parse.file for parse in read]
        read.extend(parsing.parse_now(local, [file for file in files if file not in done]))
        return any(parse.defines(dag_id) for parse in read)

    if defined_in(home) or defined_in(definers(local).get(str(dag_id), [])):
        return True
    _raise_import_error(local, read)
    return defined_in(parsing.unread(local))  # a file may work its ids out, in a loop for example


def _raise_import_error(local: Local, parses: list[Parse]) -> None:
    for parse in parses:
        if parse.error:
            # Only here: it brings the scanner, which would slow every `lab airflow` command.
            from lab.client.import_errors import import_error

            raise import_error(local.workspace, parse.name, parse.error)


def _is_id(dag_id: object) -> bool:
    """To Airflow's API, "~" means every DAG."""
    is_text = isinstance(dag_id, str) and dag_id.isprintable() and 0 < len(dag_id) <= 250
    return is_text and dag_id not in ("~", ".", "..") and "/" not in str(dag_id)


def _of_remote(remote: Remote, dag_id: str) -> Stored:
    api = remote.api
    with contextlib.suppress(NotFound):
        if _is_id(dag_id):
            dag = remote.dag(dag_id)
            file, due = Path(dag.location), dag.next_run_after
            return Stored(dag=dag, file=file, next_run_after=due, now=api.now(), api=api)
    error = not_found("DAG", dag_id, (dag.dag_id for dag in api.dags.find(MAX_SUGGESTED)))
    error.next_step += " If its file is deployed, see `af.import_errors()`."
    raise error


def _stored(local: Local, dag_id: str) -> Stored | None:
    if not _is_id(dag_id) or not (parsed := local.plugin.parsed_dag(dag_id)):
        return None
    parse = Parse.of(local, parsed.parse) if parsed.parse else None
    defined = parse is not None and parse.defines(dag_id) and not parsed.dag.stale
    return Stored(
        dag=parsed.dag,
        file=parse.file if parse else local.file_of(parsed.dag),
        next_run_after=parsed.next_run_after,
        now=parsed.now,
        api=local.api,
        is_current=parse is not None and defined and parse.is_current(),
        is_schedule_held=parsed.is_schedule_held,
        has_dependencies=parsed.has_dependencies,
    )


def _not_found(local: Local, dag_id: str, stored: Stored | None) -> NotFound:
    known = [dag.dag_id for dag in local.api.dags.find() if dag.dag_id != dag_id]
    error = not_found("DAG", dag_id, known)
    if stored:
        change = "no longer defines it" if stored.file.is_file() else "is gone"
        name = local.workspace.shown(stored.file)
        error.evidence = f"Its file, {name}, {change}.\n{error.evidence}"
        error.next_step = (
            "Restore the DAG to get its runs back. To remove them, delete the DAG in "
            f"Airflow's UI: {local.api.ui(f'/dags/{dag_id}')}"
        )
    return error
