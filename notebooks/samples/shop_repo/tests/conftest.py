"""pytest reads this first. It gives the tests an Airflow home of their own, and two fixtures."""

import asyncio
import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

DAGS = Path(__file__).parents[1] / "dags"
HOME = Path(tempfile.mkdtemp(prefix="airflow-tests-"))
atexit.register(shutil.rmtree, HOME, ignore_errors=True)

# Before Airflow is imported, so that no test can reach a real database or a real connection.
for name in [name for name in os.environ if name.startswith("AIRFLOW")]:
    del os.environ[name]
os.environ["AIRFLOW_HOME"] = str(HOME)
os.environ["AIRFLOW__CORE__DAGS_FOLDER"] = str(DAGS)
os.environ["AIRFLOW__CORE__LOAD_EXAMPLES"] = "False"

# Only for speed: where JupyterLab is installed too, Airflow would spend seconds loading this.
sys.modules["rfc3987_syntax"] = None


@pytest.fixture(scope="session")
def dagbag():
    """Every file in dags/, imported as Airflow imports it."""
    from airflow.dag_processing.dagbag import DagBag

    return DagBag(DAGS)


@pytest.fixture(scope="session")
def airflow_db():
    """An empty SQLite database for Airflow, which dag.test() needs."""
    from airflow.settings import dispose_async_engine
    from airflow.utils.db import initdb

    if not (HOME / "ready").exists():
        initdb()
        (HOME / "ready").touch()
    yield
    # dag.test() leaves a connection open, and Airflow prints an error if it is still open at exit.
    asyncio.run(dispose_async_engine())
