"""The few calls that the lab needs and Airflow's REST API lacks, and the Slack inbox's page.

All need a login. `lab/api/plugin.py` is the client of the calls.
"""

from airflow.api_fastapi.core_api.security import requires_authenticated
from fastapi import Depends, FastAPI

from lab.server.plugin import (
    capacity,
    dag_versions,
    noisy_tasks,
    parses,
    partitions,
    project_files,
    runs,
    schedules,
    sign_in,
)
from lab.server.plugin.slack_page import routes, settings

app = FastAPI(
    openapi_url=None,
    dependencies=[Depends(requires_authenticated())],
    exception_handlers=dict.fromkeys((401, 403), sign_in.ask_to_sign_in),
)
app.include_router(routes.create_router(settings.feed))
MODULES = (capacity, dag_versions, noisy_tasks, parses, partitions, project_files, runs, schedules)
for module in MODULES:
    app.include_router(module.router)
