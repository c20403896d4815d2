"""Gives running servers a repository's changed settings, and restarts any that hold old code."""

from pathlib import Path

from lab import runtime
from lab.client import connections, project_settings
from lab.client.inbox import Inbox
from lab.display.status import notice
from lab.runtime import restarts
from lab.runtime.local import Local
from lab.runtime.project_settings import astro_yaml, dot_env
from lab.workspace import Workspace
from lab.workspace.content_digest import digest
from lab.workspace.files import write_atomic


def refresh(local: Local, *, wait_for_tasks: bool) -> None:
    """Without `wait_for_tasks`, a restart that would kill a task is put off.

    So a user can still look at a DAG, and stop its run, while a task of it hangs.
    """
    workspace = local.workspace
    if changes := restarts.changes(workspace):
        changed = ", ".join(changes[:3]) + (" and more" if changes[3:] else "")
        # Asked in any case, since it raises if Airflow is down. Only the user starts it.
        if (tasks := restarts.tasks_under_way(local.api)) and not wait_for_tasks:
            notice(
                f"Airflow has not restarted yet for a change to {changed}: {tasks[0]} is running."
            )
        else:
            runtime.up(workspace)
            connections.keep_current(local, Inbox.of(workspace))  # the inbox may have a new port
            notice(f"Restarted Airflow, to load a change to {changed}.")
    # Only after a change, since applying the files also brings back a Variable that was deleted.
    if workspace.project.reads_settings and not _has_settings(workspace):
        apply_settings(local)


def apply_settings(local: Local) -> None:
    """Give Airflow the Variables, pools and connections of a repository's settings files."""
    files = _files_digest(local.workspace)  # first, so that an edit in between counts as a change
    project_settings.apply(local, Inbox.of(local.workspace))
    write_atomic(_record_file(local.workspace), _record(local.workspace, files))


def _has_settings(workspace: Workspace) -> bool:
    file = _record_file(workspace)
    return file.exists() and file.read_bytes() == _record(workspace, _files_digest(workspace))


def _files_digest(workspace: Workspace) -> str:
    return " ".join(digest(workspace.root / name) for name in (dot_env.NAME, astro_yaml.NAME))


def _record(workspace: Workspace, files: str) -> bytes:
    """With what Airflow was given last, which differs between the runtimes' databases."""
    return f"{files} {digest(workspace.applied_settings)}".encode()


def _record_file(workspace: Workspace) -> Path:
    return workspace.history / "settings-followed"
