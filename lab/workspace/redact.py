"""Makes what Airflow reports fit to show, and so to save in a notebook."""

from collections.abc import Callable

from lab.workspace.workspace import Workspace


def redactor(workspace: Workspace) -> Callable[[str], str]:
    """Masks secrets and shortens the workspace's paths. It reads the state only once."""
    hide, shorten = workspace.masker(), workspace.shortener()
    return lambda text: shorten(hide(text))
