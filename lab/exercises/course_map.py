"""The course map: the lessons, the exercises passed in each, and what to do next."""

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from lab.course import home
from lab.course.lessons import PARTS
from lab.display import View
from lab.display.text import columns
from lab.exercises import catalog
from lab.exercises.verdict import Word
from lab.workspace import Workspace

OWN_PART = "Your team's lessons"


@dataclass(frozen=True)
class ExerciseProgress:
    """How far the learner is with one exercise."""

    name: str
    verdict: Word
    lesson: str
    title: str
    attempts: int
    hints: int
    reason: str  # why it is "not yet"
    worked_at: float

    @property
    def words(self) -> str:
        return self.verdict.replace("_", " ")


@dataclass(frozen=True)
class LessonProgress:
    name: str
    title: str
    part: str
    exercises: tuple[ExerciseProgress, ...]

    @property
    def link(self) -> str:
        """A relative link, which works from any notebook in the lessons' folder."""
        return f"{quote(self.name)}.ipynb"

    @property
    def passed(self) -> int:
        return sum(exercise.verdict == "passed" for exercise in self.exercises)


@dataclass(frozen=True, repr=False)
class CourseMap(View):
    lessons: tuple[LessonProgress, ...]

    template = "course_map"

    @property
    def exercises(self) -> list[ExerciseProgress]:
        return [exercise for lesson in self.lessons for exercise in lesson.exercises]

    @property
    def passed(self) -> int:
        return sum(lesson.passed for lesson in self.lessons)

    @property
    def tally(self) -> str:
        return f"{self.passed} of {len(self.exercises)} passed"

    @property
    def parts(self) -> list[tuple[str, list[LessonProgress]]]:
        by_part = groupby(self.lessons, lambda lesson: lesson.part)
        return [(part, list(lessons)) for part, lessons in by_part]

    @property
    def next_exercise(self) -> ExerciseProgress | None:
        """The first exercise that is not passed, starting at the lesson last worked on.

        The search wraps around, so the exercises of skipped lessons come last.
        """
        exercises = self.exercises
        started = [exercise for exercise in exercises if exercise.worked_at or exercise.attempts]
        latest = max(reversed(started), key=lambda exercise: exercise.worked_at, default=None)
        start = [exercise.lesson for exercise in exercises].index(latest.lesson) if latest else 0
        rotated = exercises[start:] + exercises[:start]
        return next((exercise for exercise in rotated if exercise.verdict != "passed"), None)

    @property
    def next_lesson(self) -> str | None:
        return self.next_exercise.lesson if self.next_exercise else None

    def next_step(self, from_lesson: str = "") -> tuple[str, str]:
        """A sentence on what to do next, and a link if the next step is in another lesson."""
        if not self.exercises:
            return "", ""
        if not (exercise := self.next_exercise):
            return "Nothing is left: every exercise is passed.", ""
        if exercise.lesson == from_lesson:
            return f"Go on with this lesson. Its next exercise is `{exercise.name}`.", ""
        lesson = next(lesson for lesson in self.lessons if lesson.name == exercise.lesson)
        if exercise.lesson < from_lesson:
            return f'You have exercises left. The first is in "{lesson.title}".', lesson.link
        if from_lesson:
            return f'Read this lesson to its end, then open "{lesson.title}".', lesson.link
        return f'Open "{lesson.title}", and do the exercise `{exercise.name}`.', lesson.link

    def __str__(self) -> str:
        lines = []
        for part, lessons in self.parts:
            lines.append(part)
            for lesson in lessons:
                lines.append(f"  {lesson.title} ({lesson.name}.ipynb)")
                rows = [
                    (f"{exercise.name:<20}", exercise.words, exercise.reason.split("\n")[0])
                    for exercise in lesson.exercises
                ]
                lines += columns(rows, indent="    ", most=len(rows))
        lines.append(self.tally)
        step, _ = self.next_step()
        if step:
            lines.append(f"Next: {step}")
        return "\n".join(lines)


def group_by_lesson(workspace: Workspace, exercises: Sequence[ExerciseProgress]) -> CourseMap:
    """A notebook with no number and no exercise is left out, since it is probably scratch work."""
    files = {
        file.stem: file
        for folder in catalog.notebook_folders(workspace)
        for file in folder.glob("*.ipynb")
    }
    numbered = {name for name in files if name[0].isdigit()}
    names = numbered | {exercise.lesson for exercise in exercises}
    course = home() / "notebooks"
    lessons = [
        LessonProgress(
            name,
            _title(files[name]) if name in files else name,
            _part(name) if name in files and files[name].parent == course else OWN_PART,
            tuple(exercise for exercise in exercises if exercise.lesson == name),
        )
        for name in sorted(names)
    ]
    return CourseMap(tuple(sorted(lessons, key=lambda lesson: lesson.part == OWN_PART)))


def _part(name: str) -> str:
    return PARTS[max((first for first in PARTS if first <= name), default=min(PARTS))]


def _title(file: Path) -> str:
    """The notebook's first heading, or its file name if it has none or cannot be read."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        for cell in json.loads(file.read_bytes())["cells"]:
            heading = re.search(r"^# (.+)", "".join(cell["source"]), re.M)
            if heading and cell["cell_type"] == "markdown":
                return heading[1].strip()
    return file.stem
