"""The functions that tasks and callbacks are made of, and how the DAG hands them over."""

import ast
from collections.abc import Iterator

from lab.diagnosis.scanner.classes import find_class
from lab.diagnosis.scanner.finding import Effect, Problem, catalogued
from lab.diagnosis.scanner.installed import Installation
from lab.diagnosis.scanner.scanned import ScannedCode
from lab.diagnosis.source import callbacks
from lab.diagnosis.source.functions import is_task, positional_values
from lab.diagnosis.source.tree import Definition
from lab.diagnosis.topics import Topic

# Only callbacks and some operators get these, so a task may have parameters of these names.
NOT_IN_EVERY_TASK = {"exception", "reason", "try_number", "expanded_ti_count", "partition_key"}


def context_keys(airflow: Installation) -> set[str]:
    context = find_class(airflow, "airflow.sdk.Context")
    fields = context.node.body if context else []
    return {ast.unparse(field.target) for field in fields if isinstance(field, ast.AnnAssign)}


def called_callbacks(code: ScannedCode) -> Iterator[Problem]:
    for place in callbacks.called_callbacks(code):
        if place.name == "python_callable":
            effect = Effect.FAILS_TO_IMPORT
            yield catalogued(place.line, "called-callback", "", effect, "callable-called")
            continue
        function = place.text.partition("(")[0]
        yield Problem(
            place.line,
            "called-callback",
            "",
            Effect.SILENTLY_WRONG,
            f"`{function}` is called each time Airflow parses the file, and `{place.name}` gets "
            "only its result.",
            f"Pass the function itself: `{place.name}={function}`. Give it arguments with "
            f"`functools.partial({function}, ...)`.",
            Topic.CALLBACKS,
        )


def reserved_parameters(code: ScannedCode) -> Iterator[Problem]:
    for function in code.functions:
        if not function.args.args or not is_task(code, function):
            continue
        # `loop` is reserved only inside a loop, where Airflow's own error says what to do.
        parameters, keys = function.args.args, context_keys(code.airflow) - {"loop"}
        defaults = zip(reversed(parameters), reversed(function.args.defaults), strict=False)
        for parameter, default in defaults if "task" in code.decorators(function) else ():
            is_value = isinstance(default, ast.Constant | ast.Dict | ast.List | ast.JoinedStr)
            if parameter.arg in keys and is_value and not code.is_none(default):
                yield _reserved(parameter, Effect.FAILS_TO_IMPORT, "context-default")
        for parameter in parameters[: positional_values(code, function)]:
            if parameter.arg in keys - NOT_IN_EVERY_TASK:
                yield _reserved(parameter, Effect.FAILS_WHEN_RUN, "reserved-argument")


def dict_keys(code: ScannedCode) -> Iterator[Problem]:
    """`weigh()["flour"]` pulls the XCom of that key, and a task stores one only if asked to."""
    for node in code.all(ast.Subscript):
        call, key = code.only_origin(node.value), code.string(node.slice)
        if not isinstance(call, ast.Call) or key in (None, "return_value"):
            continue
        function = code.only_origin(call.func)
        if isinstance(function, Definition) and _stores_one_value(code, function):
            task, effect = function.name, Effect.FAILS_WHEN_RUN
            yield catalogued(
                node.lineno, "xcom-dict-key", task, effect, "result-key", task=task, key=str(key)
            )


def _stores_one_value(code: ScannedCode, function: Definition) -> bool:
    """Airflow also takes a return annotation such as `dict` to mean `multiple_outputs`."""
    returned = (node.value for node in code.all(ast.Return) if code.scope(node) is function)
    holders = (holder for name, holder, _ in code.named_values if name == "multiple_outputs")
    others = {node for f in code.functions if f is not function for node in f.decorator_list}
    return (
        "task" in code.decorators(function)
        and function.returns is None
        and any(returned)
        and all(holder in others for holder in holders)
        and not any(getattr(node, "attr", "") == "xcom_push" for node in ast.walk(function))
    )


def _reserved(parameter: ast.arg, effect: Effect, entry: str) -> Problem:
    name = parameter.arg
    return catalogued(parameter.lineno, "reserved-parameter", name, effect, entry, name=name)
