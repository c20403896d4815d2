"""The two kinds of Airflow that `af` drives: the lab's own, and one that somebody else runs."""

import re
from collections.abc import Callable

from lab import masking
from lab.api import logs
from lab.api.client import Api
from lab.api.models import Dag, Task
from lab.api.transport import path
from lab.errors import Refused
from lab.runtime.local import Local

FOLDER = "dags/"  # stands for the folder of a DAG's bundle, wherever that is on the server


class Remote:
    """An Airflow that the lab did not start, and knows only through its public API."""

    def __init__(self, api: Api, version: str) -> None:
        self.api = api
        self.version = version
        self._dags: dict[str, Dag] = {}  # those looked at so far, for the paths of their files

    def stopped_components(self) -> list[str]:
        return self.api.unhealthy_components()

    def dag(self, dag_id: str) -> Dag:
        self._dags[dag_id] = self.api.dags.get(dag_id)
        return self._dags[dag_id]

    def redactor(self, *more_files: str) -> Callable[[str], str]:
        """Masks secrets, and makes the paths of DAG files relative, as in the lab's own Airflow."""
        hide = masking.masker()
        known = {dag.file: dag.location for dag in self._dags.values() if dag.file}
        if not (files := "|".join(map(re.escape, [*known, *more_files]))):
            return hide
        folders = {re.escape(location.removesuffix(file)) for file, location in known.items()}
        # A worker may have the file in another folder, such as that of one version of its bundle.
        elsewhere = rf"/(?:(?!site-packages/)[^\s'\"]){{0,300}}?/(?=(?:{files})\b)"
        start = re.compile(rf"(?<![\w.:/-])(?:{'|'.join([*filter(None, folders), elsewhere])})")
        return lambda text: start.sub(FOLDER, hide(text))

    def shown_file(self, dag: Dag) -> str:
        return f"{FOLDER}{dag.file}" if dag.file else dag.location

    def task_log(self, task: Task, attempt: int) -> logs.Source:
        if task.dag_id not in self._dags:
            self.dag(task.dag_id)
        lines = self.api.tasks.log_lines(task, attempt)
        return logs.download(lines, self.redactor(), log_page(self.api, task, attempt))


Deployment = Local | Remote


def require_local(deployment: Deployment, action: str, instead: str) -> Local:
    """For what needs the files or the processes of an Airflow."""
    if isinstance(deployment, Remote):
        raise Refused(
            f"The lab cannot {action} on {deployment.api.ui()}, which it did not start.",
            next_step=instead,
        )
    return deployment


def log_page(api: Api, task: Task, attempt: int) -> str:
    page = path("dags", task.dag_id, "runs", task.run_id, "tasks", task.task_id)
    if task.map_index >= 0:
        page += path("mapped", task.map_index)
    query = f"try_number={attempt}"
    if task.iteration:
        query += f"&region_id={task.region_id}&region_index={task.region_index}"
    return api.ui(f"{page}?{query}")
