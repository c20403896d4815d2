"""Where JupyterLab opens: on the welcome page, or where the learner left off."""

import contextlib
from pathlib import Path
from urllib.parse import quote

from lab.course import copies
from lab.errors import LabError
from lab.exercises import CourseMap, load_course_map
from lab.workspace import Workspace

WELCOME = "welcome.md"


def address(workspace: Workspace) -> str:
    """The part of JupyterLab's address that follows the host."""
    file = welcome(workspace) or lesson(workspace)
    return f"/lab/tree/{copies.FOLDER}/{quote(file.name)}" if file else "/lab"


def welcome(workspace: Workspace) -> Path | None:
    """The course's welcome page, until the learner has run a lesson or tried an exercise."""
    page = copies.folder_of(workspace) / WELCOME
    with contextlib.suppress(LabError):
        is_new = not copies.last_worked_in(workspace) and _is_untried(load_course_map(workspace))
        if is_new and workspace.project.has_course and page.is_file():
            return page
    return None


def lesson(workspace: Workspace) -> Path | None:
    """The learner's copy of the lesson to go on with, if there are any."""
    lessons = sorted(copies.folder_of(workspace).glob("*.ipynb"))
    if not lessons:
        return None
    chosen = None
    # With damaged progress, say, the learner needs JupyterLab all the more.
    with contextlib.suppress(LabError):
        chosen = _left_off(workspace)
    return chosen if chosen in lessons else lessons[0]


def greeting(workspace: Workspace) -> list[str]:
    """How far the learner is, once they have passed something."""
    try:
        course = load_course_map(workspace)
    except LabError as error:
        return [str(error)]
    return [f"Exercises: {course.tally}. {course.next_step()[0]}"] if course.passed else []


def _left_off(workspace: Workspace) -> Path | None:
    """The lesson that they were last busy with, unless they have finished it."""
    course, saved = load_course_map(workspace), copies.last_worked_in(workspace)
    finished = {one.name for one in course.lessons if 0 < one.passed == len(one.exercises)}
    last_check = max((one.worked_at for one in course.exercises), default=0)
    if saved and saved.stem not in finished and saved.stat().st_mtime > last_check:
        return saved
    if course.next_lesson:
        # The first lesson need not have an exercise.
        name = course.lessons[0].name if _is_untried(course) else course.next_lesson
    elif course.exercises:
        name = course.exercises[-1].lesson
    else:
        return saved
    return copies.folder_of(workspace) / f"{name}.ipynb"


def _is_untried(course: CourseMap) -> bool:
    return not any(one.worked_at or one.verdict != "not_started" for one in course.exercises)
