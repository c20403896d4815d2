"""`lab.exercise()`: the learner's file for an exercise, with its check, hints and solution."""

import hashlib
import os
import time
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from lab.course import companion, learning_path, session
from lab.course.layout import find_workspace, notebooks_of, repository_of
from lab.course.session import Airflow
from lab.dagfiles import backups
from lab.display import View, jupyterlab
from lab.display.source import Source
from lab.display.status import no_notices, notice
from lab.display.text import clip
from lab.errors import BadInput, NotRunning, not_found
from lab.exercises import card, catalog, judge, progress, pytest_settings, staging
from lab.exercises.course_map import CourseMap, ExerciseProgress, along_path, group_by_lesson
from lab.exercises.hints import Hints
from lab.exercises.solution import Solution
from lab.exercises.verdict import Verdict
from lab.workspace import Workspace
from lab.workspace.files import write_atomic

MAX_REASON = 500  # characters that are stored


class Exercise(View):
    template = "exercise"

    def __init__(
        self, workspace: Workspace, spec: catalog.Spec, seen_from: Workspace | None = None
    ) -> None:
        """`seen_from` is where the lesson runs that shows it, if that is not `workspace`."""
        self._workspace = workspace
        self._repository = repository_of(workspace)  # for the course's, on a learning path
        self.spec = spec
        self.name = spec.name
        self.path = workspace.added / (
            f"{spec.name}.py" if spec.dag_ids else f"tests/test_{spec.name}.py"
        )
        if spec.answer == "script":
            self.path = workspace.added / "scripts" / self.path.name
        self.file = (self._repository or workspace).shown(self.path)
        # From a lesson; JupyterLab opens it in its editor.
        self.link = quote(os.path.relpath(self.path, notebooks_of(seen_from or workspace)))

    @property
    def call(self) -> str:
        """The code that gives this exercise in any cell."""
        return f'lab.exercise("{self.name}")'

    def check(self) -> Verdict:
        """Run your file, as it is saved now, on Airflow."""
        needs_no_edit = self.spec.answer == "actions" and self.path.is_file()
        if not needs_no_edit and (untouched := self._verdict_if_no_work()) is not None:
            return untouched
        digest, copy = self._digest(), self._keep()
        with self._lock():
            has_passed = self.standing().passed
            af = Airflow(self._workspace)
            if self._repository and self.spec.dag_ids and af._local.stopped_components():
                af = session.start_in(self._workspace)  # `lab up` starts only the team's Airflow
            verdict = judge.judge(af, self.spec, self.path, has_passed=has_passed)
        # Only an edit takes a pass away: a busy machine or a stricter check does not.
        if has_passed and not verdict.passed:
            kept = ("Your progress", "This file has passed before, and that pass stays.")
            return replace(verdict, details=(*verdict.details, kept))
        last = self._record()
        attempts, reason = _attempts(last), clip(verdict.reason, MAX_REASON)
        if verdict.verdict in ("not_yet", "passed") and not has_passed:
            attempts += 1
        progress.update(
            self._workspace,
            self.name,
            verdict=verdict.verdict,
            digest=digest,
            copy=copy,
            attempts=attempts,
            reason=reason,
            worked_at=time.time(),
        )
        if verdict.verdict == "not_yet" and not needs_no_edit:
            verdict = replace(verdict, link=self.link)
            if (last.verdict, last.digest) == ("not_yet", digest):
                unchanged = f"{self.file}, as it is saved, is unchanged since the last check."
                verdict = replace(verdict, unchanged=unchanged)
        if not verdict.passed:
            return verdict
        course = load_course_map(self._workspace)
        step, link = course.next_step(self.spec.lesson)
        return replace(
            verdict, tally=course.tally, next_step=step, next_link=link, solution=self.solution()
        )

    def hint(self) -> Hints:
        """Show the next hint, below the hints that you have already seen."""
        shown = min(self._record().hints + 1, len(self.spec.hints))
        progress.update(self._workspace, self.name, hints=shown, worked_at=time.time())
        return self._hints()

    def solution(self) -> Solution:
        """Show a correct answer and the reason for it, beside yours if yours has passed.

        Your file is not changed.
        """
        answer = None
        if self.spec.answer != "actions" and self.standing().passed:
            text = self.path.read_text(encoding="utf-8-sig", errors="replace")
            answer = Source(self.path.name, text.strip("\n"))
        code = self.spec.code("solution").decode()
        return Solution(f"solution of {self.path.name}", code, self.spec.explanation, answer)

    def reset(self) -> "Exercise":
        """Replace your file with the starter. `.restore()` brings your work back."""
        existed = self.path.is_file()
        if existed and self._is_edited():
            progress.update(self._workspace, self.name, copy=self._keep())
            notice(f"`{self.call}.restore()` brings your version of {self.file} back.")
        with no_notices():
            self._write_starter()
        progress.update(self._workspace, self.name, verdict="not_started", digest="", hints=0)
        if self.spec.keeps_history:
            self.restage()
        if existed:
            jupyterlab.reload_editor(self.path)
        return self

    def restore(self) -> "Exercise":
        """Bring back your file as it was at your last `.check()` or `.reset()`.

        If the file holds other edits now, a backup of those is kept.
        """
        kept = self._workspace.backups / Path(self._record().copy).name
        if not kept.is_file():
            raise BadInput(
                f"The lab has no earlier version of {self.file}.",
                next_step=f"`{self.call}.reset()` gives you the starter.",
            )
        self._write(kept.read_bytes())
        jupyterlab.reload_editor(self.path)
        return self

    def restage(self) -> "Exercise":
        """Restore an incident's original runs and data. Your file is not changed."""
        if not self.spec.keeps_history:
            raise BadInput(
                f"{self.name} has no incident to set up: each check creates its own runs.",
                next_step="Run `.check()`, or `.reset()` to get the starter back.",
            )
        with self._lock():
            staging.stage(Airflow(self._workspace), self.spec, self.path)
        return self

    def standing(self) -> Verdict:
        """The last verdict, if it still holds for the file. Nothing is run."""
        if (untouched := self._verdict_if_no_work()) is not None:
            return untouched
        record = self._record()
        if record.digest == self._digest():
            return Verdict(self.name, record.verdict, record.reason)
        since = "it passed" if record.verdict == "passed" else "its last check"
        note = f"changed since {since}" if record.digest else "edited, and not checked yet"
        return Verdict(self.name, "not_yet", f"The file was {note}.")

    def summary(self) -> ExerciseProgress:
        """This exercise's row in the course map and in a class's report."""
        verdict, record = self.standing(), self._record()
        # After an edit, the last check's reason still says where the learner is stuck.
        is_stuck = verdict.verdict == record.verdict == "not_yet" and self.path.is_file()
        return ExerciseProgress(
            name=self.name,
            verdict=verdict.verdict,
            lesson=self.spec.lesson,
            title=self.spec.title,
            attempts=_attempts(record),
            hints=record.hints,
            reason=(is_stuck and record.reason) or verdict.reason,
            worked_at=record.worked_at,
        )

    def __str__(self) -> str:
        if self.standing().passed:
            return f"Exercise {self.name}: {self.spec.title}\nPassed, with {self.file}."
        task = self.spec.task.strip()
        step = "You need not edit" if self.spec.answer == "actions" else "Edit and save"
        return f"Exercise {self.name}: {self.spec.title}\n{task}\n{step} {self.file}."

    def _ipython_display_(self) -> None:
        if not jupyterlab.can_open(self.path):
            raise NotImplementedError  # IPython then shows it with no buttons
        card.show(self)

    def _hints(self) -> Hints:
        return Hints(tuple(self.spec.hints[: self._record().hints]), len(self.spec.hints))

    def _keep(self) -> str:
        """Back the file up, and say where."""
        return (self._repository or self._workspace).shown(backups.keep(self._workspace, self.path))

    def _verdict_if_no_work(self) -> Verdict | None:
        """The verdict if the file is missing or is still the starter, and otherwise None."""
        fresh = Verdict(self.name, "not_started")
        if self.path.is_file():
            if self.spec.answer == "actions":  # only a check can tell what was done
                return None if self._record().digest else fresh
            if self._is_edited():
                return None
            return replace(fresh, details=(("Next", f"Edit {self.file}, and save it."),))
        if not self._record().digest:
            start = f"`{self.call}` puts the starter in {self.file}."
            return replace(fresh, details=(("Next", start),))
        advice = f"`{self.call}.restore()` brings back the version that you checked last."
        return Verdict(self.name, "not_yet", f"{self.file} is missing.", (("Next", advice),))

    def _is_edited(self) -> bool:
        return self._digest() not in (_digest(self.spec.code("starter")), self._starter_digest())

    def _write(self, code: bytes) -> None:
        if self.path.parent != self._workspace.added:  # Airflow would import a test or a script
            write_atomic(self.path.with_name(".airflowignore"), b"*\n")
        backups.replace_file(self._workspace, self.path, code)

    def _write_starter(self) -> None:
        self._write(starter := self.spec.code("starter"))
        progress.update(self._workspace, self.name, starter=_digest(starter))

    def _starter_digest(self) -> str:
        """The digest of the starter that the learner got, which an upgrade may have changed."""
        record = progress.read(self._workspace).get(self.name)
        if record is None or record.starter:
            return record.starter if record else ""
        # A record of version 0.1 does not say. There, it is the first file that the lab wrote.
        written = self._workspace.backups.glob(f"{self.name}.*.py{backups.AS_WRITTEN}")
        first = min(written, key=lambda file: file.stat().st_mtime, default=None)
        return _digest(first.read_bytes()) if first and not record.digest else ""

    def _lock(self) -> AbstractContextManager[object]:
        """Two checks at the same time would delete each other's runs."""
        return self._workspace.lock(f"check-{self.name}")

    def _open(self) -> None:
        if not self.spec.dag_ids:
            pytest_settings.write(self._workspace, self.spec, self.path.parent)
        if self.spec.keeps_history:
            with self._lock():
                staging.restore_learners_file(self._workspace, self.path)
        untouched = self.path.is_file() and self._digest() == self._starter_digest()
        if untouched and self._digest() != _digest(self.spec.code("starter")):
            self._write_starter()
        try:
            if not self.path.exists() and self.standing().verdict == "not_started":
                self.reset()
            elif self.spec.keeps_history and not staging.is_staged(self._workspace, self.spec):
                self.restage()
                notice(
                    "Airflow did not have the incident, so the lab has set it up again. "
                    "Your file is as you left it, but any runs of yours must be made again."
                )
        except NotRunning:  # the task and the hints need no Airflow
            notice("The incident needs Airflow. Run `af = lab.start()`, and then this again.")

    def _record(self) -> progress.Record:
        return progress.read(self._workspace).get(self.name, progress.Record())

    def _digest(self) -> str:
        return _digest(self.path.read_bytes())


