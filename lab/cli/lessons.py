"""Commands for whoever writes lessons. They import late, as `lab --help` must stay quick."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from lab.cli.lifecycle import HostOption, RuntimeOption
from lab.course.layout import find_workspace
from lab.display.text import count
from lab.errors import BadInput, LabError
from lab.notebook import jupyterlab

new = typer.Typer(help="Make a lesson or an exercise of your own.", no_args_is_help=True)

Names = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME]...", help="By default, all that are yours, not the course's."),
]
Kept = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        metavar="DIR",
        help="Keep the copy in this folder, and its Airflow up for next time.",
    ),
]


@new.command()
def lesson(name: str) -> None:
    """Make notebooks/NAME.ipynb, a small lesson that works."""
    from lab.teaching import scaffold

    print(scaffold.new_lesson(find_workspace(), name))


@new.command()
def exercise(
    name: str,
    of: Annotated[
        str | None,
        typer.Option("--lesson", help="Its lesson. By default, the one that you saved last."),
    ] = None,
) -> None:
    """Make notebooks/exercises/NAME/, with a starter, a solution, hints and a check."""
    from lab.teaching import scaffold

    print(scaffold.new_exercise(find_workspace(), name, of))


def refresh(
    names: Names = None, on: RuntimeOption = None, kept: Kept = None, allow_host: HostOption = None
) -> None:
    """Run lessons in a copy of the workspace, and save their outputs with no ports or paths."""
    from lab.teaching import execute, lessons, scratch

    workspace, tally = find_workspace(), Tally()
    if not (chosen := lessons.select(workspace, names or ()).lessons):
        raise _nothing("lesson to refresh")
    jupyterlab.treat_hangup_as_interrupt()
    with scratch.running_copy(workspace, on, kept, allow_host or ()) as copy:
        for file in chosen:
            with tally.step(f"{file.name}: outputs saved"):
                execute.refresh(file, copy)
    tally.finish()


def test(
    names: Names = None, on: RuntimeOption = None, kept: Kept = None, allow_host: HostOption = None
) -> None:
    """Run lessons under nbval and papermill, and prove that starters fail and solutions pass."""
    from lab.teaching import answers, execute, lessons, proofs, scratch

    workspace, tally = find_workspace(), Tally()
    chosen = lessons.select(workspace, names or ())
    if not chosen.lessons and not chosen.exercises:
        raise _nothing("lesson or exercise to test")
    # Files that cannot be read are refused before Airflow starts.
    read = {file: (lessons.read(file), execute.variation_of(file)) for file in chosen.lessons}
    tried = {folder.name: answers.of_exercise(workspace, folder) for folder in chosen.exercises}
    to_prove = [answer for of_one in tried.values() for answer in of_one]
    jupyterlab.treat_hangup_as_interrupt()
    with scratch.running_copy(workspace, on, kept, allow_host or ()) as copy:
        for file, (notebook, variation) in read.items():
            cells = [cell for cell in lessons.code_cells(notebook) if cell.source.strip()]
            said = "the outputs are as saved"
            if unsaved := sum(cell.execution_count is None for cell in cells):
                said = f"it runs; {count(unsaved, 'cell')} not compared until you `lab refresh`"
            with tally.step(f"{file.name}, nbval: {said}"):
                execute.run_nbval(file, copy)
            other = ", with other parameters" if variation.parameters else ""
            with tally.step(f"{file.name}, papermill: it runs a second time{other}"):
                execute.run_papermill(file, copy, variation)
        with proofs.checking(copy, to_prove) as verdict_on:
            for answer in to_prove:
                said = "passes" if answer.should_pass else "fails, as it should"
                with tally.step(f"{answer} {said}"):
                    proofs.require_right_verdict(answer, verdict_on(answer))
    for name, of_one in tried.items():
        if not any(answer.should_pass for answer in of_one):
            print(f"Not tried: {name}/solution.py, as it also needs a learner's own runs.")
    tally.finish()


class Tally:
    """Prints how each step ends, and goes on after a failure."""

    def __init__(self) -> None:
        self.passed = self.failed = 0

    @contextlib.contextmanager
    def step(self, if_passed: str) -> Iterator[None]:
        try:
            yield
        except LabError as error:
            self.failed += 1
            print(f"FAILED  {error}\n", flush=True)
        else:
            self.passed += 1
            print(f"ok      {if_passed}", flush=True)

    def finish(self) -> None:
        print(f"{self.passed} passed, {self.failed} failed.")
        raise typer.Exit(1 if self.failed else 0)


def _nothing(what: str) -> BadInput:
    return BadInput(
        f"There is no {what}.",
        evidence="Yours are in notebooks/. A notebook is a lesson if it calls `lab.start()`.",
        next_step="Make one with `lab new lesson NAME`, or name a lesson of the course.",
    )
