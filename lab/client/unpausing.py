"""Unpauses a DAG for a run that was asked for, or to start its schedule."""

import contextlib
from collections.abc import Iterator

from lab.api import dates
from lab.api.plugin import Count
from lab.client.dag_lookup import Stored
from lab.client.deployment import Deployment, Remote
from lab.display.status import notice
from lab.display.text import count
from lab.errors import Refused

MAX_CATCHUP_RUNS = 100


def start_schedule(deployment: Deployment, stored: Stored, *, any_catchup: bool) -> None:
    if not any_catchup:
        _refuse_flood(stored, *_count_catchup(deployment, stored))
    deployment.api.dags.set_paused(stored.dag.dag_id, False)


@contextlib.contextmanager
def for_asked_runs(
    deployment: Deployment, stored: Stored, purpose: str, unpause: bool | None = None
) -> Iterator[None]:
    """Around the creation of runs. A refusal comes before it, and the unpausing after it, since
    the scheduler dies if it creates a run for the same date at the same moment.

    In a repository no scheduled run comes with it. The course shows what Airflow itself does.
    A DAG of an Airflow that the lab did not start is unpaused only if `unpause` is True.
    """
    dag_id = stored.dag.dag_id
    if not stored.dag.paused or unpause is False:
        yield
        return
    if isinstance(deployment, Remote) and not unpause:
        raise Refused(
            f"{dag_id} is paused, so {purpose} could not start, and the lab created none.",
            evidence="Somebody may have paused it on purpose, and unpausing starts its schedule.",
            next_step=(
                "If you are allowed to unpause it, add `unpause=True`, or call "
                f'`af.dag("{dag_id}").unpause()`.'
            ),
        )
    words = f"Unpaused {dag_id}, because {purpose} cannot start while it is paused."
    if not isinstance(deployment, Remote) and deployment.workspace.project.is_gated:
        yield
        deployment.plugin.unpause_and_hold(dag_id)
        if stored.next_run_after:
            words += f' Its schedule starts no run until you call `af.dag("{dag_id}").unpause()`.'
    else:
        catchup = _count_catchup(deployment, stored)
        _refuse_flood(stored, *catchup)
        yield
        deployment.api.dags.set_paused(dag_id, False)
        words += _extra_runs(stored, catchup[0])
    notice(words)


def _count_catchup(deployment: Deployment, stored: Stored) -> Count:
    """The runs that unpausing would start for past dates."""
    dag, version = stored.dag, stored.version
    if not version.catchup:
        return 0, True
    if not isinstance(deployment, Remote):
        return deployment.plugin.count_catchup(dag.dag_id)
    if not (dag.paused and version.periodic and (first := dag.next_date or dag.next_run_after)):
        return 0, True
    return deployment.api.backfills.count_dates(dag.dag_id, first, version.end_date or stored.now)


def _extra_runs(stored: Stored, catchup_runs: int) -> str:
    if not (due := stored.next_run_after):
        return ""
    words = " That starts its schedule too"
    if stored.version.is_asset_gated:
        return f"{words}: each scheduled run waits for the DAG's assets."
    if catchup_runs > 1:
        return f"{words}: Airflow now adds {catchup_runs} scheduled runs, from {_first(stored)} on."
    if due <= stored.now:
        return f"{words}: Airflow now adds the scheduled run for {_first(stored)}."
    return f"{words}: its next run is due at {dates.label(due, stored.version.time_zone)}."


def _first(stored: Stored) -> str:
    """The date of the next scheduled run. That of a partition has no logical date."""
    when = stored.dag.next_date or stored.next_run_after or stored.now
    return dates.label(when, stored.version.time_zone)


def _refuse_flood(stored: Stored, number: int, is_exact: bool) -> None:
    if number > MAX_CATCHUP_RUNS:
        dag_id = stored.dag.dag_id
        outcome = "it stays paused" if stored.dag.paused else "its schedule stays off"
        raise Refused(
            f"Unpausing {dag_id} would start {'' if is_exact else 'about '}"
            f"{count(number, 'catchup run')}, so {outcome}.",
            evidence=f"It has catchup=True; its next run is {_first(stored)}.",
            next_step="Set catchup=False, a later start_date or an end_date. If you do want "
            f'them all: `af.dag("{dag_id}").unpause(any_catchup=True)`.',
        )
