"""A project's paths, its stored state and its processes."""

from lab.workspace.project import ADDED_BUNDLE, DAGS_BUNDLE, Project
from lab.workspace.state import LOOPBACK, USERNAME, State, free_port
from lab.workspace.workspace import CONTAINER_ROOT, STATE_FORMAT, STATE_NAME, Workspace

__all__ = [
    "ADDED_BUNDLE",
    "CONTAINER_ROOT",
    "DAGS_BUNDLE",
    "LOOPBACK",
    "STATE_FORMAT",
    "STATE_NAME",
    "USERNAME",
    "Project",
    "State",
    "Workspace",
    "free_port",
]
