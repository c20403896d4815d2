"""Calls that say which of a project's files Airflow would read, and which plugins it cannot."""

import functools
import runpy
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from airflow.configuration import conf
from airflow.plugins_manager import get_import_errors
from airflow.sdk.importers import get_importer_registry
from fastapi import APIRouter, HTTPException, status

from lab.errors import BadInput
from lab.server.parsing import bundles
from lab.workspace import ignore_files

router = APIRouter()


@router.get("/files")
def files() -> list[str]:
    """By Airflow's own search, which obeys .airflowignore, follows links and opens archives."""
    _check_ignore_files()
    return sorted(
        {
            bundles.name_of(bundle, file.relative_to(folder))
            for bundle, folder in bundles.folders().items()
            for file in _search(bundle, folder)
        }
    )


@router.get("/plugin-errors")
def plugin_errors() -> dict[str, str]:
    """A traceback for each plugin that failed."""
    failed = get_import_errors()
    return {source: _trace(source) or message for source, message in failed.items()}


def _search(bundle_name: str, folder: Path) -> Iterator[Path]:
    """As the DAG processor does. An archive is given once for each DAG file in it."""
    bundle: Any = SimpleNamespace(name=bundle_name, path=folder)
    safe_mode = conf.getboolean("core", "dag_discovery_safe_mode")
    registry = get_importer_registry(bundle_name)
    for _, item in registry.list_dag_definitions(bundle, safe_mode=safe_mode):
        # What could not be read is given as an error. A definition prints as its path.
        place = folder / getattr(item, "source_reference", str(item))
        if file := next((path for path in (place, *place.parents) if path.is_file()), None):
            yield file


def _check_ignore_files() -> None:
    """Airflow's search would fail on a bad one without naming it."""
    syntax = conf.get("core", "dag_ignore_file_syntax")
    try:
        for folder in bundles.folders().values():
            for file in ignore_files.under(folder):
                ignore_files.check(file, str(file.relative_to(folder.parent)), syntax)
    except BadInput as error:
        detail = f"{error.what} {error.evidence} {error.next_step}"
        raise HTTPException(status.HTTP_409_CONFLICT, detail) from None


@functools.cache
def _trace(source: str) -> str:
    """Airflow keeps only the message, without the exception's type or the line."""
    if not Path(source).is_file():  # the plugin of an installed package
        return ""
    try:
        runpy.run_path(source, run_name=Path(source).stem)
    except Exception:
        return traceback.format_exc()
    return ""
