"""Unpauses a DAG for a run that was asked for, or to start its schedule."""

from datetime import datetime

from lab.client.dag_lookup import Stored
from lab.display.status import notice
from lab.display.text import count
from lab.errors import Refused
from lab.rest import dates, schedules
from lab.rest.api import Api, path

MAX_CATCHUP_RUNS = 100


def start_schedule(api: Api, stored: Stored, *, any_catchup: bool) -> None:
    if not any_catchup:
        _refuse_flood(stored, *schedules.count_catchup(api, stored.dag_id))
    api.patch(path("dags", stored.dag_id), {"is_paused": False})


def for_asked_runs(api: Api, stored: Stored, purpose: str) -> None:
    """In a repository no scheduled run comes with it. The course shows what Airflow itself does."""
    if not stored.record["is_paused"]:
        return
    dag_id = stored.dag_id
    words = f"Unpaused {dag_id}, because {purpose} cannot start while it is paused."
    if api.workspace.project.is_repository:
        api.request("POST", "/lab/unpause-and-hold", body={"dag_id": dag_id})
        if stored.record["next_run_after"]:
            words += f' Its schedule starts no run until you call `af.dag("{dag_id}").unpause()`.'
    else:
        catchup = schedules.count_catchup(api, dag_id) if stored.record["catchup"] else (0, True)
        _refuse_flood(stored, *catchup)
        api.patch(path("dags", dag_id), {"is_paused": False})
        words += _extra_runs(stored, catchup[0])
    notice(words)


def _extra_runs(stored: Stored, catchup_runs: int) -> str:
    if not (due := dates.read(stored.record["next_run_after"])):
        return ""
    words = " That starts its schedule too"
    if catchup_runs > 1:
        return f"{words}: Airflow now adds {catchup_runs} scheduled runs, from {_first(stored)} on."
    if due <= stored.now:
        return f"{words}: Airflow now adds the scheduled run for {_first(stored)}."
    return f"{words}: its next run is due at {dates.label(due, stored.zone)}."


def _first(stored: Stored) -> str:
    """The date of the next scheduled run. That of a partition has no logical date."""
    when = stored.record["next_date"] or stored.record["next_run_after"]
    return dates.label(datetime.fromisoformat(when), stored.zone)


def _refuse_flood(stored: Stored, number: int, is_exact: bool) -> None:
    if number > MAX_CATCHUP_RUNS:
        dag_id = stored.dag_id
        outcome = "it stays paused" if stored.record["is_paused"] else "its schedule stays off"
        raise Refused(
            f"Unpausing {dag_id} would start {'' if is_exact else 'about '}"
            f"{count(number, 'catchup run')}, so {outcome}.",
            evidence=f"It has catchup=True; its next run is {_first(stored)}.",
            next_step="Set catchup=False, a later start_date or an end_date. If you do want "
            f'them all: `af.dag("{dag_id}").unpause(any_catchup=True)`.',
        )
