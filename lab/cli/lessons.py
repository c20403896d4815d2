"""Commands for whoever writes lessons. They import late, as `lab --help` must stay quick."""

from pathlib import Path
from typing import Annotated

import typer

from lab.cli.lifecycle import HostOption, RuntimeOption
from lab.course import learning_path, locked_python
from lab.course.layout import find_workspace, project_at
from lab.errors import BadInput
from lab.notebook import jupyterlab
from lab.teaching.tally import Tally

new = typer.Typer(help="Make a lesson, an exercise or a CI workflow.", no_args_is_help=True)

Names = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[NAME]...", help="By default, all of your own, and none from the course."
    ),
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


@new.command()
def ci(
    project: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder that holds dags/, if you are not in it."),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="URL",
            help="Where CI gets the lab. By default, the source of this install.",
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier workflow.")] = False,
) -> None:
    """Make a GitHub workflow that checks the DAGs, and runs the `af` tests and the lessons."""
    from lab.teaching import workflow

    workspace = project_at(project) if project else workflow.project_here()
    print(workflow.write(workspace, source, replace=force))


def refresh(
    names: Names = None, on: RuntimeOption = None, kept: Kept = None, allow_host: HostOption = None
) -> None:
    """Run lessons in a copy of the workspace, and save their outputs with no ports or paths."""
    from lab.teaching import execute, lessons, scratch

    workspace, tally = find_workspace(), Tally()
    locked_python.hand_over(workspace)
    if not (chosen := lessons.select(workspace, names or ()).lessons):
        raise _nothing("lesson to refresh")
    jupyterlab.treat_hangup_as_interrupt()
    with scratch.running_copy(workspace, on, kept, allow_host or ()) as copy:
        for file in chosen:
            with tally.step(file.stem, "refresh", f"{file.name}: outputs saved"):
                execute.refresh(file, copy)
    _finish(tally)


def test(
    names: Names = None,
    on: RuntimeOption = None,
    kept: Kept = None,
    allow_host: HostOption = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a JUnit report, also on failure.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the executed notebooks there.")
    ] = None,
    allow_empty: Annotated[
        bool, typer.Option("--allow-empty", help="Pass if there is nothing to test.")
    ] = False,
) -> None:
    """Run lessons under nbval and papermill, and prove that starters fail and solutions pass."""
    tally = Tally()
    jupyterlab.treat_hangup_as_interrupt()
    with tally.reported_to(junit):
        from lab.teaching import executed, lessons, scratch, suite

        workspace = find_workspace()
        locked_python.hand_over(workspace)
        chosen = lessons.select(workspace, names or ())
        learning_path.read(workspace)  # a mistake in it should fail CI, and not a new colleague
        if chosen.lessons or chosen.exercises:
            out = out and executed.prepare(out, workspace, chosen.lessons)
            steps = suite.Suite(workspace, chosen, tally)
            with scratch.running_copy(workspace, on, kept, allow_host or ()) as copy:
                steps.run(copy, out)
        elif allow_empty:
            print("There is no lesson or exercise to test.")
        else:
            raise _nothing("lesson or exercise to test")
    _finish(tally)


def _finish(tally: Tally) -> None:
    print(tally)
    raise typer.Exit(1 if tally.failed else 0)


def _nothing(what: str) -> BadInput:
    return BadInput(
        f"There is no {what}.",
        evidence="Yours are in notebooks/. A notebook is a lesson if it calls `lab.start()`.",
        next_step="Make one with `lab new lesson NAME`, or name a lesson of the course.",
    )
