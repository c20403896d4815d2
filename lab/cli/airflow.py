"""Run the real airflow command against this workspace's Airflow."""

import sys
from typing import NoReturn

from lab import runtime
from lab.client import airflow_cli
from lab.course.layout import find_workspace
from lab.runtime.local import Local


def run(args: list[str]) -> NoReturn:
    if translation := airflow_cli.translate(args):
        print(translation)
        sys.exit(2)
    workspace = find_workspace()
    chosen = runtime.runtime_of(workspace)
    airflow_cli.prepare(Local(workspace, chosen.status), args)
    chosen.become_cli(args or ["--help"])