def exercise(name: str, workspace: str | Path | None = None) -> Exercise:
    """Open an exercise. The first time, its starter is copied to dags/mine/ for you to edit.

    If the exercise is an incident, its runs are created whenever Airflow does not have them, as
    after `lab reset`.

    name: the exercise's name. `lab.progress()` lists them all.
    workspace: a folder in the course or the repository. The default is the current folder.

        takings = lab.exercise("takings")
        takings.check()
    """
    here = find_workspace(workspace)
    owner = _workspace_with(name, here)
    opened = Exercise(owner, catalog.load(owner, name), seen_from=here)
    opened._open()
    return opened


def overview(workspace: Workspace) -> list[Exercise]:
    """Every exercise, in the course's order. No starter is copied."""
    return [Exercise(workspace, spec) for spec in catalog.load_all(workspace)]


def load_course_map(workspace: Workspace) -> CourseMap:
    if path := learning_path.read(workspace):
        exercises = [exercise for each in path.workspaces for exercise in overview(each)]
        return along_path(path, [e.summary() for e in exercises if e.spec.lesson in path.lessons])
    return group_by_lesson(workspace, [exercise.summary() for exercise in overview(workspace)])


def _workspace_with(name: str, here: Workspace) -> Workspace:
    """On a learning path, the team's exercises and the course's are found from either side."""
    if name in catalog.names(here) or not (path := learning_path.read(here)):
        return here
    for workspace in path.workspaces:
        if name in catalog.names(workspace):
            return companion.lay_out(path.repository) if workspace.project.has_course else workspace
    raise not_found("exercise", name, [one.name for one in load_course_map(here).exercises])


def _attempts(record: progress.Record) -> int:
    """Version 0.1 stored no count. There, a digest means that the file was checked once."""
    return record.attempts or int(bool(record.digest) and record.verdict in ("not_yet", "passed"))


def _digest(content: bytes) -> str:
    """Ignores a BOM and Windows line ends, which an editor may add without being asked."""
    return hashlib.sha256(content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()
