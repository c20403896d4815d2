"""Keeps a team's DAGs from running before somebody asks for that."""

import os
from pathlib import Path
from typing import Any

from lab.server.parsing import bundles


def dag_policy(dag: Any) -> None:
    """A cluster policy. Only a single file that a learner wrote may still ask to start unpaused."""
    is_in_added_folder = bundles.added_folder() in Path(dag.fileloc).parent.parents
    if "LAB_REPOSITORY" in os.environ or is_in_added_folder:
        dag.is_paused_upon_creation = True
