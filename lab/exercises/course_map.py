"""The course map: the lessons, the exercises passed in each, and what to do next."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from urllib.parse import quote

from lab.course import copies, home, notebook_files
from lab.course.learning_path import LearningPath
from lab.course.lessons import PARTS
from lab.course.notebook_files import title_of
from lab.display import View
from lab.display.text import columns
from lab.exercises import catalog
from lab.exercises.verdict import Word
from lab.workspace import Workspace

OWN_PART = "Your team's lessons"
COURSE_PART = "From the course"  # in a learning path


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
    is_unread: bool = False  # it is on a learning path, has no exercise, and was never run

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
        rotated = self.lessons[self._start :] + self.lessons[: self._start]
        exercises = (exercise for lesson in rotated for exercise in lesson.exercises)
        return next((exercise for exercise in exercises if exercise.verdict != "passed"), None)

    @property
    def next_lesson(self) -> str | None:
        if unread := self._next_unread:
            return unread.name
        return self.next_exercise.lesson if self.next_exercise else None

    def next_step(self, from_lesson: str = "") -> tuple[str, str]:
        """A sentence on what to do next, and a link if the next step is in another lesson."""
        if unread := self._next_unread:
            before = "Read this lesson to its end, then open" if from_lesson else "Open"
            return f'{before} "{unread.title}".', unread.link
        if not self.exercises:
            return "", ""
        if not (exercise := self.next_exercise):
            return "Nothing is left: every exercise is passed.", ""
        if exercise.lesson == from_lesson:
            return f"Continue with this lesson. Its next exercise is `{exercise.name}`.", ""
        lesson = next(lesson for lesson in self.lessons if lesson.name == exercise.lesson)
        if self._position(exercise.lesson) < self._position(from_lesson):
            return f'You have exercises left. The first is in "{lesson.title}".', lesson.link
        if from_lesson:
            return f'Read this lesson to its end, then open "{lesson.title}".', lesson.link
        return f'Open "{lesson.title}", and do the exercise `{exercise.name}`.', lesson.link

    @property
    def _start(self) -> int:
        """The position of the lesson that was last worked on."""
        started = [one for one in self.exercises if one.worked_at or one.attempts]
        latest = max(reversed(started), key=lambda one: one.worked_at, default=None)
        return self._position(latest.lesson) if latest else 0

    @property
    def _next_unread(self) -> LessonProgress | None:
        """A lesson with no exercise must not be passed over on the way to the next exercise."""
        for lesson in self.lessons[self._start :]:
            if lesson.is_unread:
                return lesson
            if lesson.passed < len(lesson.exercises):
                break
        return None

    def _position(self, name: str) -> int:
        return next((n for n, lesson in enumerate(self.lessons) if lesson.name == name), 0)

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
            title_of(files[name]) if name in files else name,
            _part(name) if name in files and files[name].parent == course else OWN_PART,
            tuple(exercise for exercise in exercises if exercise.lesson == name),
        )
        for name in sorted(names)
    ]
    return CourseMap(tuple(sorted(lessons, key=lambda lesson: lesson.part == OWN_PART)))


def along_path(path: LearningPath, exercises: Sequence[ExerciseProgress]) -> CourseMap:
    lessons = []
    for name, file in path.lessons.items():
        own = tuple(exercise for exercise in exercises if exercise.lesson == name)
        copy = None if own else notebook_files.read(copies.folder_of(path.repository) / file.name)
        is_unread = not own and not (copy and copy.was_run)
        part = COURSE_PART if name in path.of_course else OWN_PART
        lessons.append(LessonProgress(name, title_of(file), part, own, is_unread))
    return CourseMap(tuple(lessons))


def _part(name: str) -> str:
    return PARTS[max((first for first in PARTS if first <= name), default=min(PARTS))]
