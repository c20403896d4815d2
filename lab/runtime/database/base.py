"""What an upgrade asks of SQLite and of PostgreSQL."""

from contextlib import AbstractContextManager
from typing import Protocol

# The database that Airflow uses, and the copy that is being prepared to take its place.
LIVE, DRAFT = "airflow", "airflow-draft"
FIRST_AIRFLOW = "3.3.2"  # that of the labs 0.1.0 to 0.3.0, which did not always record it


class Databases(Protocol):
    """A runtime's live database and its copies, by name."""

    def version(self) -> str | None:
        """The Airflow that the live database is for, if there is one. Starts and opens nothing."""

    def set_version(self, version: str) -> None: ...

    def opened(self) -> AbstractContextManager[None]:
        """Needed for all the methods below. Call it with Airflow stopped."""

    def names(self) -> list[str]: ...

    def revision(self, name: str) -> str | None:
        """The last of Airflow's migrations that was applied. None, if there are no tables."""

    def size(self, name: str) -> int:
        """In bytes."""

    def location(self, name: str) -> str:
        """For a message, after "in"."""

    def make_draft(self, source: str) -> None: ...

    def migrate_draft(self, title: str) -> str | None:
        """Run `airflow db migrate` on the draft. Gives its output if it fails."""

    def promote_draft(self, keep_as: str) -> None:
        """Make the draft the live database, all or nothing, and keep the one that it replaces."""

    def discard_draft(self) -> None:
        """Harmless when there is none."""


def migration_step(output: str) -> str:
    """For a progress line. Airflow does not say how many steps there are."""
    steps = output.count("Running upgrade")
    return f"step {steps}" if steps else "loading Airflow"
