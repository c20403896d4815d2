"""Exceptions whose cause is known, whether a task or a callback raised them."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from lab.api import log_entries
from lab.diagnosis import catalogue
from lab.diagnosis.catalogue.lookup import TRIGGER_AGAIN
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.records import Task
from lab.diagnosis.explain.wording import listed, redact
from lab.diagnosis.topics import Topic

DATES = re.compile(r"logical_date|(ds|ts)(_nodash(_with_tz)?)?|data_interval_(start|end)")
OLD_DATES = re.compile(
    r"((next|prev)_)?execution_date(_success)?|(next|prev|yesterday|tomorrow)_ds(_nodash)?"
)


@dataclass(frozen=True, kw_only=True)
class Raised(catalogue.Error):
    quote: str  # its type and message, redacted, and the place in the author's code


@dataclass(frozen=True)
class Cause(catalogue.Cause):
    evidence: str = ""


@finds(
    Section.FAILURE, "undefined-date", "`ds` or another date is used in a run with no logical date"
)
def no_date(facts: Facts, error: Raised) -> Cause | None:
    name = _missing_from_context(error)
    if not DATES.fullmatch(name) or facts.run.logical_date:
        return None
    return Cause(
        "undefined-date",
        f"it uses `{name}`, and this run has no logical date",
        "Use `dag_run.logical_date or dag_run.run_after`, which works in every run. "
        'Or give the run a date, such as `logical_date="2022-10-02"`.',
        Topic.NO_DATE,
    )


@finds(Section.FAILURE, "removed-date", "The code uses a date variable that Airflow 3 removed")
def old_date(facts: Facts, error: Raised) -> Cause | None:
    if not OLD_DATES.fullmatch(name := _missing_from_context(error)):
        return None
    return Cause(
        "removed-date",
        f"it uses `{name}`, which Airflow 3 no longer has",
        "Use `dag_run.logical_date or dag_run.run_after`. `lab.scan` finds such old names.",
        Topic.OLD_CONTEXT,
    )


@finds(
    Section.FAILURE, "missing-conf-key", "The failing line or template reads a key that conf lacks"
)
def conf_key(facts: Facts, error: Raised) -> Cause | None:
    pattern = {"KeyError": r"'(.+)'", "UndefinedError": r"'dict object' has no attribute '(.+)'"}
    match = error.type in pattern and re.fullmatch(pattern[error.type], error.message)
    conf = facts.run.conf_keys
    if not match or (key := match[1]) in conf:
        return None
    # The same error from some other dictionary is not about conf.
    name = re.escape(key)
    if not re.search(rf"""\bconf(\[\\?["']{name}\\?["']\]|\.{name}\b)""", error.code):
        return None
    fix = f'Pass `conf={{"{key}": ...}}` when triggering, or read a `Param` from `params`.'
    if key in facts.version.params:
        fix = f'Read `params["{key}"]`. It has the Param\'s default, which conf does not get.'
    return Cause(
        "missing-conf-key",
        f"the run's conf has no key {key!r}",
        fix,
        Topic.CONF,
        f"Keys in conf: {listed(conf)}",
    )


@finds(
    Section.FAILURE,
    "xcom-one-value",
    "A task asks for a key of a dict that was returned without `multiple_outputs`",
)
def xcom_key(facts: Facts, error: Raised) -> Cause | None:
    pattern = r'XComArg result from (\S+) at \S+ with key="(.+)" is not found!'
    if not (match := re.fullmatch(pattern, error.message)):
        return None
    source, key = match.groups()
    keys = [xcom.key for xcom in facts.xcoms if xcom.task_id == source]
    if keys != ["return_value"]:
        return None
    return Cause(
        "xcom-one-value",
        f"it asks {source} for the key {key!r}, but {source} stored one value",
        f"Give {source} `multiple_outputs=True`, which stores each key of a returned dict by "
        "itself. Or pass the whole value, and look the key up inside the task.",
        Topic.TASKFLOW,
    )


CAUSES: list[Callable[[Facts, Raised], Cause | None]] = [no_date, old_date, conf_key, xcom_key]


def again(facts: Facts, task: Task | None) -> str:
    """How to repeat a task's work. Airflow refuses a second run with the same logical date."""
    if task and facts.run.logical_date:
        return f'clear the task: `run["{task.name}"].clear()`'
    return TRIGGER_AGAIN


@finds(Section.FAILURE, "breakpoint", "The task reached a `breakpoint()`")
def at_breakpoint(facts: Facts, error: Raised, task: Task | None) -> Cause | None:
    if not any(file.endswith("/bdb.py") for file in error.files):
        return None
    fix = "Remove the `breakpoint()`, and print what you want to see."
    if task and not facts.is_remote:
        words = ["lab", "airflow", "tasks", "test", facts.dag_id, task.task_id, facts.run.run_id]
        words += ["--map-index", str(task.map_index)] if task.map_index >= 0 else []
        fix = (
            f"Run the task in a terminal, with this run's conf, dates and XComs: "
            f"`{shlex.join(words)}`. There `p NAME` prints a variable, and `c` continues. "
            "Its outcome there becomes the task's state in this run."
        )
    because = "it stops at a `breakpoint()`, and a worker has no keyboard for the debugger to read"
    return Cause("breakpoint", because, fix, Topic.DAG_TEST)


def of(facts: Facts, error: Raised, task: Task | None = None) -> Cause | None:
    """A cause that the run's facts show, or else the catalogue's."""
    from_facts = (rule(facts, error) for rule in CAUSES)
    if cause := at_breakpoint(facts, error, task) or next(filter(None, from_facts), None):
        return cause
    known = catalogue.cause_of(error, redact, facts.runtime, facts.install, again(facts, task))
    return Cause(known.rule, known.because, known.fix, known.topic) if known else None


def raised(facts: Facts, error: log_entries.Error, template: str = "") -> Raised:
    quote = redact(f"{error.type}: {error.message}").removesuffix(":")
    code = template
    if place := error.place:
        code = facts.code_lines.get(f"{place.file}:{place.line}", "")
        if place.file == facts.file:
            code = "".join(facts.text.split("\n")[place.line - 1 : place.line])
        # Not the code itself, which may hold a pasted secret that Airflow cannot mask.
        quote += f"\nRaised at {place.file}, line {place.line}."
    functions = tuple(frame.function for frame in error.frames)
    in_own_code = place is not None and place is error.frames[-1]
    files = tuple(frame.file for frame in error.frames)
    return Raised(error.type, error.message, functions, code, in_own_code, files, quote=quote)


def _missing_from_context(error: Raised) -> str:
    """The name that a template, a look-up or a function's argument asked the context for."""
    match = None
    if error.type == "UndefinedError":
        match = re.fullmatch(r"'(\w+)' is undefined", error.message)
    elif error.type == "KeyError" and re.search(r"(context|kwargs|ctx)(\(\))?\[", error.code):
        match = re.fullmatch(r"'(\w+)'", error.message)
    elif error.type == "TypeError" and not error.code:  # Airflow's call, not the author's
        match = re.search(r"missing \d+ required [\w-]+ arguments?: '(\w+)'", error.message)
    return match[1] if match else ""
