"""The command that checks exercises."""

import json
from typing import Annotated

import typer

from lab import exercises
from lab.course.layout import find_workspace

KEYS = ("name", "verdict", "lesson", "title", "attempts", "hints", "reason")


def check(
    name: Annotated[str | None, typer.Argument(help="Without it, show the course map.")] = None,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Check one exercise on Airflow, or show your progress. With a name, exit 0 means passed."""
    if name is None:
        course = exercises.load_course_map(find_workspace())
        rows = [{key: getattr(one, key) for key in KEYS} for one in course.exercises]
        print(json.dumps(rows, indent=2) if as_json else course)
        return
    exercise = exercises.exercise(name)
    verdict = exercise.check()
    standing = exercise.summary()
    row = {key: getattr(standing, key) for key in KEYS}
    row |= {"verdict": verdict.verdict, "reason": verdict.reason}
    print(json.dumps([row], indent=2) if as_json else verdict)
    if not verdict.passed:
        raise typer.Exit(1)
