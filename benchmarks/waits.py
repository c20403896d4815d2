"""What a learner waits for: a start, a command, a run, an edit and a backfill."""

from collections.abc import Collection
from functools import partial

from benchmarks.figures import Figures
from benchmarks.measures import seconds
from benchmarks.sides import Lab, Stock, fresh, timed_backfill

PARTS = ("start", "commands", "runs", "edit", "backfill")


def measure(figures: Figures, kind: type[Lab], parts: Collection[str]) -> None:
    """One round, on a new Airflow."""
    with fresh(kind) as side:

        def add(row: str, took: float) -> None:
            figures.add(row, "s", took, side.name)

        is_stock = isinstance(side, Stock)
        repeats = range(1 if is_stock else 3)  # stock is slow
        add("Cold start to the first finished 3-task run", seconds(side.start, side.run))
        if "commands" in parts:
            add("`dags list`, the first command after a start", seconds(side.list_dags))
            for _ in repeats:
                took = seconds(side.list_dags)
                add("`dags list` by `af.cli`", took)
                # Stock has only the program.
                took = took if is_stock else seconds(side.list_dags_by_program)
                add("`dags list` by `lab airflow`", took)
        if "runs" in parts:
            side.run()  # so that each timed run follows another, whatever came before
            for _ in repeats:
                add("A later 3-task run", seconds(side.run))
        if "edit" in parts:
            # As in a lesson, an edit follows soon after the last version. Stock holds it for 30 s.
            side.edit(1)
            for number in repeats:
                edit = partial(side.edit, number + 2)
                add("Edit a DAG to its finished run", seconds(edit, side.run))
        if "backfill" in parts:
            add("30-day backfill", timed_backfill(side))
        if not is_stock:
            add("Stop", seconds(side.stop))
