"""The few calls that the lab needs and Airflow's REST API lacks. All need a login.

`lab/api/plugin.py` is their client.
"""

from airflow.api_fastapi.core_api.security import requires_authenticated
from fastapi import Depends, FastAPI

from lab.server.plugin import (
    capacity,
    dag_versions,
    noisy_tasks,
    parses,
    project_files,
    runs,
    schedules,
)

app = FastAPI(openapi_url=None, dependencies=[Depends(requires_authenticated())])
for module in (capacity, dag_versions, noisy_tasks, parses, project_files, runs, schedules):
    app.include_router(module.router)
