"""Code that has no effect, in the words that both `scan` and `explain` show."""

from collections.abc import Iterator
from dataclasses import dataclass

from lab.diagnosis.source import lost_callbacks, lost_defaults, retries, shared_state
from lab.diagnosis.source.code import Code
from lab.diagnosis.source.objects import Kind
from lab.diagnosis.source.place import Place
from lab.diagnosis.source.shared_state import LostValue
from lab.diagnosis.topics import Topic

DAG_CALLBACKS = ("on_success_callback", "on_failure_callback")


@dataclass(frozen=True)
class NoEffect(Place):
    rule: str
    message: str
    instead: str
    topic: Topic


def find(code: Code) -> Iterator[NoEffect]:
    """Default arguments and callbacks that reach nothing, and globals between tasks."""
    yield from _defaults(code)
    yield from _unused_callbacks(code)
    yield from _ignored_callbacks(code)
    yield from map(_lost_value, shared_state.lost_values(code))


def _worded(place: Place, rule: str, message: str, instead: str, topic: Topic) -> NoEffect:
    return NoEffect(place.line, place.name, place.text, place.node, rule, message, instead, topic)


def _defaults(code: Code) -> Iterator[NoEffect]:
    for place in lost_defaults.unused_defaults(code):
        yield _worded(
            place,
            "unused-default-args",
            f"The dict `{place.name}` is never given to a DAG, a group or a task as its "
            f"`default_args`, so no task gets its {place.text}.",
            f"Give it to the DAG: `DAG(..., default_args={place.name})`.",
            Topic.CALLBACKS if "_callback" in place.text else Topic.WRITING_A_DAG,
        )
    for place in lost_defaults.set_after_tasks(code):
        yield _worded(
            place,
            "late-default-args",
            f"`{place.text}` is set too late: a task takes its default arguments when it is "
            "made, and no task is made with these.",
            "Give them to the DAG when it is made: `DAG(..., default_args=...)`.",
            Topic.WRITING_A_DAG,
        )
    for place in lost_defaults.changed_after_copy(code):
        yield _worded(
            place,
            "late-default-args",
            f"`{place.text}` is changed after the DAG has taken its own copy of the dict, so no "
            "task gets the change.",
            "Move this line above the DAG.",
            Topic.WRITING_A_DAG,
        )


def _unused_callbacks(code: Code) -> Iterator[NoEffect]:
    for place in lost_callbacks.unused_functions(code):
        yield _worded(
            place,
            "unused-callback",
            f"`{place.text}` takes the context as a callback does, but this file never gives it "
            "to a task or a DAG, so Airflow never calls it.",
            f"Give it to a task or the DAG: `on_failure_callback={place.text}`. Or delete it.",
            Topic.CALLBACKS,
        )
    for place in lost_callbacks.unused_notifiers(code):
        yield _worded(
            place,
            "unused-callback",
            f"`{place.text}(...)` only creates a notifier. Nothing calls the notifier, and no "
            "task or DAG is given it, so it sends nothing.",
            "Pass the notifier itself as a callback, as in `on_failure_callback=notifier`. "
            "Inside a function, call it with the context: `notifier(context)`.",
            Topic.NOTIFIERS,
        )
    for place in retries.callbacks_without_retries(code):
        yield _worded(
            place,
            "retry-callback",
            "`on_retry_callback` is called only when a failed task will be tried again, and "
            "nothing in this file gives retries to a task that has this callback.",
            "Set `retries` to 1 or more, or use `on_failure_callback`.",
            Topic.RETRIES,
        )


def _ignored_callbacks(code: Code) -> Iterator[NoEffect]:
    for place, kind in lost_callbacks.set_as_attributes(code):
        if kind is Kind.DAG and place.name in DAG_CALLBACKS:
            why = "a DAG records its callbacks when it is created"
            instead, topic = (
                f"Pass it to the DAG: `DAG(..., {place.name}=...)`.",
                Topic.DAG_CALLBACKS,
            )
        elif kind in (Kind.DAG, Kind.GROUP):
            why = f"`{place.text}` is {kind}, which has no such callback"
            instead, topic = "Put it in `default_args`, so that each task gets it.", Topic.CALLBACKS
        else:
            why = f"`{place.text}` is {kind}, and not the task itself"
            instead, topic = (
                f"Pass it to the decorator: `@task({place.name}=...)`.",
                Topic.CALLBACKS,
            )
        message = f"Setting `{place.text}.{place.name}` has no effect: {why}."
        yield _worded(place, "ignored-callback", message, instead, topic)
    for place in lost_callbacks.passed_as_data(code):
        yield _worded(
            place,
            "ignored-callback",
            f"`{place.name}` is passed to the function `{place.text}`, which ignores it, and not "
            "to its task.",
            "Make it an argument of the operator, or of `@task(...)`.",
            Topic.CALLBACKS,
        )
    for place in lost_callbacks.on_empty_operators(code):
        yield _worded(
            place,
            "ignored-callback",
            f"`{place.text}` runs no code and cannot fail, so its `{place.name}` is never called, "
            "even when an upstream task fails.",
            "Give the callback to the tasks that can fail, or to the DAG.",
            Topic.CALLBACKS,
        )


def _lost_value(lost: LostValue) -> NoEffect:
    what = "environment variable" if lost.is_environment else "global"
    sets = f"`{lost.writer}` sets the {what} `{lost.text}` only in its own process."
    instead = f"Return the value from `{lost.writer}`, and pass it to `{lost.reader}` as an XCom."
    if not lost.reader:
        reads = "A loop that makes tasks is run when the file is parsed, before any task runs"
        instead = f"Return the list from `{lost.writer}`, and map a task over it with `.expand()`."
    elif lost.is_read_at_import:
        reads = f"The arguments of `{lost.reader}` are evaluated when the file is parsed"
    else:
        reads = f"`{lost.reader}` runs in another process"
    if lost.is_environment:
        sees = "does not see that value"
    elif lost.has_first_value:
        sees = f"still sees the value that the file first gives `{lost.text}`"
    else:
        sees = f"finds no `{lost.text}` at all"
    message = f"{sets} {reads}, so line {lost.read_line} {sees}."
    return _worded(lost, "global-between-tasks", message, instead, Topic.XCOM)
