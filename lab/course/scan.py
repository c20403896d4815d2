"""`lab.scan`: the scan, with each finding's lesson. It needs no workspace."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from lab import masking
from lab.course.layout import find_workspace
from lab.course.lessons import LESSONS
from lab.dagfiles.sources import read_files
from lab.diagnosis import scanner
from lab.errors import LabError
from lab.runtime import project_settings


def scan(*paths: str | Path, ignore: Iterable[str] = ()) -> scanner.Report:
    """Report what Airflow 3 would do with the code in these files and folders.

    `ignore` names the rules to leave out.
    """
    roots = set()
    for path in paths:  # the report quotes code, which may repeat a secret of the settings files
        with contextlib.suppress(LabError, OSError, TypeError):
            if (workspace := find_workspace(path)).root not in roots:
                roots.add(workspace.root)
                masking.add(project_settings.read(workspace).secrets)
    lessons = {topic.value: lesson for topic, lesson in LESSONS.items()}
    return scanner.scan(*read_files(paths), lessons=lessons, ignore=ignore)
