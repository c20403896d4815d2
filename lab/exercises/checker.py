"""What an exercise's check.py is given, to try a DAG and to say what is wrong with it."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from lab import wait
from lab.api.dates import When
from lab.api.models import RunKey
from lab.client import adjustments, child_runs, freshness, runs, stubs, unpausing
from lab.client.backfills import Backfill
from lab.client.dags import Dag
from lab.client.inbox import Message
from lab.client.run_lists import Runs
from lab.client.runs import Run
from lab.client.tasks import Task
from lab.client.xcoms import stable_repr
from lab.course.session import Airflow
from lab.display.status import begin_stage
from lab.display.text import clip
from lab.errors import BadInput, LabFault, NotFound, Stuck
from lab.exercises import parse_time, waiting
from lab.exercises.verdict import NotYet, TimedOut
from lab.workspace.adjustments import Adjustments

RUN_TIMEOUT = 30  # for one task's own code; a right answer needs a small part of it
KINDS: dict[type, str] = {
    bool: "a boolean",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "a dict",
    object: "a value",
}


class Checker:
    """Judge behaviour, on inputs of the check's own choosing, and never the source text.

    A LabError that escapes a check, such as a missing task or XCom, also means "not yet".
    """

    def __init__(self, af: Airflow, dag_id: str = "", *other_dag_ids: str) -> None:
        self.af = af
        self.dag_id = dag_id
        self.file = Path()  # the learner's, once a check is under way
        self.stages: list[str] = []
        self.last_url = ""
        self._dag_ids = {dag_id, *other_dag_ids}
        self._started: list[Run] = []

    @property
    def dag(self) -> Dag:
        return self.af.dag(self.dag_id)

    def stage(self, title: str) -> None:
        """Begin a stage. It is shown while it runs, and the verdict lists those reached."""
        self.stages.append(title)
        begin_stage(title)

    def run(
        self,
        conf: dict[str, Any] | None = None,
        *,
        logical_date: When | None = None,
        dag_id: str | None = None,
        expect: str | None = "success",
    ) -> Run:
        """Trigger the DAG and wait. With `expect=None`, the check judges the state itself."""
        started = self.start(conf, logical_date=logical_date, dag_id=dag_id)
        return self.finish(started, expect=expect)

    def start(
        self,
        conf: dict[str, Any] | None = None,
        *,
        logical_date: When | None = None,
        dag_id: str | None = None,
    ) -> Run:
        """Trigger the DAG and return at once, so that several inputs run side by side."""
        self._started.append(
            self.af.trigger(dag_id or self.dag_id, conf, logical_date=logical_date)
        )
        return self._started[-1]

    def start_in_the_past(self, triggered_at: datetime) -> Run:
        """Start a run with no logical date, whose `run_after` the clock cannot stand in for."""
        stored = freshness.ensure(self.af._local, self.dag_id)
        with unpausing.for_asked_runs(self.af._local, stored, "a run"):
            record = self.af.api.runs.trigger(
                self.dag_id, conf={}, logical_date=None, run_id=None, run_after=triggered_at
            )
        self._started += runs.load_many(self.af._local, [record])
        return self._started[-1]

    def finish(self, run: Run, *, expect: str | None = "success") -> Run:
        """Wait for a run, whoever started it."""
        self.last_url = run.url
        # Also wait for the runs started beside it, which an early verdict would stop halfway.
        awaited = {(each.dag_id, each.run_id) for each in (run, *self._started)}
        self._started = []
        self._dag_ids |= {dag_id for dag_id, _ in awaited}
        self._wait(lambda each: (each.dag_id, each.run_id) in awaited)
        run = run.refresh()
        if expect and run.state != expect:
            given = f" with conf {run.conf_text}" if run.conf else ""
            day = f" for {run.date}" if run.logical_date else ""
            should, did = ("succeed", "failed") if expect == "success" else ("fail", "succeeded")
            raise NotYet(
                f"The run of `{run.dag_id}`{day}{given} should {should}. It {did}.",
                look="" if run.state == "failed" else run.summary,
                run=run if run.state == "failed" else None,
            )
        return run

    def finish_or_stop(self, run: Run) -> Run:
        """Wait for a run that the check makes fail, but not through a long wait for a retry.

        Such a run is stopped, and given as it was then, with a task that is "up_for_retry".
        """
        try:
            return self.finish(run, expect=None)
        except (TimedOut, Stuck):
            run = run.refresh()
            if all(task.state != "up_for_retry" for task in run):
                raise
        self.af.api.runs.mark(run.dag_id, run.run_id, "failed")
        return run

    def watch(self, run: Run, *, until: Callable[[Run], bool]) -> Run:
        """The run once `until` is true of it, or once it has ended."""
        self.last_url = run.url
        ids = (run.dag_id, run.run_id)
        self._wait(lambda r: (r.dag_id, r.run_id) == ids and not until(run.refresh()))
        return run.refresh()

    def backfill(self, start: When, end: When, **options: Any) -> Backfill:
        """Backfill the DAG and wait. The check judges the states itself."""
        fill = self.af.backfill(self.dag_id, start, end, **options)
        self.last_url = fill.runs.url
        self._wait(lambda run: run.logical_date in fill.dates)
        return fill.wait()

    def catch_up(self) -> Runs:
        """Unpause the DAG, and wait for the runs that its schedule calls for."""
        dag = self.dag.unpause()
        with contextlib.suppress(Stuck):
            return dag.wait(timeout=RUN_TIMEOUT / 2)
        self._wait(lambda _: True)
        with waiting.for_airflow():
            return dag.wait(timeout=waiting.MAX_WAIT)

    def children(self, run: Run) -> list[Run]:
        """The runs that an ended run has started, by a trigger task or through an asset."""
        with waiting.for_airflow():
            child_runs.wait_for_asset_runs(self.af._local, run.dag_id, run.run_id, waiting.MAX_WAIT)
        return list(run.triggered_runs())

    def delete(self, run: Run) -> None:
        """Take a run of the check's own out of a history that the learner works with."""
        if run.refresh().state not in runs.FINISHED:
            self.af.api.runs.mark(run.dag_id, run.run_id, "failed")
        self.af.api.runs.delete(run.dag_id, run.run_id)
        self.last_url = ""

    def retry_delays(self) -> dict[str, int]:
        """The seconds that each task would wait for a retry: 0 if it gets none."""
        tasks = self.af.api.dags.version(self.dag_id).tasks
        return {task_id: waiting.retry_delay(task) for task_id, task in tasks.items()}

    def not_read_at_import(self, key: str, first: str, second: str) -> None:
        """Make sure that importing the file does not read a Variable. It is left at `second`.

        Give two different values that the file can work with.
        """
        if parse_time.reads_variable(self.af, self.file, key, (first, second)):
            raise NotYet(
                f"Only a task should read the Variable `{key}`. "
                "Airflow's DAG processor read it when it imported the file.",
                look="Code outside a task runs at every import, by default every 30 seconds. "
                "Move `Variable.get` into the task that needs the value, or use a template such "
                f"as `{{{{ var.value.{key} }}}}`.",
            )

    def equal(self, seen: object, expected: object, *, what: str, look: str) -> None:
        """`what` names the value, as in "the number of rows"."""
        if seen != expected:
            subject = re.sub(r"^[a-z]+ ", lambda word: word[0].capitalize(), what)
            raise NotYet(f"{subject} should be {_show(expected)}. It is {_show(seen)}.", look=look)

    def returns(self, task: Task, expected: object, *, given: str = "", look: str) -> None:
        """Make sure that a task returned this. `given` names the input, as in "for 2022-10-02"."""
        should = f"`{task.name}` should return {_show(expected)} {given}".rstrip()
        value = self._result(task, should)
        if value != expected or isinstance(value, bool) != isinstance(expected, bool):
            raise NotYet(f"{should}. It returned {_show(value)}.", look=look)

    def returned(self, task: Task, kind: type) -> Any:
        """What a task returned, if it is of that kind. `int` is any number, `object` any value."""
        should = f"`{task.name}` should return {KINDS[kind]}"
        value = self._result(task, should)
        if value is None:
            raise NotYet(
                f"{should}. It returned nothing.",
                look="A task's result is what its function returns, not what it prints. "
                "A pull that finds nothing also gives None.",
            )
        # An object of the learner's own class comes back as a dict that names the class.
        own_class = isinstance(value, dict) and value.get("__classname__")
        found = KINDS.get(type(value), f"a {type(value).__name__}")
        if kind is not object and (own_class or found != KINDS[kind]):
            seen = f"a {own_class}" if own_class else f"{found}: {_show(value)}"
            raise NotYet(
                f"{should}. It returned {seen}.",
                look=f"Make `{task.task_id}` return {KINDS[kind]}, and nothing around it.",
            )
        return value

    def failed_with(self, run: Run, task_id: str, error: str) -> None:
        """Make sure that a task failed as the check meant it to, before its alert is judged."""
        task = run[task_id]
        if task.state != "failed" or error not in task.log():
            seen = "failed with another error" if task.state == "failed" else f"is {task.status}"
            raise NotYet(f"`{task_id}` should fail with {error!r}. It {seen}.", run=run)

    def one_alert(self, run: Run, task_id: str, words: str, *, look: str) -> Message:
        """The one message with these words since a run began. `look` is for when none came."""
        alerts = [message for message in self.af.slack.messages(since=run) if words in message]
        if len(alerts) > 1:
            look = "Send one alert for each failure, about that failure, and none for a retry."
        elif not alerts:
            look = self.callback_error(run[task_id]) or look
        if len(alerts) != 1:
            came = f"{len(alerts)} came" if alerts else "None came"
            raise NotYet(f"One alert that says {words!r} should arrive. {came}.", look=look)
        return alerts[0]

    def no_other_messages(self, run: Run, *expected: Message, look: str) -> None:
        """Make sure that an ended run has sent nothing to Slack but these, whatever it says."""
        senders = [f"{run.dag_id}/{run.run_id}"]
        run.explain()  # which waits for the DAG's own callback
        if "dag callback" in self.af.dag(run.dag_id).processor_log(since=run):
            senders.append("")  # it does not run in a task, so its messages name no run
        for message in self.af.slack.messages(since=run):
            if message.sender in senders and message not in expected:
                should = "nothing else" if expected else "nothing"
                given = f" with conf {run.conf_text}" if run.conf else ""
                raise NotYet(
                    f"A run{given} should send {should} to Slack. This arrived in {message}",
                    look=look,
                )

    def wait_for_deadlines(self, run: Run) -> None:
        """Wait for the callbacks of the deadlines that a run has missed, if it has missed any."""

        def ended() -> bool | None:
            missed = self.af._local.plugin.run_timers(run.dag_id, run.run_id).missed_deadlines
            return all(deadline.state in runs.FINISHED for deadline in missed) or None

        late = LabFault("Airflow did not run a deadline's callback.", next_step=waiting.CHECK_AGAIN)
        wait.until(ended, timeout=waiting.MAX_WAIT, give_up=lambda: late)

    def callback_error(self, task: Task) -> str:
        """Words on the error that a task's callback raised, or "" if it raised none."""
        if task.tries and "Failed to run task callback" in (log := task.log()):
            return f"The callback ran, but raised an exception, which only the log shows.\n{log}"
        return ""

    def sql(self, query: str, values: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        """Run a statement on a table of the shop's that the learner's DAG makes or changes."""
        try:
            return list(self.af.sql(query, values))
        except BadInput as error:
            if error.evidence in ("database is locked", "interrupted"):
                raise LabFault(
                    "The shop's database is busy.", next_step=waiting.CHECK_AGAIN
                ) from None
            raise NotYet(
                f"The check could not run `{query}`: {error.evidence or error.what}",
                look="Keep the table's name and columns as the exercise gives them.",
            ) from None

    def _wait(self, is_awaited: Callable[[RunKey], bool]) -> None:
        waiting.wait(self.af._local, self._dag_ids, is_awaited, RUN_TIMEOUT)

    def _result(self, task: Task, should: str) -> Any:
        if task.state != "success":
            run = runs.load(self.af._local, task.dag_id, task.run_id)
            raise NotYet(f"{should}. The task is {task.status}.", run=run)
        try:
            return task.xcom()
        except NotFound:
            return None


@contextlib.contextmanager
def without_stubs(af: Airflow, dag_ids: Sequence[str], *, in_history: bool) -> Iterator[None]:
    """Around a check, so that no stub of the learner's passes it.

    With `in_history`, the check also judges runs that the learner made. The check may stub tasks
    of these DAGs itself, or skip retry delays, and that ends with it.
    """
    before = adjustments.current(af._local)
    for dag_id in dag_ids:
        if stubbed := before.stubs.get(dag_id):
            raise NotYet(
                f"The check needs the tasks' own code, and `{min(stubbed)}` is stubbed.",
                look=f'Run `af.unstub("{dag_id}")`, and check again.',
            )
        records = af.api.runs.find(dag_id) if in_history else []
        suspects = [run for run in records if stubs.may_have_run(af._local, run)]
        for run in runs.load_many(af._local, suspects):
            if names := [task.name for task in run if task.stub]:
                raise NotYet(
                    f"The check needs the tasks' own code, and `{names[0]}` was stubbed in a run "
                    f"of `{dag_id}` ({run.date}).",
                    look="Clear that task, so that it runs without the stub, and check again.",
                )

    def restored(now: Adjustments) -> Adjustments:
        others = {dag_id: each for dag_id, each in now.stubs.items() if dag_id not in dag_ids}
        return replace(now, stubs=others, skips_retry_delays=before.skips_retry_delays)

    adjustments.change(af._local, lambda now: replace(now, skips_retry_delays=False))
    try:
        yield
    finally:
        adjustments.change(af._local, restored)


def _show(value: object) -> str:
    return "nothing" if value is None else clip(stable_repr(value), 300)
