"""Scheduled DAGs that read the clock where they need a date that stays the same."""

import re
from collections.abc import Iterator

from lab.diagnosis.scanner.finding import Effect, Problem
from lab.diagnosis.scanner.rules.schedules import is_periodic
from lab.diagnosis.source import clock
from lab.diagnosis.source.code import Code
from lab.diagnosis.source.tasks import dag_of, tasks
from lab.diagnosis.topics import Topic


def moving_start_dates(code: Code) -> Iterator[Problem]:
    makers = [(dag, dag) for dag in code.dags]
    of_tasks = [(task, dag_of(code, task)) for _, task in tasks(code)]
    for maker, dag in [*makers, *of_tasks]:
        if dag and is_periodic(code, dag):
            for place in clock.moving_start_date(code, maker):
                yield Problem(
                    place.line,
                    "moving-start-date",
                    "start_date=",
                    Effect.SILENTLY_WRONG,
                    f"`{place.text}` gives a new `start_date` each time Airflow parses the file, "
                    "so scheduled runs can be missed, or run no task.",
                    "Give a fixed date, such as `start_date=datetime(2024, 1, 1)`.",
                    Topic.SCHEDULES,
                )


def wall_clock(code: Code) -> Iterator[Problem]:
    if not re.search(r"now\(|today\(|yesterday\(|\$\(date|(?i:current_date)", code.text):
        return
    for _, task in tasks(code):
        dag = dag_of(code, task)
        reads = clock.clock_reads(code, task) if dag and is_periodic(code, dag) else []
        for read in [read for read in reads if clock.picks_a_day(code, read.node)][:1]:
            yield Problem(
                read.line,
                "wall-clock",
                "",
                Effect.SILENTLY_WRONG,
                f"The task takes its day from `{read.text}`, and never from its run, so a "
                "backfill or a late rerun works on the wrong day.",
                "Use the run's own date: `ds`, `logical_date` or `data_interval_start`.",
                Topic.LOGICAL_DATE,
            )
