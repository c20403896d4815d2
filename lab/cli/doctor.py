"""The command that checks a machine before a workshop."""

from typing import Annotated, Literal

import typer

from lab.course.doctor import examine


def doctor(
    runtime: Annotated[Literal["embedded", "compose"], typer.Option()] = "embedded",
) -> None:
    """Check that this machine can run the course. The report is safe to paste in a chat."""
    well = True
    for result in examine(runtime):
        print(result, flush=True)
        well &= result.ok
    print("This machine is ready." if well else "Not ready: fix what failed, and run this again.")
    raise typer.Exit(0 if well else 1)
