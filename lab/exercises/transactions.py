"""Finds out whether a task replaces its rows in one transaction, by failing it halfway."""

from lab.client.runs import Run
from lab.exercises.checker import Checker
from lab.exercises.verdict import NotYet


def check_one_transaction(
    it: Checker, run: Run, table: str, *, key: str, value: str, column: str
) -> None:
    """Rerun `run`, which wrote the rows whose `key` is `value`, and refuse its second write.

    The old rows are marked by a negative `column`. An answer that replaces them in one statement is
    never refused, so the rows may end up all old or all new, but not gone and not mixed.
    """
    where = f"{key} = '{value}'"  # a trigger cannot take parameters
    old = f"FROM {table} WHERE {where} AND {column} < 0"
    new = f"FROM {table} WHERE {where} AND {column} >= 0"
    refusals = {
        "INSERT": f"NEW.{where} AND NOT EXISTS (SELECT 1 {old})",
        "DELETE": f"OLD.{where} AND EXISTS (SELECT 1 {new})",
    }
    it.sql(f"UPDATE {table} SET {column} = -1 - {column} WHERE {where}")
    [(before,)] = it.sql(f"SELECT count(*) {old}")
    try:
        for write, condition in refusals.items():
            it.sql(
                f"CREATE TRIGGER IF NOT EXISTS {table}_{write} BEFORE {write} ON {table} "
                f"WHEN {condition} BEGIN SELECT RAISE(ABORT, 'The check made this fail'); END"
            )
        it.finish_or_stop(run.clear())
    finally:
        for write in refusals:
            it.sql(f"DROP TRIGGER IF EXISTS {table}_{write}")
        [(kept, added)] = it.sql(f"SELECT (SELECT count(*) {old}), (SELECT count(*) {new})")
        it.sql(f"UPDATE {table} SET {column} = -1 - {column} WHERE {where} AND {column} < 0")
    if (kept, added) not in ((before, 0), (0, before)):
        raise NotYet(
            "A run that fails halfway should leave the rows as they were. "
            "The check made a write fail, and "
            + ("the new rows stayed beside the old ones." if added else "the old rows were gone."),
            look="Delete and insert in one transaction, which is one `with database()` block.",
        )
    it.last_url = ""  # a pass should not link to a run that the check made fail
