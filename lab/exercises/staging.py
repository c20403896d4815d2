"""Stages an incident: the runs and data that an exercise with `keeps_history` starts from."""

import contextlib
from pathlib import Path

from lab.client import add_dag
from lab.course.session import Airflow
from lab.dagfiles import backups
from lab.display.status import no_notices
from lab.errors import BadInput
from lab.exercises import judge
from lab.exercises.catalog import Spec
from lab.exercises.checker import Checker
from lab.workspace import Workspace


def is_staged(workspace: Workspace, spec: Spec) -> bool:
    return bool(spec.script()["is_prepared"](Checker(Airflow(workspace), *spec.dag_ids)))


def stage(af: Airflow, spec: Spec, file: Path) -> None:
    """Only the starter causes the incident, so it replaces the learner's file while this runs."""
    starter = spec.code("starter")
    restore_learners_file(af.workspace, file)
    edited = file.exists() and file.read_bytes() != starter
    with no_notices():
        try:
            if edited:
                file.rename(_parked_path(file))
            backups.replace_file(af.workspace, file, starter)
            judge.load_afresh(af, spec, file, forget=True)
            spec.script()["prepare"](Checker(af, *spec.dag_ids))
        finally:
            restore_learners_file(af.workspace, file)
        if edited:
            with contextlib.suppress(BadInput):  # the check reports a mistake in their file
                add_dag.register(af._local, [file])


def restore_learners_file(workspace: Workspace, file: Path) -> None:
    """Return the learner's file to its place, also after a kernel was killed while staging."""
    if (parked := _parked_path(file)).exists():
        backups.replace_file(workspace, file, None)  # keeps any edit that was made meanwhile
        parked.rename(file)


def _parked_path(file: Path) -> Path:
    """In the same folder, so that the learner can find it. Airflow ignores this extension."""
    return file.with_name(f"{file.name}.yours")
