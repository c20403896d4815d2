"""The `lab` command."""

import sys

from lab.errors import BadInput, LabError


def main() -> None:
    if sys.platform == "win32":
        sys.exit("Airflow does not run on Windows itself. Use WSL2: `wsl --install` sets it up.")
    try:
        # Its arguments are Airflow's alone, and loading the other commands would double its time.
        if sys.argv[1:2] == ["airflow"]:
            from lab.cli import airflow

            airflow.run(sys.argv[2:])
        else:
            from lab.cli.app import app

            app()
    except LabError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)
