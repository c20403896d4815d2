"""The Compose runtime's database, and its copies, which are databases of the same server.

So a backup stays in Docker's volume, and no dump with its secrets is written to this machine.
"""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence

from lab.errors import LabFault
from lab.runtime import commands, docker, settings
from lab.runtime.compose_project import ComposeProject
from lab.runtime.database.base import DRAFT, LIVE, migration_step
from lab.runtime.database.upgrade import DISK_FULL, no_room
from lab.workspace import Workspace

DRAFT_URL = f"postgresql+psycopg2://airflow@postgres/{DRAFT}"


class PostgresDatabases:
    def __init__(
        self,
        workspace: Workspace,
        start: Callable[[Sequence[str]], dict[str, str]],
        stop: Callable[[], None],
    ) -> None:
        """`start` takes arguments for `docker compose up`, and gives Compose's variables."""
        self._workspace = workspace
        self._project = ComposeProject(workspace)
        self._start, self._stop = start, stop
        self._variables: dict[str, str] = {}

    def version(self) -> str | None:
        return self._project.airflow_version

    def set_version(self, version: str) -> None:
        self._project.claim(version)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        try:
            self._variables = self._start(["--wait", "postgres"])
            yield
        except LabFault as fault:
            # PostgreSQL ends when it cannot write its journal, and tells only its own log why.
            log = docker.run("logs", "--tail=50", self._container, merged=True).stdout
            if DISK_FULL.search(fault.evidence + log):
                raise no_room() from None
            raise
        finally:
            self._stop()

    def names(self) -> list[str]:
        return self._sql("SELECT datname FROM pg_database").splitlines()

    def revision(self, name: str) -> str | None:
        if not self._sql("SELECT to_regclass('alembic_version')", database=name):
            return None
        return self._sql("SELECT version_num FROM alembic_version", database=name) or None

    def size(self, name: str) -> int:
        return int(self._sql(f"SELECT pg_database_size('{name}')"))

    def location(self, name: str) -> str:
        return f'Docker\'s volume {self._project.name}_database, as "{name}"'

    def make_draft(self, source: str) -> None:
        statement = f'CREATE DATABASE "{DRAFT}" TEMPLATE "{source}" STRATEGY FILE_COPY'
        output = self._follow("Copying Airflow's database", self._psql(statement, "postgres"))
        if output is not None:
            raise docker.fault("PostgreSQL could not copy the database.", output, "Try again.")

    def migrate_draft(self, title: str) -> str | None:
        command = ["compose", *self._project.options(), "run", "--rm", "--no-deps", "-T"]
        command += [f"--env={settings.variable('database.sql_alchemy_conn')}={DRAFT_URL}"]
        return self._follow(title, [*command, "migrate"], describe=migration_step)

    def promote_draft(self, keep_as: str) -> None:
        # The statements of one request are one transaction.
        self._sql(
            f'ALTER DATABASE "{LIVE}" RENAME TO "{keep_as}"; '
            f'ALTER DATABASE "{DRAFT}" RENAME TO "{LIVE}"'
        )

    def discard_draft(self) -> None:
        self._sql(f'DROP DATABASE IF EXISTS "{DRAFT}" WITH (FORCE)')

    @property
    def _container(self) -> str:
        return f"{self._project.name}-postgres-1"

    def _psql(self, statement: str, database: str) -> list[str]:
        options = ["--username=airflow", f"--dbname={database}", "--no-align", "--tuples-only"]
        return ["exec", self._container, "psql", *options, f"--command={statement}"]

    def _sql(self, statement: str, database: str = "postgres") -> str:
        done = docker.run(*self._psql(statement, database), timeout=120)
        if done.returncode:
            raise docker.fault("PostgreSQL refused a step of the work.", done.stderr, "Try again.")
        return done.stdout.strip()

    def _follow(
        self, title: str, args: list[str], describe: Callable[[str], str] = commands.last_line
    ) -> str | None:
        return commands.follow(
            title,
            ["docker", *args],
            log=self._workspace.private / "compose" / "upgrade.log",
            cwd=self._workspace.root,
            env=os.environ | self._variables,
            describe=describe,
        )
