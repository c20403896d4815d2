"""At work a repository is Airflow's home, and DAGs write paths such as $AIRFLOW_HOME/include."""

import os
from pathlib import Path


def link_project_folders() -> None:
    if "LAB_REPOSITORY" in os.environ:
        for name in ("dags", "include", "plugins"):
            link = Path(os.environ["AIRFLOW_HOME"], name)
            if link.is_symlink():  # the repository may have moved
                link.unlink()
            if not link.exists():
                link.symlink_to(Path(os.environ["LAB_ROOT"], name))
