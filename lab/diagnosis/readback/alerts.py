"""An account of a run's callbacks: which exist, which were called, and why the others were not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lab.api.models import FINISHED
from lab.api.recorded import CALLBACK_KINDS, Call, Callback
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.records import Gap, Post, Task
from lab.diagnosis.explain.wording import listed, redact
from lab.diagnosis.readback import values
from lab.display import ListView
from lab.display.text import MAX_ROWS, count

FAILURE = "on_failure_callback"
MAX_POSTS = 5
# The state in which a try that ran must end, for each kind to be called.
CALLED_AT = {FAILURE: "failed", "on_success_callback": "success", "on_skipped_callback": "skipped"}
NO_MARKS = "marking a state calls no callback"
UNRECORDED = "Airflow calls it for this outcome, but the lab has no record of the call"
NOT_SHOWN = (
    "This Airflow does not say which callbacks there are, or what they did. So the names are "
    "those in the DAG's own file, and each outcome is what the run's states imply."
)
FROM_LOGICAL_DATE = "DagRunLogicalDateDeadline"
NO_LOGICAL_DATE = (
    "it counts from the logical date, and this run has none. "
    "With `DeadlineReference.DAGRUN_QUEUED_AT`, every run has a deadline"
)


@dataclass(frozen=True)
class Alert:
    """One callback, for all the tasks on which it had the same outcome."""

    kind: str  # such as "on_failure_callback"
    name: str  # of the function or the notifier; empty if no try has shown it
    level: str  # "DAG", "task", "default_args" or "deadline"
    tasks: tuple[str, ...]
    calls: int | None  # None where that is not known
    reason: str = ""  # why it was not called
    problems: tuple[str, ...] = ()  # what it raised, or asked for and did not get

    @property
    def subject(self) -> str:
        name = f" `{self.name}`" if self.name else ""
        if not self.tasks:
            return f"The DAG's {self.kind}{name}"
        source = ", from default_args," if self.level == "default_args" else ""
        return f"The {self.kind}{name} of {listed(self.tasks)}{source}"

    @property
    def outcome(self) -> str:
        if self.calls is None:
            return f"was probably called: {self.reason}"
        if self.calls:
            return "was called" + (f" {self.calls:,} times" if self.calls > 1 else "")
        return f"was not called: {self.reason}"

    def __str__(self) -> str:
        return " ".join([f"{self.subject} {self.outcome}.", *self.problems])


@dataclass(frozen=True, repr=False)
class Alerts(ListView[Alert]):
    title: str
    alerts: tuple[Alert, ...]
    absent: tuple[str, ...]  # where something failed, and no callback was there for it
    inbox: tuple[str, ...]  # what reached it, or what it refused
    caveat: str = ""

    template = "alerts"

    @property
    def _items(self) -> tuple[Alert, ...]:
        return self.alerts

    @property
    def shown(self) -> tuple[Alert, ...]:
        return self.alerts[:MAX_ROWS]

    @property
    def callback_lines(self) -> list[str]:
        more = [f"… and {len(self) - MAX_ROWS:,} more"] if len(self) > MAX_ROWS else []
        return [*map(str, self.shown), *more, *self.absent]

    def __str__(self) -> str:
        lines = [f"  {line}" for line in (*self.callback_lines, *self.inbox)]
        return "\n".join(filter(None, [self.title, *lines, self.caveat]))


def account(facts: Facts) -> Alerts:
    every = (*_of_dag(facts), *_of_tasks(facts), *_of_deadlines(facts))
    alerts = tuple(sorted(every, key=lambda alert: alert.calls == 0))
    title = f"Callbacks in this run of {facts.dag_id}, which is {facts.run.state}"
    if facts.ended:
        title = f"Callbacks in this run of {facts.dag_id}, which ended as {facts.run.state}"
    inbox = () if facts.is_remote else tuple(_inbox(facts))
    absent = tuple(_absent(facts, alerts))
    return Alerts(title, alerts, absent, inbox, NOT_SHOWN if facts.is_remote else "")


def is_due(facts: Facts, task: Task, kind: str) -> bool:
    """Whether the way in which a task ended makes Airflow call this kind of callback."""
    return kind in CALLED_AT and not _why_not(facts, task, kind)


def _of_dag(facts: Facts) -> Iterator[Alert]:
    known = [each for record in facts.recorded.values() for each in record.callbacks]
    for kind in _kinds(facts, None):
        if calls := [c for c in facts.calls if not c.task_id and c.callback.kind == kind]:
            yield from _called(calls, ())
            continue
        names = listed(each.name for each in known if (each.level, each.kind) == ("DAG", kind))
        alert = Alert(kind, names if known else "", "DAG", (), 0)
        if not facts.ended:
            yield replace(alert, reason="the run has not ended yet")
        elif facts.run.state != CALLED_AT[kind]:
            reason = f"the run ended as {facts.run.state}"
            if kind == FAILURE and (failed := facts.tasks_in("failed")):
                reason += f", although {listed(task.name for task in failed)} failed"
            yield replace(alert, reason=reason)
        elif facts.marked():
            yield replace(alert, reason=f"the run was marked {facts.run.state}, and {NO_MARKS}")
        elif facts.callback_pending:
            yield replace(alert, reason="the DAG processor, which runs it, has not run it yet")
        else:
            yield replace(alert, calls=None, reason=_unseen(facts))


def _of_tasks(facts: Facts) -> Iterator[Alert]:
    calls = defaultdict(list)
    for call in facts.calls:
        calls[call.task_id, call.map_index, call.callback.kind].append(call)
    declared: dict[tuple[str, str], dict[Callback, None]] = defaultdict(dict)
    for record in facts.recorded.values():
        for each in record.callbacks:
            if each.level != "DAG":
                declared[record.task_id, each.kind][each] = None
    together: dict[Alert, list[Alert]] = defaultdict(list)
    for task in facts.ordered:
        for kind in _kinds(facts, task.task_id):
            # The iterations of a loop share their calls, which count for the first.
            if its := calls.get(key := (task.task_id, task.map_index, kind)):
                alerts = list(_called(its, (task.name,)))
                calls[key] = []
            elif key in calls:
                continue
            else:
                its_own = declared.get((task.task_id, kind)) or [Callback(kind, "", "task")]
                reason = _why_not(facts, task, kind)
                if not reason and task.state == "failed" and Gap.RECORDED not in facts.gaps:
                    reason = (
                        "the task's process was killed or lost before it could run its callback"
                    )
                outcome = (task.name,), 0 if reason else None, reason or _unseen(facts)
                alerts = [Alert(kind, each.name, each.level, *outcome) for each in its_own]
            for alert in alerts:
                together[replace(alert, tasks=(), calls=alert.calls and 1)].append(alert)
    for alert, same in together.items():
        tasks = tuple(name for each in same for name in each.tasks)
        yield replace(alert, tasks=tasks, calls=alert.calls and sum(a.calls or 0 for a in same))


def _of_deadlines(facts: Facts) -> Iterator[Alert]:
    alert = Alert("deadline alert", "", "deadline", (), 0)
    for missed in facts.missed_deadlines:
        if missed.state in ("success", "failed"):
            problems = (f"It raised {redact(missed.error)}",) if missed.error else ()
            yield replace(alert, calls=1, problems=problems)
        else:
            yield replace(alert, reason="the deadline has passed, and Airflow is about to call it")
    if facts.deadlines_to_come:
        yield replace(alert, reason="the deadline has not passed yet")
    without_row = len(facts.deadline_references)
    without_row -= len(facts.missed_deadlines) + len(facts.deadlines_to_come)
    if FROM_LOGICAL_DATE in facts.deadline_references and not facts.run.logical_date:
        without_row -= facts.deadline_references.count(FROM_LOGICAL_DATE)
        yield replace(alert, reason=NO_LOGICAL_DATE)
    if without_row > 0:
        # Airflow deletes the deadline of a run that met it.
        reason = "Airflow set no deadline for this run"
        if facts.run.state == "success":
            is_average = any("Average" in name for name in facts.deadline_references)
            reason = "the run succeeded in time"
            reason += ", or there were too few runs for an average" if is_average else ""
        yield replace(alert, reason=reason)


def _kinds(facts: Facts, task_id: str | None) -> Sequence[str]:
    """Those of a task, or of the DAG itself."""
    kinds = facts.definition(task_id).callbacks if task_id else facts.version.callbacks
    if kinds is None:
        return [kind for kind in CALLBACK_KINDS if facts.source.has_argument(task_id, kind)]
    return kinds


def _called(calls: list[Call], tasks: tuple[str, ...]) -> Iterator[Alert]:
    by_callback = defaultdict(list)
    for call in calls:
        by_callback[call.callback].append(call)
    for callback, its in by_callback.items():
        problems = tuple(dict.fromkeys(problem for call in its for problem in _problems(call)))
        yield Alert(callback.kind, callback.name, callback.level, tasks, len(its), "", problems)


def _problems(call: Call) -> Iterator[str]:
    if call.missing:
        yield f"It asked its context for {listed(map(repr, call.missing))}, and got nothing."
    for lookup in values.answered(call.lookups):
        if lookup.value is None:
            yield f"It asked for {values.name_of(lookup)}, and there was none."
    if call.is_unawaited:
        yield "It is `async`, and Airflow does not await it, so its body did not run."
    if call.error:
        yield f"It raised {redact(call.error).splitlines()[0].rstrip('.')}."
    elif call.ended is None:
        yield "It has not returned."


def _why_not(facts: Facts, task: Task, kind: str) -> str:
    """Empty if Airflow calls it."""
    if task.state not in FINISHED and not task.try_number:
        return "the task has not started yet" if not facts.ended else "the task never started"
    if facts.marked(task) or (facts.ended and facts.marked() and task.state != "success"):
        return f"the task was marked {task.state}, and {NO_MARKS}"
    if task.state == "skipped" and facts.timed_out and not skipped_itself(facts, task):
        return "the run exceeded its `dagrun_timeout`, which skips a task and does not fail it"
    if task.state == "upstream_failed":
        return "the task never ran, since an upstream task failed"
    if task.state in ("skipped", "removed") and not _ran(facts, task):
        return f"Airflow {task.state} the task without running it"
    if task.state == "success" and not _ran(facts, task):
        return "the task needed no worker, and callbacks run in a worker"
    is_unseen = Gap.RECORDED in facts.gaps
    if kind == "on_retry_callback":
        if facts.definition(task.task_id).retry_delay is None and task.try_number <= 1:
            return "the task has no `retries`"
        may_have_retried = task.state == "up_for_retry" or (is_unseen and task.try_number > 1)
        return "" if may_have_retried else "no try failed and was retried"
    if kind == "on_execute_callback":
        return "" if is_unseen else "the task ended before its code started"
    if task.state == "up_for_retry":
        ending = ", and this is called only after the last try" if kind == FAILURE else ""
        return f"the task has tries left{ending}"
    if task.state not in FINISHED:
        return "the task has not ended yet"
    if task.state == CALLED_AT[kind]:
        return ""
    if task.state == "success":
        return "the task succeeded" + (" on a later try" if task.try_number > 1 else "")
    return "the task failed" if task.state == "failed" else "the task skipped itself"


def _ran(facts: Facts, task: Task) -> bool:
    """On a worker, and not only before it was cleared."""
    began = facts.run.began
    return bool(task.queued_at and (task.queued_at >= began or (task.end_date or began) < began))


def skipped_itself(facts: Facts, task: Task) -> bool:
    return any(event.event == "skipped" for event in facts.events_of(task))


def _unseen(facts: Facts) -> str:
    return "Airflow calls it for this outcome" if Gap.RECORDED in facts.gaps else UNRECORDED


def _absent(facts: Facts, alerts: Sequence[Alert]) -> Iterator[str]:
    if facts.is_remote:
        return
    if not alerts:
        yield "No task has a callback, and the DAG has none."
        return
    failed = [t.name for t in facts.tasks_in("failed") if FAILURE not in _kinds(facts, t.task_id)]
    if failed:
        yield f"{listed(failed)} failed with no {FAILURE} of its own."
    if facts.run.state == "failed" and FAILURE not in _kinds(facts, None):
        yield (
            f"The DAG itself has no {FAILURE}, which is the callback that runs for every failed "
            "run."
        )


def _inbox(facts: Facts) -> Iterator[str]:
    for post in facts.posts[:MAX_POSTS]:
        yield f"The inbox got a message in {post.channel}{_sender(facts, post)}: {post.text}"
    if more := len(facts.posts[MAX_POSTS:]):
        yield f"It got {count(more, 'more message')} from this run."
    if any(missed.state == "success" for missed in facts.missed_deadlines):
        yield "A deadline alert's message names no run. Look in `af.slack.messages(since=run)`."
    elif not facts.posts:
        yield "No message from this run has reached the inbox."
    for why in facts.refused_posts:
        yield f"The inbox refused a post with {why}"


def _sender(facts: Facts, post: Post) -> str:
    """Named only if no other callback was at work in that moment."""
    callbacks = {call.callback for call in facts.calls if call.was_at_work(post.time)}
    return f", from `{callbacks.pop().name}`" if len(callbacks) == 1 else ""
