"""`lab.progress()`."""

from pathlib import Path

from lab.course.layout import find_workspace
from lab.exercises import CourseMap, load_course_map


def progress(workspace: str | Path | None = None) -> CourseMap:
    """The lessons, what you have passed, and what comes next. It needs no Airflow."""
    return load_course_map(find_workspace(workspace))
