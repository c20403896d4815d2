"""What Airflow has read of the DAG folder, as its DAG processor records it."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from lab import wait
from lab.api.plugin import ParseRecord
from lab.dagfiles import digests, discovery
from lab.display.status import Progress
from lab.errors import START, DagImportError, LabFault
from lab.runtime.local import Local
from lab.workspace import adjustments, ignore_files

PARSE_TIMEOUT = 90  # an import that hangs gets 30 s from Airflow, and ours may wait behind one
HEALTH_INTERVAL = 1  # seconds; on Compose, asking what runs takes as long as a parse
MAX_REREADS = 3  # for data that the DAG reads and something else keeps changing


@dataclass(frozen=True, kw_only=True)
class Parse(ParseRecord):
    """A record of the DAG processor's, which can be compared with the files as they are now."""

    dags: Path
    env_digest: str  # of what `af.set_env` has set now

    @classmethod
    def of(cls, local: Local, record: ParseRecord) -> "Parse":
        env_digest = adjustments.read(local.workspace.logs).env_digest
        return cls(**vars(record), dags=local.workspace.dags, env_digest=env_digest)

    @property
    def file(self) -> Path:
        return Path(os.path.normpath(self.dags / self.name))

    def defines(self, dag_id: str) -> bool:
        return dag_id in self.dag_ids and not self.error

    def changed(self) -> list[str]:
        """The inputs that are no longer as Airflow read them."""
        names = digests.changed_since_parse(self.dags, self.name, self.inputs)
        # The record of a file that Airflow passes over has no such input.
        if self.inputs.get(adjustments.ENV_INPUT, self.env_digest) != self.env_digest:
            names.append(adjustments.ENV_INPUT)
        return names + self.changed_lookups

    def is_current(self) -> bool:
        return not self.changed()


def latest(local: Local, file: Path) -> Parse | None:
    return latest_of_all(local, [file]).get(file)


def latest_of_all(
    local: Local, files: list[Path] | None = None, after: float = 0
) -> dict[Path, Parse]:
    """For some files, or all. With `after`, Airflow waits a moment for one that started since."""
    # One file is the usual case, and an address has no room for a thousand.
    only = _name(local, files[0]) if files and len(files) == 1 else None
    parses = (Parse.of(local, record) for record in local.plugin.parses(only, after))
    return {parse.file: parse for parse in parses if files is None or parse.file in files}


def unread(local: Local) -> list[Path]:
    """The DAG files that Airflow has not read as they are now."""
    parses = latest_of_all(local)
    files = dag_files(local)
    return [file for file in files if file not in parses or not parses[file].is_current()]


def dag_files(local: Local) -> dict[Path, bytes]:
    """The files in the project's DAG folders that may define a DAG, with their content."""
    found = map(discovery.dag_files, local.workspace.dag_folders)
    return {file: content for files in found for file, content in files.items()}


def read_all(local: Local) -> list[Parse]:
    """A parse of every file that Airflow finds, as it is now."""
    files = sorted(map(local.workspace.dag_file, local.plugin.files()))
    # An unchanged file may import by now, if what it lacked lay outside the project.
    parses = {f: p for f, p in latest_of_all(local).items() if not p.error and p.is_current()}
    parses |= {p.file: p for p in parse_now(local, [file for file in files if file not in parses])}
    return [parses[file] for file in files]


def may_define_unread(local: Local, dag_id: str) -> bool:
    """Whether a file that Airflow has yet to read names this DAG."""
    try:
        return any(dag_id.encode() in file.read_bytes() for file in unread(local))
    except OSError:  # files are being moved just now
        return True


def parse_now(local: Local, files: list[Path]) -> list[Parse]:
    """Have Airflow read files in the DAG folder as they are now, side by side."""
    waiting = request_parse(local, files)
    found: dict[Path, Parse] = {}
    rereads = dict.fromkeys(files, 0)
    checked = time.monotonic()

    def look() -> bool | None:
        nonlocal checked
        for file, parse in latest_of_all(local, list(waiting), min(waiting.values())).items():
            if parse.started < waiting[file]:
                continue
            # It was edited meanwhile, or a container has yet to see the edit.
            changed = parse.changed()
            if parse.name in changed or (changed and rereads[file] < MAX_REREADS):
                rereads[file] += 1
                waiting.update(request_parse(local, [file]))
            else:
                found[file] = parse
                del waiting[file]
        if waiting and time.monotonic() - checked > HEALTH_INTERVAL:
            _require_processor(local)
            checked = time.monotonic()
        progress.show(", ".join(_name(local, file) for file in list(waiting)[:3]))
        return None if waiting else True

    def give_up() -> DagImportError:
        name = local.workspace.shown(next(iter(waiting)))
        return DagImportError(
            f"Airflow had not read {name} after {seconds} s.",
            next_step="Move slow code into a task, and read `lab logs dag-processor`.",
        )

    seconds = PARSE_TIMEOUT + len(files)
    if waiting:
        with Progress("Waiting for Airflow to read") as progress:
            wait.until(look, timeout=seconds, give_up=give_up)
    return [found[file] for file in files]


def request_parse(local: Local, files: list[Path]) -> dict[Path, float]:
    """Put files at the front of Airflow's queue. Gives the time of asking, by Airflow's clock."""
    if not files:
        return {}
    names = [_name(local, file) for file in files]
    return dict.fromkeys(files, local.plugin.request_parse(names))


def _require_processor(local: Local) -> None:
    if "dag-processor" in local.stopped_components():
        workspace = local.workspace
        for folder in workspace.dag_folders:  # one that it cannot read makes it die
            for file in ignore_files.under(folder):
                ignore_files.check(file, workspace.shown(file))
        raise LabFault(
            "Airflow's DAG processor is not running, so it cannot parse DAG files.",
            next_step=START,
        )


def _name(local: Local, file: Path) -> str:
    return os.path.relpath(file, local.workspace.dags)
