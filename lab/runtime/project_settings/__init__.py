"""A repository's own settings: `.env`, Astronomer's `airflow_settings.yaml`, `.airflowignore`."""

from lab.runtime.project_settings import astro_yaml, dot_env
from lab.runtime.project_settings.records import (
    Connection,
    Pool,
    ProjectSettings,
    Variable,
    redirect_webhooks,
)
from lab.workspace import Workspace, ignore_files

__all__ = [
    "Connection",
    "Pool",
    "ProjectSettings",
    "Variable",
    "environment",
    "read",
    "redirect_webhooks",
]


def read(workspace: Workspace) -> ProjectSettings:
    """As the files are now. The course has only .airflowignore files: its .env is for Compose."""
    settings = ProjectSettings()
    if workspace.project.reads_settings:
        astro_yaml.read(workspace.root / astro_yaml.NAME, settings)
        dot_env.read(workspace.root / dot_env.NAME, settings)  # last, since it wins in Airflow too
    syntax = settings.environment.get("AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX", "glob")
    for folder in (*workspace.dag_folders, workspace.project.plugins):
        for file in ignore_files.under(folder):
            settings.notes += ignore_files.check(file, workspace.shown(file), syntax)
    return settings


def environment(workspace: Workspace, webhook: str) -> dict[str, str]:
    """The project's variables for Airflow's processes. `webhook` is the inbox's, as they see it."""
    given = read(workspace).environment
    return {name: redirect_webhooks(value, webhook) for name, value in given.items()}
