"""Which plugin keeps one of Airflow's servers from working.

Airflow survives most errors in a plugin, and lists them. It does not survive `sys.exit()`, or a
web app or middleware that is wrong. No restart helps until that file changes.
"""

import re

from lab.workspace.workspace import Workspace

TRACEBACK = "Traceback (most recent call last):"
FRAME = re.compile(r'File "(?P<file>[^"]+)", line (?P<line>\d+)')
RESTART = "then run `lab down` and `lab up`."
MAX_FILES_NAMED = 5


def next_step(workspace: Workspace, component: str, log: str | None = None) -> str:
    """For a server that failed. `log` is the end of its output, where that can be read."""
    folder = workspace.shown(workspace.project.plugins)
    trace = workspace.shortener()(log or "").rpartition(TRACEBACK)[2]
    frames = [frame for frame in FRAME.finditer(trace) if frame["file"].startswith(f"{folder}/")]
    if frames:
        place = f"{frames[-1]['file']}, line {frames[-1]['line']}"
        return f"A plugin failed at {place}. Fix the plugin or move it out of {folder}/, {RESTART}"
    files = sorted(map(workspace.shown, workspace.project.plugins.rglob("*.py")))
    # An error in what a plugin registers is raised later, by Airflow's own code for plugins.
    if not files or (log is not None and not re.search(r", in \w*plugin", trace)):
        return f"Read `lab logs {component}`, {RESTART}"
    names = ", ".join(files[:MAX_FILES_NAMED]) + (", …" if files[MAX_FILES_NAMED:] else "")
    return (
        f"A plugin may be the cause: {names}. `lab logs {component}` has the error. "
        f"Fix the plugin or move it out of {folder}/, {RESTART}"
    )
