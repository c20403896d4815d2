"""The `lab` command."""

import signal
import sys

from lab.errors import BadInput, LabError


def main() -> None:
    if sys.platform == "win32":
        sys.exit("Airflow does not run on Windows itself. Use WSL2: `wsl --install` sets it up.")
    # While modules load there is nothing to clean up, so Ctrl-C may simply end the process.
    on_interrupt = signal.getsignal(signal.SIGINT)
    if on_interrupt != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        # Its arguments are Airflow's alone, and loading the other commands would double its time.
        if sys.argv[1:2] == ["airflow"]:
            from lab.cli import airflow

            airflow.run(sys.argv[2:])
        else:
            from lab.cli.app import app

            signal.signal(signal.SIGINT, on_interrupt)
            app()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except LabError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)
