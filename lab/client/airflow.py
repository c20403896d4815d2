"""The one object through which a learner reaches their Airflow."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab import wait
from lab.api.dates import When
from lab.api.models import Json
from lab.client import (
    add_dag,
    adjustments,
    airflow_cli,
    backfills,
    connections,
    dags,
    import_errors,
    pools,
    silence,
    stubs,
    task_environment,
    variables,
)
from lab.client.deployment import Deployment, Remote, require_local
from lab.client.inbox import Inbox
from lab.client.runs import Run
from lab.client.stub_errors import Raisable
from lab.diagnosis import scanner
from lab.display import View
from lab.errors import BadInput
from lab.runtime import runtime_of, up
from lab.runtime.environments.overrides import Override
from lab.runtime.local import Local
from lab.workspace import Workspace


class Airflow(View):
    """A running Airflow. `lab.start()` and `lab.connect()` give you one."""

    template = "airflow"

    def __init__(self, where: Workspace | Remote) -> None:
        self._deployment: Deployment = (
            where if isinstance(where, Remote) else Local(where, lambda: runtime_of(where).status())
        )
        self.api = self._deployment.api

    @property
    def workspace(self) -> Workspace:
        return self._local.workspace

    @property
    def url(self) -> str:
        """The address of Airflow's UI."""
        return self.api.ui()

    @property
    def slack(self) -> Inbox:
        """The local stand-in for Slack."""
        instead = "Its DAGs post to the Slack that its connections name, not to the lab's inbox."
        local = require_local(self._deployment, "read Slack messages", instead)
        return Inbox.of(local.workspace, functools.partial(silence.account_if_silent, local))

    def dag(self, dag_id: str) -> dags.Dag:
        """Returns the DAG, after the lab's Airflow has read your latest saved changes."""
        return dags.find(self._deployment, dag_id)

    def add_dag(self, source: str | Path) -> dags.Dag | add_dag.Added:
        """Copy a file or folder to dags/mine/, and wait until Airflow has read that content.

        Gives the DAG, or a list if there are several. An import error is raised.
        """
        instead = "Deploy the file as your team does, or try it in the lab: `af = lab.start()`."
        return add_dag.add_path(require_local(self._deployment, "add files", instead), source)

    def trigger(
        self,
        dag_id: str,
        conf: Json | str | None = None,
        *,
        logical_date: When | None = None,
        run_id: str | None = None,
        unpause: bool | None = None,
        partition_key: str | None = None,
    ) -> Run:
        """Start a run, and return at once. Follow with `.wait()`.

        A paused DAG is unpaused first, unless `unpause` is False. On an Airflow that the lab did
        not start, that takes `unpause=True`. `partition_key` is for a DAG with partitions, whose
        runs have such a key in place of a logical date.

            run = af.trigger("orders", conf={"store": "Busan"}, logical_date="2022-10-02").wait()
        """
        return dags.trigger(
            self._deployment, dag_id, conf, logical_date, run_id, unpause, partition_key
        )

    def backfill(
        self,
        dag_id: str,
        start: When,
        end: When,
        *,
        dry_run: bool = False,
        backwards: bool = False,
        max_active_runs: int = backfills.DEFAULT_ACTIVE_RUNS,
        reprocess: str = "none",
        conf: Json | str | None = None,
        unpause: bool | None = None,
    ) -> backfills.Backfill:
        """Run the DAG for its scheduled dates from `start` to `end`. Follow with `.wait()`.

        A bare date means that whole day in the DAG's time zone. `reprocess` says which dates that
        already have a run get another go: "none", "failed" or "completed". `unpause` is as
        for `trigger`.

            af.backfill("orders", "2022-10-01", "2022-10-07", reprocess="failed").wait()
        """
        return backfills.create(
            self._deployment,
            dag_id,
            start,
            end,
            dry_run=dry_run,
            backwards=backwards,
            max_active_runs=max_active_runs,
            reprocess=reprocess,
            conf=conf,
            unpause=unpause,
        )

    def connect_slack(
        self, conn_id: str, *, channel: str | None = None, url: str | None = None
    ) -> connections.Connection:
        """Make or replace a Slack connection, for webhook and API hooks alike.

        It posts to a `channel` of the inbox (by default "alerts"), or to a `url` of your own.
        """
        if url is None:
            channel = (channel or "alerts").removeprefix("#")
            return connections.to_inbox(self._settable("connections"), self.slack, conn_id, channel)
        if channel is not None:
            raise BadInput(
                "A webhook URL always posts to its own channel.",
                next_step="Give channel or url, not both.",
            )
        return connections.to_webhook(self._settable("connections"), conn_id, url)

    def set_variable(self, key: str, value: object) -> variables.Variable:
        """Make or replace a Variable. A value that is not text is stored as JSON."""
        return variables.save(self._settable("Variables"), key, value)

    def set_connection(self, conn_id: str, uri: str) -> connections.Connection:
        """Make or replace a connection, from a URI or JSON as in `AIRFLOW_CONN_…`.

        A Slack connection leads to the inbox, unless it names a host other than Slack's.
        """
        return connections.from_uri(self._settable("connections"), self.slack, conn_id, uri)

    def set_pool(self, name: str, slots: int) -> pools.Pool:
        """Make a pool, or change its number of slots. -1 means no limit."""
        return pools.save(self._settable("pools"), name, slots)

    def stub(
        self,
        dag_id: str,
        task_id: str,
        *,
        returns: object = None,
        raises: Raisable | None = None,
        times: int | None = None,
        pushes: Mapping[str, object] | None = None,
    ) -> adjustments.Adjustment:
        """Make a task return or raise what you say, in place of running its own code.

        The task keeps its dependencies, retries, callbacks and outlets. The stub lasts until
        `af.unstub`, the end of the pytest test or `with` block, or `lab down`.

        `task_id` is "group.task" in a task group. A mapped task's id stubs all of its instances,
        and "square[2]" stubs one.
        `returns` is the task's result. A branch follows it. A sensor succeeds at once, or times
        out at once if it is False.
        `raises` is an exception, its class, or a string such as "AirflowSkipException: no rows".
        `times` limits `raises` to the first tries. Later tries return `returns`.
        `pushes` has further XComs, by their keys.

            af.stub("nightly", "extract", returns=[{"id": 1}])
            af.stub("nightly", "load", raises=TimeoutError("no answer"), times=2)
        """
        local = self._adjustable("stub a task")
        return stubs.add(local, dag_id, task_id, stubs.make(returns, raises, times, pushes))

    def unstub(self, dag_id: str | None = None, task_id: str | None = None) -> None:
        """Let stubbed tasks run their own code again, from their next try on.

        With `task_id` that is one task, with only `dag_id` a DAG's tasks, and with neither all.

            af.unstub("nightly", "extract")
        """
        stubs.remove(self._adjustable("remove a stub"), dag_id, task_id)

    def set_env(self, name: str, value: object) -> adjustments.Adjustment:
        """Set an environment variable for DAG files, tasks, callbacks and triggers.

        `name` may be one that .env sets, but none of Airflow's or the lab's own. `value` is a
        string, a number or a path, or None to remove the variable. It lasts until
        `af.restore_env`, the end of the pytest test or `with` block, or `lab down`.

            af.set_env("REGION", "busan")
        """
        return task_environment.put(self._adjustable("set an environment variable"), name, value)

    def restore_env(self, name: str | None = None) -> None:
        """Undo `af.set_env` for the variable `name`, or by default for all.

        The variable gets back the value that .env or your shell gave it, if any.

            af.restore_env("REGION")
        """
        task_environment.restore(self._adjustable("restore an environment variable"), name)

    def skip_retry_delays(self, skip: bool = True) -> adjustments.Adjustment:
        """Retry every failed task at once, whatever its `retry_delay` and backoff.

        That includes a task that is already waiting. It lasts until you call this with `skip`
        False, the end of the pytest test or `with` block, or `lab down`.

            af.skip_retry_delays()
        """
        return adjustments.skip_retry_delays(self._adjustable("skip retry delays"), skip)

    def import_errors(self) -> import_errors.ImportErrors:
        """Every DAG file and plugin that Airflow cannot import, each with its cause."""
        return import_errors.find(self._deployment)

    def cli(
        self, command: str | Sequence[str], *, timeout: float | None = 120
    ) -> airflow_cli.CommandResult | scanner.Translation:
        """Run the real `airflow` command. An old `dags backfill` is translated, and not run."""
        instead = (
            "That command needs Airflow's database. Use `af.api`, or the `airflowctl` command."
        )
        local = require_local(self._deployment, "run the `airflow` command", instead)
        chosen, args = runtime_of(local.workspace), airflow_cli.split(command)
        return airflow_cli.run(local, chosen, args, wait.seconds(timeout, 120))

    def __str__(self) -> str:
        ready = "Airflow is ready: API server, scheduler, DAG processor, triggerer and Slack inbox."
        return self._connection or "\n".join([ready, *self._adjustments])

    @property
    def _adjustments(self) -> list[str]:
        return [] if isinstance(self._deployment, Remote) else adjustments.in_force(self.workspace)

    @property
    def _connection(self) -> str:
        if not isinstance(self._deployment, Remote):
            return ""
        is_read_only = self.api.transport.server.read_only
        access = "read-only" if is_read_only else "with the right to make changes"
        return f"Connected to Airflow {self._deployment.version} at {self.url}, {access}."

    @property
    def _local(self) -> Local:
        instead = "That needs the lab's own Airflow: `af = lab.start()`."
        return require_local(self._deployment, "reach files or the shop's data", instead)

    def _adjustable(self, action: str) -> Local:
        instead = (
            "That would change everyone's runs. Test the DAG on this machine: "
            '`af = lab.start(project="PATH/TO/REPOSITORY")`.'
        )
        return require_local(self._deployment, action, instead)

    def _settable(self, things: str) -> Local:
        instead = f"Others depend on its {things}. Change them in its UI, under Admin."
        return require_local(self._deployment, f"set {things}", instead)


def serve(
    airflow: Airflow,
    runtime: str | None = None,
    workers: int | None = None,
    override: Override | None = None,
) -> None:
    """Attach to its servers or boot them, and point its connections at the inbox."""
    up(airflow.workspace, runtime, workers, override)
    connections.keep_current(airflow._local, airflow.slack)
