"""Which files Airflow imports. An editor's copy of a DAG file must not become a second DAG."""

from pathlib import Path
from zipfile import ZipFile

from airflow.utils.file import might_contain_dag_via_default_heuristic

from lab.dagfiles.discovery import is_hidden
from lab.server.parsing import bundles, one_dag


def might_contain_dag(file_path: str, zip_file: ZipFile | None = None) -> bool:
    """For `[core] might_contain_dag_callable`. Unlike `.airflowignore`, it is no user's file."""
    file = Path(file_path)
    # A DAG folder itself may well lie in a hidden folder.
    for folder in bundles.folders().values():
        if file.is_relative_to(folder) and is_hidden(file.relative_to(folder)):
            return False
    if one_dag.is_unrelated(file):
        return False
    return might_contain_dag_via_default_heuristic(file_path, zip_file)
