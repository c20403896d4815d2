"""What the scheduler knows of a run or a DAG, each in one request, for `lab.diagnosis.explain`.

Airflow's REST API describes only the tasks of a DAG's newest version, and leaves out their
teardowns, callbacks and concurrency limits. It also takes ten requests to list 1,000 tasks.
The replies have the fields of the records in `lab/diagnosis/explain/records.py`.
"""

from fastapi import APIRouter

from lab.server.plugin.snapshots import history, runs, schedules

router = APIRouter(prefix="/snapshot")
router.include_router(history.router)
router.include_router(runs.router)
router.include_router(schedules.router)
