"""Upgrades a history for the chosen Airflow, and rolls that back.

Airflow's migration is one-way, and on SQLite an interrupted one leaves half a schema. So it runs
on a copy, which replaces the live database only when it is whole. Whatever stops the work before
that, the live database is as it was, and the next start begins again.
"""

import contextlib
import itertools
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from packaging.version import VERSION_PATTERN, Version

from lab.display.status import notice
from lab.errors import START, BadInput, LabFault, NotRunning
from lab.runtime.database.base import DRAFT, LIVE, Databases

BACKUP_NAME = re.compile(rf"{LIVE}-(?P<version>\d.*)-(?P<time>\d{{8}}T\d{{6}})")
VERSION = re.compile(VERSION_PATTERN, re.VERBOSE | re.IGNORECASE)
DISK_FULL = re.compile("No space left on device|Disk quota exceeded|database or disk is full")


def is_due(databases: Databases, airflow: str) -> bool:
    """Whether the history is for an earlier Airflow. Raises if it is for a later one."""
    if (stored := databases.version()) is None:
        return False
    if not VERSION.fullmatch(stored):
        raise LabFault(
            "The record of which Airflow the history is for is damaged.",
            evidence=f"It says {stored[:40]!r}.",
            next_step="Correct the version in history/airflow/migrated-to, or for Compose in "
            "compose/project.json. Or run `lab reset`, which deletes the history.",
        )
    if Version(stored) > Version(airflow):
        raise LabFault(
            f"This history is for Airflow {stored}, and Airflow {airflow} cannot read it.",
            evidence="The history is untouched.",
            next_step=f"Use a lab with Airflow {stored} or later, or in a repository `lab up "
            f"--airflow {stored}`. Or run `lab rollback`, which brings back the history from "
            "before an upgrade, or `lab reset`, which deletes it.",
        )
    return Version(stored) < Version(airflow)


def require_done(databases: Databases, airflow: str) -> None:
    """For an `airflow` command, which would fail on the old tables or migrate with no backup."""
    if is_due(databases, airflow):
        raise NotRunning(
            f"The history has not been upgraded yet from Airflow {databases.version()} to "
            f"{airflow}.",
            next_step=START,
        )


def run(databases: Databases, airflow: str) -> None:
    """Call with Airflow stopped."""
    stored = str(databases.version())
    with _drafting(databases):
        if revision := databases.revision(LIVE):
            databases.make_draft(LIVE)
            title = f"Upgrading a copy of the history from Airflow {stored} to {airflow}"
            if (output := databases.migrate_draft(title)) is not None:
                raise _failure(output, stored, airflow)
            # They are equal after a patch release, or if only the version was left to record.
            if databases.revision(DRAFT) != revision:
                databases.promote_draft(keep_as=_backup_name(stored))
        if backup := _newest_backup(databases, before=airflow, since=stored):
            words = (
                f"Upgraded the history from Airflow {stored} to {airflow}. Airflow cannot undo "
                f"that, so {_describe(databases, backup)}. `lab rollback` brings it back for "
                "the earlier Airflow, and `lab reset` deletes it."
            )
            notice(words, always=True)
        databases.set_version(airflow)


def roll_back(databases: Databases, airflow: str) -> str:
    """Bring back the history from before the last upgrade, and say so. Call with Airflow down."""
    if (stored := databases.version()) is None:
        raise _no_backup()
    newer = max(stored, airflow, key=Version)
    with _drafting(databases):
        backup = _newest_backup(databases, before=newer, since=stored if stored != newer else "0")
        if backup is None and stored == newer:
            raise _no_backup()
        older = _version_of(backup) if backup else stored
        # First: a start refuses or upgrades a database that is recorded as older than it is,
        # and both are harmless.
        databases.set_version(older)
        if backup is None or databases.revision(backup) == databases.revision(LIVE):
            return f"The history is already for Airflow {older}."
        databases.make_draft(backup)
        databases.promote_draft(keep_as=(kept := _backup_name(newer)))
        return (
            f"The history is again as it was on Airflow {older}. Later runs are not in it, so "
            f"{_describe(databases, kept)}."
        )


@contextlib.contextmanager
def _drafting(databases: Databases) -> Iterator[None]:
    with databases.opened():
        databases.discard_draft()  # what a killed upgrade left
        try:
            yield
        finally:
            with contextlib.suppress(LabFault):  # the first error matters more
                databases.discard_draft()


def _backup_name(version: str) -> str:
    return f"{LIVE}-{version}-{datetime.now(UTC):%Y%m%dT%H%M%S}"


def _version_of(backup: str) -> str:
    return backup.split("-")[1]


def _newest_backup(databases: Databases, *, before: str, since: str) -> str | None:
    backups = [
        (name["time"], name.string)
        for name in filter(None, map(BACKUP_NAME.fullmatch, databases.names()))
        if Version(since) <= Version(name["version"]) < Version(before)
    ]
    return max(backups)[1] if backups else None


def _describe(databases: Databases, backup: str) -> str:
    return (
        f"the database of Airflow {_version_of(backup)} is kept in "
        f"{databases.location(backup)} ({databases.size(backup) / 10**6:.1f} MB)"
    )


def _no_backup() -> BadInput:
    return BadInput(
        "This runtime's history has no backup from an earlier Airflow.",
        evidence="The lab makes one when it upgrades a history, and `lab reset` deletes it.",
        next_step="To use an earlier Airflow with an empty history, run `lab reset`.",
    )


def _failure(output: str, stored: str, airflow: str) -> LabFault:
    if DISK_FULL.search(output):
        return no_room()
    # Python's last traceback ends in the error, which SQLAlchemy follows with its whole statement.
    last_trace = output.rpartition("Traceback (most recent call last):\n")[2].splitlines()
    error = list(itertools.dropwhile(lambda line: line.startswith(" "), last_trace))
    return LabFault(
        f"Airflow {airflow} could not upgrade the history, which is unchanged.",
        evidence="\n".join(error[:4] if "Traceback" in output else error[-8:]),
        next_step=f"Try again. To go back to Airflow {stored}, run `lab rollback` "
        "first. To start with an empty history, run `lab reset`.",
    )


def no_room() -> LabFault:
    return LabFault(
        "The disk is full, so the history could not be upgraded or rolled back. It is unchanged.",
        evidence="This needs free space of about three times the size of Airflow's database.",
        next_step="Free some space on the disk, which for the Compose runtime is Docker's, "
        "then try again.",
    )
