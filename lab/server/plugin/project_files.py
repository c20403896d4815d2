"""Calls that say which of a project's files Airflow would read, and which plugins it cannot."""

import functools
import runpy
import traceback
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from airflow import plugins_manager
from airflow.configuration import conf
from airflow.sdk.importers import DagImportError, get_importer_registry
from fastapi import APIRouter, HTTPException, status

from lab.errors import BadInput
from lab.server.parsing import bundles
from lab.workspace import ignore_files

router = APIRouter()


@router.get("/files")
def files() -> list[str]:
    """By Airflow's own search, which obeys .airflowignore, follows links and opens archives."""
    _check_ignore_files()
    names = set()
    for name, folder in bundles.folders().items():
        bundle: Any = SimpleNamespace(name=name, path=folder)
        for _, item in get_importer_registry(name).list_dag_definitions(bundle):
            is_error = isinstance(item, DagImportError)
            place = folder / (item.source_reference if is_error else item.get_relative_loc(folder))
            file = next(path for path in (place, *place.parents) if path.exists())
            names.add(bundles.name_of(name, file.relative_to(folder)))
    return sorted(names)


@router.get("/plugin-errors")
def plugin_errors() -> dict[str, str]:
    """A traceback for each plugin that failed."""
    failed = plugins_manager.get_import_errors()
    return {source: _trace(source) or message for source, message in failed.items()}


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
