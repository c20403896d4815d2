"""Commands that set out the course and open it."""

from pathlib import Path
from typing import Annotated

import typer

from lab import course, runtime
from lab.cli.lifecycle import ProjectOption, RuntimeOption, WorkersOption, login
from lab.course import copies, session
from lab.course.layout import find_workspace, project_at, workspace_at
from lab.notebook import first_page, jupyterlab


def init(
    folder: Path,
    restore: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Get the course's version of this file back."),
    ] = None,
) -> None:
    """Make a workspace with the whole course, or bring one up to date. Your edits stay."""
    said = course.lay_out(folder, restore or ())
    notes = copies.update(workspace_at(folder.expanduser()))
    print(f"Your copies of the lessons are in {copies.FOLDER}/.", *notes, said, sep="\n")


def notebook(
    project: ProjectOption = None,
    on: RuntimeOption = None,
    workers: WorkersOption = None,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
) -> None:
    """Start Airflow and open JupyterLab where you left off. Ctrl-C stops what this started."""
    workspace = find_workspace() if project is None else project_at(project)
    was_up = "healthy" in runtime.status(workspace).components.values()
    notes = [*copies.update(workspace), *first_page.greeting(workspace)]
    jupyterlab.treat_hangup_as_interrupt()

    def start(url: str) -> None:
        if not was_up:  # a lesson's first cell waits for Airflow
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
        if not was_up:
            runtime.down(workspace)
    print("\nAirflow was up before, and stays up until `lab down`." if was_up else "\nStopped.")
