"""The subcommands of `lab`, which are in the modules beside this one."""

from importlib.metadata import version
from typing import Annotated

import typer

from lab.cli import (
    airflow,
    check,
    dags,
    doctor,
    explain,
    lessons,
    lifecycle,
    notebook,
    report,
    scan,
)

app = typer.Typer(
    help="Learn Apache Airflow by driving a real one.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command()(notebook.init)
app.command()(notebook.notebook)
app.command()(lifecycle.up)
app.command()(lifecycle.down)
app.command()(lifecycle.status)
app.command()(lifecycle.logs)
app.command()(lifecycle.rollback)
app.command()(lifecycle.reset)
app.command("airflow", help=airflow.__doc__)(lambda: None)  # for the help; `main` runs it
app.command()(check.check)
app.command()(dags.dags)
app.command()(explain.explain)
app.command()(scan.scan)
app.command()(doctor.doctor)
app.add_typer(lessons.new, name="new")
app.command()(lessons.refresh)
app.command()(lessons.test)
app.command()(report.report)


def _print_versions(asked: bool) -> None:
    if asked:
        print(f"Airflow Lab {version('airflow-lab')}, Apache Airflow {version('apache-airflow')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_versions, help="Show the lab's and Airflow's versions."
        ),
    ] = False,
) -> None:
    pass
