"""Where the programs are that were installed with this Python, such as `airflow` and `pytest`."""

import os
import sys
from pathlib import Path

FOLDER = Path(sys.executable).parent


def search_path(*before: Path) -> str:
    """A PATH on which they come first, but for any folders given."""
    return os.pathsep.join([*map(str, (*before, FOLDER)), *os.get_exec_path()])
