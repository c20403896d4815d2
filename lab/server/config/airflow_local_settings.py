"""Airflow imports this module by name in each of its processes."""

import gc

from lab.server.database import schedule_hold
from lab.server.guards import repository, secret_record, slack
from lab.server.guards.sqlite import guard_savepoints
from lab.server.parsing.import_path import add_project_root, get_dagbag_import_timeout
from lab.server.parsing.pausing import dag_policy

__all__ = ["dag_policy", "get_dagbag_import_timeout"]

# Importing Airflow makes objects that last. At Python's own threshold, searching them for garbage
# takes a fifth of the time, and on macOS every task imports Airflow.
gc.set_threshold(20_000)
repository.install()
slack.install()
secret_record.install()
add_project_root()
guard_savepoints()
schedule_hold.install()
