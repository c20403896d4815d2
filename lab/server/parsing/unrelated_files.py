"""Lets a command about one DAG, such as `airflow tasks test`, leave the other DAG files alone.

Airflow imports the whole DAG folder into that command's one process, and stores all of it. It
then prints the errors of files that are broken on purpose, and dies if any DAG cannot be stored.
It also stores another file's DAG as if its Variables were unset, since a command finds none.
"""

import functools
import os
from pathlib import Path

from airflow.sdk import get_parsing_context
from airflow.utils.session import create_session
from sqlalchemy import select

from lab.api.parse_errors import CRASHED, NOT_STORED
from lab.dagfiles import digests
from lab.server.database import tables
from lab.server.parsing import bundles


def is_unrelated(file: Path) -> bool:
    """Whether this process wants one DAG, which the DAG processor did not find in this file."""
    wanted = get_parsing_context()
    if wanted.dag_id is None or wanted.task_id is not None:  # a task reads only its own file
        return False
    return file in _files_without(wanted.dag_id)


@functools.cache
def _files_without(dag_id: str) -> set[Path]:
    tables.create()
    with create_session(scoped=False) as session:
        parses = session.execute(select(tables.parses)).all()
    if not any(dag_id in parse.dag_ids for parse in parses):
        # Any file's error may be the reason, so leave out only those that would end the command.
        parses = [p for p in parses if (p.error or "").startswith((CRASHED, NOT_STORED))]
    dags = bundles.dags_folder()
    return {
        Path(os.path.normpath(dags / parse.file))
        for parse in parses
        if dag_id not in parse.dag_ids
        and not digests.changed_since_parse(dags, parse.file, parse.inputs)
    }
