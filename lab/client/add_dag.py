"""Copies a user's files into the DAG folder, and has Airflow read them."""

import contextlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lab.client import dag_lookup, dags
from lab.client.dags import Dag
from lab.dagfiles import backups, collect, discovery, git_ignored, parsing, placement
from lab.dagfiles.collect import Copy
from lab.display import ListView
from lab.display.status import notice
from lab.errors import BadInput, DagImportError, LabError
from lab.runtime.local import Local
from lab.workspace import Workspace

MEANT_AS_DAG = re.compile(rb"^\s*@dag\b|\bDAG\(", re.M)
MAX_NAME = 200  # bytes. File systems take 255, and the names of backups and logs are longer.


@dataclass(frozen=True, repr=False)
class Added(ListView[Dag]):
    """Several DAGs, or files that hold none."""

    files: tuple[str, ...]
    dags: tuple[Dag, ...]

    template = "added"

    @property
    def _items(self) -> tuple[Dag, ...]:
        return self.dags

    def __str__(self) -> str:
        if not self.dags:
            return f"Saved {', '.join(self.files)}, for your DAGs to use."
        more = [f"… and {len(self.dags) - 10} more DAGs"] if len(self.dags) > 10 else []
        return "\n".join([*map(str, self.dags[:10]), *more])


def add_path(local: Local, source: str | Path) -> Dag | Added:
    workspace = local.workspace
    source = Path(source).expanduser().resolve()
    if source.is_file() and source.suffix not in discovery.DAG_SUFFIXES:
        raise BadInput(
            f"{source.name} is not a valid name for a DAG file, which ends in `.py`, `.yaml` or "
            "`.yml`, in lowercase.",
            next_step="Rename the file. To add other files with a DAG, add their folder.",
        )
    if any(map(source.is_relative_to, workspace.dag_folders)) and source.exists():  # no copy
        if source.is_file():
            collect.content_of(source)  # for its checks of size and encoding
        files = [source] if source.is_file() else sorted(discovery.visible_files(source))
        files = [file for file in files if file.suffix in discovery.DAG_SUFFIXES]
        return _result(local, files, register(local, files), needs_dag=True)
    if workspace.dags.is_relative_to(source):
        raise BadInput(
            f"{source.name} holds the lab's own dags folder, so it cannot be copied into it.",
            next_step="Add one DAG file, or a folder of your own.",
        )
    copies = collect.read(source)
    defined = {file: parse.dag_ids for file, parse in parsing.latest_of_all(local).items()}
    plan = placement.plan(workspace, source, copies, defined)

    def remember() -> None:
        placement.remember(workspace, plan.place, source)
        if plan.place.name not in (source.name, source.stem):
            where = workspace.shown(plan.place)
            notice(f"Other DAGs were added under the name {source.name}, so this copy is {where}.")

    return _write(local, plan.changes, needs_dag=True, when_written=remember)


def add_text(local: Local, name: str, text: str) -> Dag | Added:
    """A cell's text as a file. It may be a helper module or a script."""
    relative = Path(name)
    unusable = not name.isprintable() or any(len(p.encode()) > MAX_NAME for p in relative.parts)
    if not relative.suffix or relative.is_absolute() or discovery.is_hidden(relative) or unusable:
        folder = local.workspace.shown(local.workspace.added)
        raise BadInput(
            f"{name!r} is not a name for a file in {folder}/.",
            next_step="Start the cell with a line such as `%%dag my_dag.py`.",
        )
    content = text.encode()
    collect.check_size(name, len(content))
    needs_dag = relative.suffix == ".py" and bool(MEANT_AS_DAG.search(content))
    return _write(local, {local.workspace.added / relative: Copy(content)}, needs_dag=needs_dag)


class DuplicateDag(BadInput):
    """Two files define one DAG id. Airflow says nothing, and runs whichever it read last."""

    def __init__(self, workspace: Workspace, dag_id: str, new: Path, old: Path) -> None:
        super().__init__(
            f"Two files define the DAG id {dag_id!r}, and Airflow would switch between them.",
            evidence=f"{workspace.shown(old)}\n{workspace.shown(new)}",
            next_step="Give your DAG another id, or delete the file that you no longer need.",
        )
        self.old = old


