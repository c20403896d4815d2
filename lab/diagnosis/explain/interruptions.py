"""Tries that ended with no exception, as when their process was killed or lost."""

from collections.abc import Iterator

from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.records import Gap, Task
from lab.diagnosis.explain.wording import lines, listed, redact
from lab.diagnosis.topics import Topic

LOST = {
    "heartbeat timeout": "its process stopped sending heartbeats",
    "state mismatch": "its process ended without giving a result",
    "stuck in queued tries exceeded": "no worker took it from the queue",
}
LOG_LIMIT = "lab log limit"  # lab.server.launch.log_limits adds this event to the audit log
SLEEP = "That happens when the computer sleeps or is overloaded, or Airflow is stopped."


def notes(facts: Facts) -> Iterator[str]:
    """Tries that began and never reported a result, though the task did not end failed."""
    cleared = any("clear" in event.event for event in facts.events)
    by_reason: dict[str, list[str]] = {}
    for task in facts.ordered:
        if task.state != "failed" and (task.try_number > 1 or task.state == "up_for_retry"):
            events = facts.events_of(task)
            last = {event.try_number or 0: event.event for event in events}
            vanished = (
                any(last[n] == "running" for n in last if n < task.try_number) and not cleared
            )
            reasons = [LOST[event.event] for event in events if event.event in LOST]
            if vanished:
                reasons.append("the scheduler lost track of its process")
            for reason in reasons[:1]:
                by_reason.setdefault(reason, []).append(task.name)
    for reason, names in by_reason.items():
        yield f"Airflow ended an earlier try of {listed(names)}: {reason}. {SLEEP}"


@finds(Section.FAILURE, "task-killed", "A signal ended the task")
def killed(facts: Facts, task: Task) -> Diagnosis | None:
    if not (entry := facts.logged(task, "Process terminated by signal")):
        return None
    return Diagnosis(
        "task-killed",
        f"{task.name} failed: its process was killed.",
        f"Signal: {entry.fields.get('signal_name', 'not logged')}",
        "Check whether it ran out of memory, or what else ended it, and run it again.",
    )


@finds(
    Section.FAILURE,
    "log-too-large",
    "The lab stopped the task, since the log of one try exceeded 250 MB",
)
def log_too_large(facts: Facts, task: Task) -> Diagnosis | None:
    for event in facts.events_of(task):
        if event.event == LOG_LIMIT and event.try_number == task.try_number:
            return Diagnosis(
                "log-too-large",
                f"{task.name} failed: the lab stopped it, since its log exceeded {event.extra}.",
                "Airflow itself has no such limit, and would let the log fill the disk.",
                f'Look in `run["{task.name}"].log()` for a loop that never ends. Write bulky '
                "output to a file, and print only a summary.",
            )
    return None


@finds(
    Section.FAILURE,
    "lost-heartbeat",
    "The task stopped sending heartbeats, as when the computer sleeps",
)
def lost_heartbeat(facts: Facts, task: Task) -> Diagnosis | None:
    events = [event.event for event in facts.events_of(task) if event.try_number == task.try_number]
    if "heartbeat timeout" not in events:
        return None
    what = f"{task.name} failed: {LOST['heartbeat timeout']}, so the scheduler ended it."
    fix = f'`run["{task.name}"].clear()` reruns it. With `retries`, Airflow does that by itself.'
    return Diagnosis("lost-heartbeat", what, SLEEP, fix, Topic.RETRIES)


@finds(Section.FAILURE, "no-exception", "The task's log has no exception")
@finds(Section.FAILURE, "no-log", "The task has no log")
def silent(facts: Facts, task: Task) -> Diagnosis:
    log = facts.log(task)
    if not log and Gap.LOGS in facts.gaps:
        fix = f'`run["{task.name}"].log()` says why the log is not available.'
        return Diagnosis(
            "no-log", f"{task.name} failed, and the lab could not read its log.", "", fix
        )
    errors = [redact(entry.event) for entry in log if entry.level in ("error", "critical")]
    lost = {LOST[event.event] for event in facts.events_of(task) if event.event in LOST}
    if exited := facts.logged(task, "Process exited abnormally"):
        errors.append(f"Its process exited with code {exited.fields['exit_code']}.")
    return Diagnosis(
        "no-exception" if log else "no-log",
        f"{task.name} failed, and {'its log holds no exception' if log else 'it has no log'}.",
        lines(*errors[-1:], *(f"The scheduler reports that {words}." for words in sorted(lost))),
        f"Look for its name in {facts.log_of('scheduler')}. "
        f'`run["{task.name}"].clear()` reruns it.',
    )
