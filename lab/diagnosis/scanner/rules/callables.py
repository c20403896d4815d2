"""The functions that tasks and callbacks are made of, and how the DAG hands them over."""

import ast
from collections.abc import Iterator

from lab.diagnosis.scanner.classes import find_class
from lab.diagnosis.scanner.finding import Effect, Problem
from lab.diagnosis.source import callbacks
from lab.diagnosis.source.code import Code
from lab.diagnosis.source.functions import is_task, positional_values
from lab.diagnosis.source.tree import Definition
from lab.diagnosis.topics import Topic

# Only callbacks and some operators get these, so a task may have parameters of these names.
NOT_IN_EVERY_TASK = {"exception", "reason", "try_number", "expanded_ti_count", "partition_key"}


def context_keys() -> set[str]:
    context = find_class("airflow.sdk.Context")
    fields = context.node.body if context else []
    return {ast.unparse(one.target) for one in fields if isinstance(one, ast.AnnAssign)}


def called_callbacks(code: Code) -> Iterator[Problem]:
    for place in callbacks.called_callbacks(code):
        function = place.text.partition("(")[0]
        is_callback = place.name != "python_callable"
        yield Problem(
            place.line,
            "called-callback",
            "",
            Effect.SILENTLY_WRONG if is_callback else Effect.FAILS_TO_IMPORT,
            f"`{function}` is called each time Airflow reads the file, and `{place.name}` gets "
            "only its result.",
            f"Pass the function itself: `{place.name}={function}`. Give it arguments with "
            + (f"`functools.partial({function}, ...)`." if is_callback else "`op_kwargs=`."),
            Topic.CALLBACKS if is_callback else Topic.WRITING_A_DAG,
        )


def reserved_parameters(code: Code) -> Iterator[Problem]:
    for function in (one for one in code.functions if one.args.args and is_task(code, one)):
        parameters, keys = function.args.args, context_keys()
        defaults = zip(reversed(parameters), reversed(function.args.defaults), strict=False)
        for parameter, default in defaults if "task" in code.decorators(function) else ():
            is_value = isinstance(default, ast.Constant | ast.Dict | ast.List | ast.JoinedStr)
            if parameter.arg in keys and is_value and not code.is_none(default):
                yield _reserved(parameter, Effect.FAILS_TO_IMPORT, "can have no default but None")
        for parameter in parameters[: positional_values(code, function)]:
            if parameter.arg in keys - NOT_IN_EVERY_TASK:
                yield _reserved(parameter, Effect.FAILS_WHEN_RUN, "cannot be passed by position")


def dict_keys(code: Code) -> Iterator[Problem]:
    """`weigh()["flour"]` pulls the XCom of that key, and a task stores one only if asked to."""
    for node in code.all(ast.Subscript):
        call, key = code.only_origin(node.value), code.string(node.slice)
        if not isinstance(call, ast.Call) or key in (None, "return_value"):
            continue
        function = code.only_origin(call.func)
        if isinstance(function, Definition) and _stores_one_value(code, function):
            yield Problem(
                node.lineno,
                "xcom-dict-key",
                function.name,
                Effect.FAILS_WHEN_RUN,
                f"`{function.name}` stores its result as one value, so it has no XCom `{key}`.",
                "Write `@task(multiple_outputs=True)`, or pass the whole dict on.",
                Topic.TASKFLOW,
            )


def _stores_one_value(code: Code, function: Definition) -> bool:
    """Airflow also takes a return annotation such as `dict` to mean `multiple_outputs`."""
    returned = (one.value for one in code.all(ast.Return) if code.scope(one) is function)
    holders = (holder for name, holder, _ in code.named_values if name == "multiple_outputs")
    others = {one for f in code.functions if f is not function for one in f.decorator_list}
    return (
        "task" in code.decorators(function)
        and function.returns is None
        and any(returned)
        and all(holder in others for holder in holders)
        and not any(getattr(one, "attr", "") == "xcom_push" for one in ast.walk(function))
    )


def _reserved(parameter: ast.arg, effect: Effect, limit: str) -> Problem:
    return Problem(
        parameter.lineno,
        "reserved-parameter",
        parameter.arg,
        effect,
        f"`{parameter.arg}` is a key of Airflow's context, so a task's parameter of that name "
        f"{limit}.",
        f"Rename the parameter, or write `{parameter.arg}=None` and let Airflow fill it in.",
        Topic.TASKFLOW,
    )