def register(local: Local, files: list[Path]) -> list[str]:
    """Have Airflow read files in the DAG folder as they are now. Returns their DAGs' ids."""
    wanted = [file for file in files if discovery.may_hold_dag(file, file.read_bytes())]
    loaded = dag_lookup.load(local, wanted)
    definers = dag_lookup.definers(local) if loaded else {}
    for file, dag_ids in loaded.items():
        for dag_id in dag_ids:
            for rival in definers.get(dag_id, []):
                if rival != file and _defines(local, rival, dag_id):
                    raise DuplicateDag(local.workspace, dag_id, file, rival)
    return sorted(dag_id for dag_ids in loaded.values() for dag_id in dag_ids)


def _defines(local: Local, file: Path, dag_id: str) -> bool:
    parse = parsing.latest(local, file)
    if parse is None or not parse.is_current():
        [parse] = parsing.parse_now(local, [file])
    return parse.defines(dag_id)


def _write(
    local: Local,
    changes: dict[Path, Copy | None],
    *,
    needs_dag: bool,
    when_written: Callable[[], None] = lambda: None,
) -> Dag | Added:
    """Make all the changes or none. A file that does not import stays, to be repaired."""
    workspace = local.workspace
    copies = {file: copy for file, copy in changes.items() if copy}
    for file, copy in copies.items():
        _check_place(workspace, file, copy)
    git_ignored.hide(workspace, [file for file, copy in copies.items() if copy.is_git_ignored])
    broken = None
    try:
        with backups.all_or_nothing(changes, workspace.added):
            # Helpers first, so that Airflow never reads a DAG without them.
            for file in sorted(changes, key=lambda f: f in copies and _is_dag(copies[f])):
                _replace(workspace, file, changes[file])
            try:
                ids = register(local, list(copies))
            except DagImportError as error:
                broken = error
            when_written()
    except DuplicateDag as duplicate:
        # So that the DAG's first file is the one that Airflow has read last.
        parsing.parse_now(local, [duplicate.old, *_parsed_files(changes)])
        duplicate.evidence += " (not added)"
        raise
    except (KeyboardInterrupt, LabError):
        with contextlib.suppress(LabError):  # it will also notice by itself, within seconds
            parsing.request_parse(local, _parsed_files(changes))
        raise
    if broken:
        raise broken
    return _result(local, list(copies), ids, needs_dag=needs_dag)


def _check_place(workspace: Workspace, file: Path, copy: Copy) -> None:
    if file.is_dir() or any(parent.is_file() for parent in file.parents):
        raise BadInput(
            f"{workspace.shown(file)} cannot be written: a file and a folder would share a name.",
            next_step="Choose another name, or delete the one that is there.",
        )
    taken = workspace.dags / file.name
    is_module = file.suffix == ".py" and not _is_dag(copy)
    if is_module and file.parent == workspace.added != workspace.dags and taken.is_file():
        raise BadInput(
            f"That name is taken: `import {file.stem}` gives {workspace.shown(taken)}.",
            next_step=f"Choose another name, such as my_{file.name}.",
        )


def _replace(workspace: Workspace, file: Path, copy: Copy | None) -> None:
    content, mode = (copy.content, copy.mode) if copy else (None, None)
    backups.replace_file(workspace, file, content, mode)
    if copy and os.geteuid() == 0 and not file.stat().st_mode & 0o004:
        # Root's containers run as another user, the one who owns the logs.
        os.chown(file, workspace.logs.stat().st_uid, -1)


def _is_dag(copy: Copy) -> bool:
    return bool(MEANT_AS_DAG.search(copy.content) or discovery.YAML_DAG_SCHEMA.search(copy.content))


def _parsed_files(changes: dict[Path, Copy | None]) -> list[Path]:
    return [file for file in changes if file.suffix in discovery.DAG_SUFFIXES]


def _result(local: Local, files: list[Path], ids: list[str], *, needs_dag: bool) -> Dag | Added:
    names = tuple(local.workspace.shown(file) for file in files)
    if needs_dag and not ids:
        raise BadInput(
            f"Airflow found no DAG in {', '.join(names[:5]) or 'that folder'}.",
            evidence=(
                'Airflow parses .py files that contain the words "airflow" and "dag", and '
                "collects the DAGs that their top-level code creates. It reads YAML files whose "
                "`$schema` starts with https://airflow.apache.org/schemas/dag/."
            ),
            next_step="Write `with DAG(...):` at the top level, or call your @dag function on the "
            "file's last line.",
        )
    added = tuple(dags.find(local, dag_id) for dag_id in ids)
    return added[0] if len(added) == 1 else Added(names, added)
