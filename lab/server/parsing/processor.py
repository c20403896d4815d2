"""Airflow's DAG processor, which here says what it has read and leaves no request waiting.

Airflow drops a queued file that it is reading already. A request to parse it is then lost, and a
callback waits for the next routine read, five minutes later. This manager queues the file again.
It overrides only methods that Airflow offers for that purpose.
"""

import time
from pathlib import Path
from typing import Any

from airflow.callbacks.callback_requests import CallbackRequest
from airflow.dag_processing.manager import DagFileInfo, DagFileProcessorManager
from airflow.dag_processing.processor import DagFileProcessorProcess
from airflow.jobs.dag_processor_job_runner import DagProcessorJobRunner
from airflow.jobs.job import Job, run_job
from airflow.models.errors import ParseImportError
from airflow.utils.process_utils import set_component_mp_start_method
from airflow.utils.providers_configuration_loader import providers_configuration_loaded
from airflow.utils.session import create_session
from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from lab.dagfiles import digests
from lab.dagfiles.parse_errors import CRASHED, NOT_STORED
from lab.server import tables
from lab.server.parsing import bundles, callbacks, lookups, wakeup
from lab.server.parsing.parse_inputs import InputTracker
from lab.workspace.content_digest import digest


class Manager(DagFileProcessorManager):
    def before_run(self) -> None:
        self._dags = bundles.dags_folder()
        # By file: when the last request came that is still to be served, in monotonic time.
        self._parse_asked: dict[DagFileInfo, float] = {}
        self._callback_asked: dict[DagFileInfo, float] = {}
        self._queue_next: list[DagFileInfo] = []
        self._inputs: dict[DagFileInfo, dict[str, str]] = {}
        self._dag_ids: dict[DagFileInfo, set[str]] = {}
        self._store_error: str | None = None
        super().before_run()
        callbacks.track()
        wakeup.listen(self.selector)
        self._tracker = InputTracker(keep_seconds=2 * self.processor_timeout)
        self._lookups = lookups.LookupTracker()

    def claim_priority_files(self) -> list[DagFileInfo]:
        """Airflow calls this at the start of each round, and reads the last of the files first."""
        asked, now = super().claim_priority_files(), time.monotonic()
        self._parse_asked |= dict.fromkeys(asked, now)
        files, self._queue_next = [*self._queue_next, *asked], []
        # Airflow tells nobody when it kills a read that took too long.
        for file, since in list(self._callback_asked.items()):
            if now - since > self.processor_timeout:
                self._callback_asked[file] = now
                files.append(file)
        for file in files:
            self._inputs.pop(file, None)
        return files

    def fetch_callbacks(self) -> list[CallbackRequest]:
        requests = super().fetch_callbacks()
        for request in requests:
            folder = bundles.folders()[request.bundle_name]
            file = DagFileInfo(Path(request.filepath), request.bundle_name, folder)
            self._callback_asked[file] = time.monotonic()
            self._queue_next.append(file)
        return requests

    def handle_removed_files(self, known_files: dict[str, set[DagFileInfo]]) -> None:
        """Airflow calls this after each search of the DAG folder."""
        super().handle_removed_files(known_files)
        known = set().union(*known_files.values())
        for file in {*self._parse_asked, *self._callback_asked, *self._dag_ids} - known:
            # It is gone, ignored or without the word "dag", so Airflow will never read it.
            for pending in (self._parse_asked, self._callback_asked, self._inputs):
                pending.pop(file, None)
            with create_session() as session:
                inputs = {_name(file): digest(file.absolute_path)}
                _record(session, file, time.time(), inputs, [], None)
                lookups.forget(session, _name(file))
                callbacks.finish(session, _name(file), time.time())
            self._hand_back(self._dag_ids.pop(file, set()))
        # Airflow itself notices only a DAG file's newer modification time.
        with create_session() as session:
            with_changed_lookups = lookups.changed(session)
        self._queue_next += [
            file
            for file, was in self._inputs.items()
            if _name(file) in with_changed_lookups or digests.changed(self._dags, was)
        ]

    def handle_parsing_result(
        self, file: DagFileInfo, proc: DagFileProcessorProcess, **_: Any
    ) -> None:
        inputs = self._tracker.take(proc.pid)
        started = time.time() - (time.monotonic() - proc.start_time)
        self._store_error = None
        with create_session() as session:
            super().handle_parsing_result(file, proc, session=session)
            if not proc.had_callbacks:  # such a read runs the callbacks, and stores no DAG
                result = proc.parsing_result
                dag_ids = sorted(dag.dag_id for dag in result.serialized_dags) if result else []
                error = (self._store_error or _import_error(session, file)) if result else CRASHED
                _record(session, file, started, inputs, dag_ids, error)
                self._lookups.store(session, _name(file), proc)
                dropped = self._dag_ids.get(file, set()) - set(dag_ids)
                self._inputs[file], self._dag_ids[file] = inputs, set(dag_ids)
                self._hand_back(dropped)
                _drop_if_served(self._parse_asked, file, proc)
            if file in self._callback_asked:
                callbacks.finish(session, _name(file), started)
                _drop_if_served(self._callback_asked, file, proc)
        self._lookups.discard(proc)
        if file in self._parse_asked or file in self._callback_asked:
            self._queue_next.append(file)

    def persist_parsing_result(self, *, session: Session, **result: Any) -> None:
        try:
            super().persist_parsing_result(session=session, **result)
        except Exception as error:  # Airflow only logs it
            session.rollback()
            cause = str(error).partition("\n")[0]
            self._store_error = f"{NOT_STORED} {type(error).__name__}: {cause}"
            raise

    def _hand_back(self, dag_ids: set[str]) -> None:
        """A file no longer defines these. Airflow would not go back to another file that does."""
        self._queue_next += [file for file, own in self._dag_ids.items() if own & dag_ids]


def _name(file: DagFileInfo) -> str:
    return bundles.name_of(file.bundle_name, file.rel_path)


def _drop_if_served(
    asked: dict[DagFileInfo, float], file: DagFileInfo, proc: DagFileProcessorProcess
) -> None:
    if file in asked and asked[file] <= proc.start_time:
        del asked[file]


def _import_error(session: Session, file: DagFileInfo) -> str | None:
    """Read from the database, because storing a DAG can add an error to those of its import."""
    name, column = str(file.rel_path), ParseImportError.filename
    in_file = (column == name) | column.startswith(f"{name}/", autoescape=True)  # or in its zip
    query = select(ParseImportError.stacktrace).filter_by(bundle_name=file.bundle_name)
    return session.scalar(query.where(in_file))


def _record(
    session: Session,
    file: DagFileInfo,
    started: float,
    inputs: dict[str, str],
    dag_ids: list[str],
    error: str | None,
) -> None:
    name = _name(file)
    session.execute(delete(tables.parses).filter_by(file=name))
    row = {"file": name, "started": started, "inputs": inputs, "dag_ids": dag_ids, "error": error}
    session.execute(insert(tables.parses).values(row))


@providers_configuration_loaded
def run() -> None:
    """What `airflow dag-processor` does. No setting gives that command another manager."""
    set_component_mp_start_method("dag_processor")
    tables.create()
    with create_session() as session:
        # Those parses ran with the packages, plugins and environment of an earlier start.
        session.execute(update(tables.parses).values(inputs={}))
    manager = Manager(max_runs=-1)
    runner = DagProcessorJobRunner(job=Job(), processor=manager)  # which gives it a heartbeat
    try:
        run_job(job=runner.job, execute_callable=manager.run)
    finally:
        manager.terminate()
        manager.end()
