"""Where the copy of a file or folder goes, and which earlier copy it replaces."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from lab.dagfiles import discovery
from lab.dagfiles.collect import Copy
from lab.workspace import Workspace
from lab.workspace.files import read_record, write_record

SOURCES_FORMAT = 1


@dataclass(frozen=True)
class Plan:
    place: Path  # a file or a folder, directly in the workspace's `added`
    changes: dict[Path, Copy | None]  # None removes a file


def plan(
    workspace: Workspace, source: Path, files: dict[Path, Copy], dag_ids: dict[Path, list[str]]
) -> Plan:
    """`files` are those of `source`, and `dag_ids` what the DAG folder's files define now.

    A file that needs others gets a folder, so that two DAGs can each have their own `utils.py`.
    Where something else has the name already, the copy gets a number.
    """
    sources = _sources(workspace)
    code = [copy.content for name, copy in files.items() if name.suffix in discovery.DAG_SUFFIXES]
    claimed = set().union(*map(discovery.claimed_ids, code))
    alone = source.is_file() and len(files) == 1

    def is_earlier_copy(place: Path) -> bool:
        if sources.get(place.name) == str(source):
            return True
        # It came from elsewhere, as a newer download does, so go by the DAGs that it holds.
        held = {file: dag_ids[file] for file in _files_at(place) if dag_ids.get(file)}
        if alone and place.is_file() and (not held or place.name not in sources):
            return True
        if source.is_file() and place.is_dir():
            from_a_file = sources.get(place.name, ".py").endswith(discovery.DAG_SUFFIXES)
            if not from_a_file or set(held) != {place / source.name}:
                return False
        return not claimed.isdisjoint(itertools.chain(*held.values()))

    stem = source.stem if source.is_file() else source.name
    stems = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    places = (workspace.added / (name + source.suffix if alone else name) for name in stems)
    place = next(place for place in places if not place.exists() or is_earlier_copy(place))
    earlier = [place, *(workspace.added / n for n, of in sources.items() if of == str(source))]
    if source.is_file():  # its copy had the other form if it has gained or lost its helpers
        twin = workspace.added / (stem if alone else source.name)
        if is_earlier_copy(twin):
            earlier.append(twin)
    changes: dict[Path, Copy | None] = {file: None for old in earlier for file in _files_at(old)}
    changes |= {place if alone else place / name: copy for name, copy in files.items()}
    return Plan(place, changes)


def remember(workspace: Workspace, place: Path, source: Path) -> None:
    others = {name: of for name, of in _sources(workspace).items() if of != str(source)}
    sources = others | {place.name: str(source)}
    write_record(_sources_file(workspace), SOURCES_FORMAT, {"sources": sources})


def _files_at(place: Path) -> list[Path]:
    return [place] if place.is_file() else list(discovery.visible_files(place))


def _sources(workspace: Workspace) -> dict[str, str]:
    """Where each copy came from, by its name."""
    if not (file := _sources_file(workspace)).exists():
        return {}
    stored = read_record(
        file, SOURCES_FORMAT, lambda record: dict(record["sources"]), if_damaged="Delete that file."
    )
    return {name: source for name, source in stored.items() if (workspace.added / name).exists()}


def _sources_file(workspace: Workspace) -> Path:
    return workspace.personal / "added.json"
