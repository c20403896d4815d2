"""Gets Airflow to accept a backfill."""

import time

from lab import wait
from lab.api.backfills import BackfillRequest
from lab.api.client import Api
from lab.api.models import UNFINISHED, Backfill
from lab.api.runs import within
from lab.api.transport import path
from lab.display.status import Progress
from lab.errors import Refused, ServerError

CLOSING_TIMEOUT = 90  # Airflow's scheduler marks finished backfills complete every 30 s
ATTEMPTS = 10
SQLITE_ADVICE = (
    "If that Airflow uses SQLite, it is too busy: try again when no run is in progress. Otherwise "
    "its API server's log has the cause. `af.dag(\"{dag_id}\").runs()` shows each date's run; "
    'one that is failed and never started was cancelled, and needs `reprocess="failed"`.'
)


def start(api: Api, request: BackfillRequest, earlier: set[str]) -> Backfill:
    """A stock Airflow on SQLite fails at this whenever anything else writes at the same moment.

    `earlier` has the ids of the runs that the range had before.
    """
    _wait_for_turn(api, request.dag_id)
    attempt = 1
    while True:
        try:
            if attempt > 1:
                _undo(api, request, earlier)
            return api.backfills.create(request)
        except ServerError as error:
            # Any other status is a proxy's, behind which Airflow may still be at work.
            if api.plugin or not (error.status == 500 or "lock" in error.evidence):
                raise
            if attempt == ATTEMPTS:
                error.next_step = SQLITE_ADVICE.format(dag_id=request.dag_id)
                raise
        attempt += 1
        time.sleep(api.transport.server.poll_interval)


def _undo(api: Api, request: BackfillRequest, earlier: set[str]) -> None:
    """Before 3.3 a failed request leaves a backfill with only its first runs.

    Cancelling it fails those that have not started. The new ones among them are deleted, or the
    next attempt would skip their dates.
    """
    span = request.start, request.end
    for backfill in api.backfills.find(request.dag_id):
        if not backfill.completed_at and (backfill.from_date, backfill.to_date) == span:
            api.backfills.cancel(backfill)
    for run in api.runs.find(request.dag_id, run_type="backfill", state="failed", **within(span)):
        if run.run_id not in earlier and not run.start_date:
            api.runs.delete(run.dag_id, run.run_id)


def _wait_for_turn(api: Api, dag_id: str) -> None:
    """A DAG has one backfill at a time, and Airflow is slow to notice that one has finished."""
    under_way = Refused(
        f"{dag_id} has a backfill in progress, and Airflow allows one at a time.",
        next_step=f'Wait for it with `af.dag("{dag_id}").wait()`, or cancel it with its '
        "`.cancel()` or in the UI: " + api.ui(path("dags", dag_id, "backfills")),
    )

    def is_free() -> bool | None:
        api.backfills.close_finished()
        if all(backfill.completed_at for backfill in api.backfills.find(dag_id)):
            return True
        if api.plugin or api.runs.find(dag_id, 1, run_type="backfill", state=UNFINISHED):
            raise under_way
        progress.show()
        return None

    with Progress("Waiting for Airflow to close the last backfill") as progress:
        wait.until(
            is_free, timeout=CLOSING_TIMEOUT, give_up=lambda: under_way, **api.transport.pauses
        )
