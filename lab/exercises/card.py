"""An exercise in JupyterLab: the brief, its buttons, and below them what a click asked for."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lab.display import View, jupyterlab
from lab.display.jupyterlab import Button
from lab.exercises.hints import Hints
from lab.exercises.verdict import Verdict

if TYPE_CHECKING:
    from lab.exercises.learner_exercise import Exercise

# A button runs its cell again, so that cell may do nothing but show the exercise. `.reset()` also
# returns the exercise, and would replace the answer that was about to be checked.
HARMLESS_LINE = re.compile(r"\s*(import lab|(\w+ *= *)?lab\.exercise\([^()]*\)|\w+)?\s*(#.*)?")

_last_verdicts: dict[str, Verdict] = {}  # shown again below a hint, since a click clears the cell


@dataclass(frozen=True, repr=False)
class Card(View):
    exercise: "Exercise"
    hints: Hints
    can_ask: bool  # whether buttons may run the cell again
    request: str | None

    template = "exercise_card"

    @property
    def buttons(self) -> list[tuple[Button, bool]]:
        """Each with whether it is the main one."""
        file, is_edited = self.exercise.path, self.exercise.spec.answer != "actions"
        if not file.is_file():
            restore = jupyterlab.ask("Restore the file", file, "restore")
            return [(restore, True)] if self.can_ask else []
        buttons = [(jupyterlab.open_beside("Open the file", file), False)]
        if not self.can_ask:
            return buttons
        label = "Save and check" if is_edited else "Check"
        buttons.append((jupyterlab.ask(label, file, "check", save=True), True))
        if self.request == "check" or not self.exercise.standing().passed:
            if self.hints.are_used_up:
                buttons.append((jupyterlab.ask("Show the solution", file, "solution"), False))
            else:
                buttons.append((jupyterlab.ask("Hint", file, "hint", save=True), False))
        return buttons

    def __str__(self) -> str:
        return str(self.exercise)


def show(exercise: "Exercise") -> None:
    """The card comes first, so that the brief stays in sight while a check runs."""
    can_ask = all(map(HARMLESS_LINE.fullmatch, jupyterlab.cell_code().splitlines()))
    request = jupyterlab.take_request(exercise.path) if can_ask else None
    if request == "restore":
        exercise.restore()
    hints = exercise.hint() if request == "hint" else exercise._hints()
    exercise.path.parent.mkdir(parents=True, exist_ok=True)  # a click leaves its request there
    jupyterlab.show(Card(exercise, hints, can_ask, request))
    if request == "check":
        _last_verdicts[exercise.name] = replace(exercise.check(), link="")
    elif request == "solution":
        jupyterlab.show(exercise.solution())
    elif request != "hint":
        _last_verdicts.pop(exercise.name, None)
    if request in ("check", "hint") and (verdict := _last_verdicts.get(exercise.name)):
        verdict._ipython_display_()
        if verdict.passed and exercise.spec.answer != "actions":
            jupyterlab.offer_to_close_editors()
    if request:
        jupyterlab.scroll_to_here()
