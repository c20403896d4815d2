"""Commands that set out the course and open it."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from lab import course, runtime
from lab.cli.lifecycle import ProjectOption, RuntimeOption, WorkersOption, login, stop
from lab.course import companion, copies, install, locked_python, session
from lab.course.layout import repository_of
from lab.errors import BadInput
from lab.notebook import first_page, jupyterlab
from lab.workspace import Workspace


def init(
    folder: Path,
    restore: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Restore the course's version of this file."),
    ] = None,
) -> None:
    """Make a workspace with the whole course, or bring one up to date. Your edits stay.

    In a team's repository, this only renews my-lessons/.
    """
    workspace = install.destination(folder)
    if not workspace.project.has_course:
        _renew_lessons_of_repository(workspace, restore or [])
        return
    is_as_named = workspace.root == folder.expanduser().resolve()
    said = course.lay_out(folder if is_as_named else workspace.root, restore or ())
    notes = copies.update(workspace)
    print(f"Your copies of the lessons are in {copies.FOLDER}/.", *notes, said, sep="\n")


def _renew_lessons_of_repository(workspace: Workspace, restore: list[Path]) -> None:
    about = f"{workspace.root} is a team's repository, so the course is not written into it."
    elsewhere = "For the course, name a new folder, as in `lab init ~/airflow-course`."
    if restore:
        raise BadInput(about, next_step=f"Get the file back with `git restore`. {elsewhere}")
    notes = copies.update(workspace)
    if copies.has_lessons(workspace):
        notes.insert(0, f"Your copies of its lessons are in {copies.FOLDER}/.")
    else:
        notes.append("It has no lessons in notebooks/, so there was nothing to copy.")
    command = shlex.join(["lab", "notebook", "--project", os.path.relpath(workspace.root)])
    print(about, *notes, f"Next: run `{command}`. {elsewhere}", sep="\n")


def notebook(
    project: ProjectOption = None,
    on: RuntimeOption = None,
    workers: WorkersOption = None,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
) -> None:
    """Start Airflow and open JupyterLab where you left off. Ctrl-C stops what this started."""
    workspace = session.choose(None, project)
    workspace = repository_of(workspace) or workspace
    locked_python.hand_over(workspace)
    were_up = [
        each.root
        for each in companion.both(workspace)
        if "healthy" in runtime.status(each).components.values()
    ]
    notes = [*copies.update(workspace), *first_page.greeting(workspace)]
    jupyterlab.treat_hangup_as_interrupt()

    def start(url: str) -> None:
        if workspace.root not in were_up:  # a lesson's first cell waits for Airflow
            print(f"You can begin to read while Airflow starts:\n{url}\n", flush=True)
        session.start_in(workspace, runtime=on, workers=workers)

    try:
        with jupyterlab.serving(workspace, open_browser=browser, meanwhile=start) as server:
            for note in notes:
                print(f"\n{note}")
            print(f"\n{login(workspace)}\n\nLessons:  {server.url}\n\nCtrl-C stops.", flush=True)
            server.wait()
    except KeyboardInterrupt:
        pass
    finally:
        stop([each for each in companion.both(workspace) if each.root not in were_up])
    print("\nAirflow was up before, and stays up until `lab down`." if were_up else "\nStopped.")
