"""JupyterLab in a learner's container, which the entrypoint starts in the workspace."""

from pathlib import Path

from airflow_proxy import AirflowServer
from traitlets.config import get_config

from lab.course.layout import workspace_at
from lab.notebook import first_page

c = get_config()
c.ServerProxy.servers = {
    "airflow": AirflowServer(
        name="airflow",
        absolute_url=True,
        launcher_entry={"title": "Airflow", "icon_path": "/etc/jupyter/airflow.svg"},
    )
}
c.ContentsManager.allow_hidden = True  # the backups of a learner's files are in .lab/
c.ServerApp.default_url = c.LabApp.default_url = first_page.address(workspace_at(Path.cwd()))
