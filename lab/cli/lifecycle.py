"""Commands that start, stop and look at Airflow."""

import contextlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from lab import runtime
from lab.client import adjustments, import_errors, project_settings
from lab.course import companion, copies, learning_path, session
from lab.course.layout import COMPANION, find_workspace
from lab.course.migrations import state as migrations
from lab.display.status import no_notices
from lab.display.text import columns
from lab.errors import LabError
from lab.notebook import first_page
from lab.runtime import allowed
from lab.runtime.environments import active, overrides
from lab.runtime.project_settings import read
from lab.workspace import USERNAME, Workspace

ProjectOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Run this Airflow repository in place."),
]
RuntimeOption = Annotated[
    str | None,
    typer.Option("--runtime", help="embedded or compose. By default, the one used last."),
]
HostOption = Annotated[
    list[str] | None,
    typer.Option(metavar="HOST", help="Let the project's code reach this host. May be repeated."),
]
WorkersOption = Annotated[
    int | None,
    typer.Option(
        min=0, max=runtime.MAX_WORKERS, help="With compose: run tasks on N Celery workers."
    ),
]


def up(
    project: ProjectOption = None,
    airflow: Annotated[
        str | None,
        typer.Option(
            metavar="VERSION",
            help=(
                "Run the repository on this Airflow, such as 3.2. `auto` takes the version from "
                "the repository's files."
            ),
        ),
    ] = None,
    python: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="Run on this Python or environment, and install nothing."
        ),
    ] = None,
    allow_host: HostOption = None,
    allow_connection: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Let this connection of the project reach its host."),
    ] = None,
    revoke: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="No longer allow this host or connection."),
    ] = None,
    on: RuntimeOption = None,
    workers: WorkersOption = None,
) -> None:
    """Start Airflow and leave it running. Also makes your copies of the lessons."""
    override = overrides.given(airflow, python)
    chosen = session.choose(None, project)
    about_lessons = _renew_copies(chosen)
    allowed.change(chosen, allow_host or (), allow_connection or (), revoke or ())
    with no_notices():  # this command prints them as part of its output
        af = session.start_in(chosen, runtime=on, workers=workers, override=override)
    workspace = af.workspace
    notes = [*active.notes(workspace), *project_settings.notes(workspace)]
    if not workspace.project.has_course:
        notes += map(str, import_errors.of_plugins(af._local))
        notes.append(f"The lab keeps its secrets and history in {workspace.private}.")
        notes.append(f"Serving {workspace.root}. In that folder, `lab dags` lists its DAGs.")
    elif project is not None:
        notes.append(session.SERVED_AS_COURSE)
    print(*notes, *about_lessons, login(workspace), sep="\n\n")


def _renew_copies(workspace: Workspace) -> list[str]:
    """For a learner who opens them in an editor, and so never runs `lab notebook`."""
    learning_path.read(workspace)  # a mistake in it is refused, as one in a settings file is
    try:
        notes = copies.update(workspace)
    except LabError as error:  # Airflow does not need them
        return [str(error)]
    if not (lesson := first_page.welcome(workspace) or first_page.lesson(workspace)):
        return notes
    return [*notes, f"Your copies of the lessons are in {copies.FOLDER}/. Open {lesson.name}."]


def down() -> None:
    """Stop Airflow. Its history stays."""
    stop(both := companion.both(find_workspace()))
    print("Airflow is stopped" + (", and so is the course's." if both[1:] else "."))


def stop(workspaces: list[Workspace]) -> None:
    with contextlib.ExitStack() as stops:  # one that fails must not leave the other running
        for workspace in workspaces:
            stops.callback(runtime.down, workspace)


def status(as_json: Annotated[bool, typer.Option("--json")] = False) -> None:
    """Show each component's health, and Airflow's address and login."""
    workspace = find_workspace()
    course = companion.beside(workspace)
    if as_json:
        of_course = {"course": asdict(runtime.status(course))} if course else {}
        print(json.dumps(asdict(runtime.status(workspace)) | of_course))
    elif course:
        print("==> Your team's Airflow")
        _show_status(workspace)
        print(
            f"\n==> The course's Airflow, for lessons from the course. Its folder is {COMPANION}."
        )
        _show_status(course, start="The first cell of such a lesson starts it.")
    else:
        _show_status(workspace)


def _show_status(workspace: Workspace, start: str = "Start it with `lab up`.") -> None:
    report = runtime.status(workspace)
    if set(report.components.values()) == {"stopped"}:
        print(f"Airflow is not running. {start}")
    else:
        print(f"Runtime: {report.runtime}", *columns(report.components.items()), sep="\n")
        print(login(workspace))
        slack = session.Airflow(workspace).slack
        print(f"Slack inbox: {slack.url}")
        print(f"Webhook URL for a connection: {slack.connection_url()}")
        reach = project_settings.reach_notes(workspace, read(workspace))
        for note in (*active.notes(workspace), *reach):
            print(note)
        for line in adjustments.in_force(workspace):
            print(line)
        if not report.healthy:
            print(
                "Some components are not healthy. `lab logs` shows why, and `lab up` restarts them."
            )


def logs(
    component: Annotated[str | None, typer.Argument(help="By default, all of them.")] = None,
    lines: Annotated[int, typer.Option("--lines", "-n", min=1)] = 30,
) -> None:
    """Show the end of the components' own output. Task logs are in the UI."""
    workspace = find_workspace()
    chosen, hide = runtime.runtime_of(workspace), workspace.masker()
    for name in [component] if component else chosen.status():
        print(f"==> {name}\n{hide(chosen.logs(name, lines))}")


def rollback(yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """Bring back the history from before Airflow was upgraded."""
    workspace = find_workspace()
    question = "Stop Airflow, and set aside the runs that were made since its upgrade?"
    if yes or typer.confirm(question, abort=True):
        print(runtime.roll_back(workspace))
        airflow = runtime.runtime_of(workspace).databases.version()
        if workspace.project.has_course:
            print(
                f"Next: install a lab with Airflow {airflow}. A later lab would upgrade it again."
            )
        else:
            print(
                f"Next: run `lab up --airflow {airflow}`. A later Airflow would upgrade it again."
            )
        for step in migrations.undo(workspace, airflow):
            print(step)


def reset(yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """Stop Airflow and wipe its history. Your files and progress stay."""
    workspace = find_workspace()
    data = "the shop's data" if workspace.project.has_course else "Variables"
    question = f"Delete all runs, logs, connections, messages and {data}, and any backup of them?"
    if companion.beside(workspace):
        question = f"This is for both your team's Airflow and the course's. {question}"
    if yes or typer.confirm(question, abort=True):
        for each in companion.both(workspace):
            runtime.reset(each)
        print("Deleted Airflow's history and its backups. `lab up` starts with an empty one.")


def login(workspace: Workspace) -> str:
    state = workspace.state
    return f"Airflow:  {state.ui_url}\nUser:     {USERNAME}\nPassword: {state.secrets.password}"
