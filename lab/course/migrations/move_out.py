"""The migration that takes the secrets and history of 0.3.0 out of a repository's .lab/."""

import shutil
from dataclasses import replace
from pathlib import Path

from lab.display.status import Progress, notice
from lab.runtime import lifecycle
from lab.runtime.compose_project import ComposeProject
from lab.workspace import STATE_NAME, Workspace, state_home
from lab.workspace.files import delete, disk_errors

# state.json is last: while it is there, the move counts as unfinished.
MOVED = ("history", "compose", "jupyter", "jupyter.log", "build.log", "state.json")


def is_due(workspace: Workspace) -> bool:
    inside = workspace.private == workspace.root / STATE_NAME
    return inside and not workspace.project.has_course


def run(workspace: Workspace) -> Workspace:
    """Nothing is deleted before all is copied, so it may be interrupted at any point."""
    root, inside = workspace.root, workspace.private
    with Progress("Moving the lab's state") as progress, lifecycle.lock(workspace, progress):
        outside = state_home.find(root)
        if workspace.state_file.exists():  # else another process has just done it
            lifecycle.stop_when_idle(workspace, progress)
            outside = _copy(workspace, outside)
        state_home.mark(root, outside)
        for name in MOVED:
            delete(inside / name)
    notice(f"The lab's secrets and history have moved out of this repository, to {outside}.")
    return Workspace(replace(workspace.project, state=outside))


def _copy(workspace: Workspace, outside: Path) -> Path:
    containers = ComposeProject(workspace)
    if containers.name is None:  # in a copy of a repository, the record is the original's
        containers.forget()
    workspace.remember(root=str(workspace.root))
    while outside.exists():
        # Either this was interrupted after its copy, or 0.3.0 has been used again since.
        copied = outside / workspace.state_file.name
        if copied.exists() and copied.read_bytes() == workspace.state_file.read_bytes():
            return outside
        outside = outside.with_name(f"{outside.name}+")
    draft = outside.with_name(f".{outside.name}.draft")
    with disk_errors(outside):
        delete(draft)
        draft.mkdir(mode=0o700, parents=True)
        for source in (workspace.private / name for name in MOVED):
            if source.is_dir():
                shutil.copytree(source, draft / source.name, symlinks=True)
            elif source.exists():
                shutil.copy2(source, draft)
        draft.rename(outside)
    return outside
