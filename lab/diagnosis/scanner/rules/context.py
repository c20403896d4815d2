"""What tasks and callbacks read from Airflow's context."""

import ast
import re
from collections.abc import Iterator

from lab.diagnosis.scanner.classes import find_class
from lab.diagnosis.scanner.finding import Effect, Problem
from lab.diagnosis.scanner.installed import Installation
from lab.diagnosis.scanner.rules.database import needs_database, no_database
from lab.diagnosis.scanner.rules.signatures import is_surely_read, lacks, unknown_attribute
from lab.diagnosis.scanner.scanned import ScannedCode
from lab.diagnosis.source.functions import is_callback, is_supplied, is_task
from lab.diagnosis.topics import Topic

_END = "which needs a schedule with data intervals, such as `CronDataIntervalTimetable`"
_BEFORE = "or subtract your schedule's period from `logical_date`"
REMOVED_KEYS = {
    "execution_date": "Use `logical_date`. A run triggered with no date has none, so "
    "`dag_run.logical_date or dag_run.run_after` is safer.",
    "next_execution_date": f"Use `data_interval_end`, {_END}.",
    "next_ds": f"Use the date of `data_interval_end` (`data_interval_end | ds` in Jinja), {_END}.",
    "next_ds_nodash": f"Use `data_interval_end` (with `| ds_nodash` in Jinja), {_END}.",
    "prev_execution_date": f"Use `prev_data_interval_start_success`, {_BEFORE}.",
    "prev_execution_date_success": "Use `prev_data_interval_start_success`.",
    "prev_ds": f"For a daily DAG use `macros.ds_add(ds, -1)`, {_BEFORE}.",
    "prev_ds_nodash": f"For a daily DAG use `macros.ds_add(ds, -1)` without dashes, {_BEFORE}.",
    "yesterday_ds": "Use `macros.ds_add(ds, -1)`.",
    "yesterday_ds_nodash": "Use `macros.ds_add(ds, -1).replace('-', '')`.",
    "tomorrow_ds": "Use `macros.ds_add(ds, 1)`.",
    "tomorrow_ds_nodash": "Use `macros.ds_add(ds, 1).replace('-', '')`.",
    "latest_date": "Use `ds`.",
    "triggering_dataset_events": "Use `triggering_asset_events`.",
    "conf": "It held Airflow's settings. What a trigger passed is in `dag_run.conf`.",
}
RUN_OBJECTS = {"dag_run", "ti", "task_instance"}
_RUN_DATE = "Use `dag_run.logical_date or dag_run.run_after`."
REMOVED_ATTRIBUTES = {"execution_date": _RUN_DATE, "external_trigger": "Use `dag_run.run_type`."}
_TI = "airflow.sdk.execution_time.task_runner.RuntimeTaskInstance"
# What the context's objects are, and what they were when they came from the database.
CONTEXT_CLASSES = {
    "ti": _TI,
    "task_instance": _TI,
    "dag_run": "airflow.sdk.api.datamodels._generated.DagRun",
    "dag": "airflow.sdk.DAG",
}
DATABASE_CLASSES = {
    "ti": "airflow.models.TaskInstance",
    "task_instance": "airflow.models.TaskInstance",
    "dag_run": "airflow.models.DagRun",
    "dag": "airflow.models.DagModel",
}
READ_THE_DATABASE = {"get_previous_dagrun", "get_task_instances", "get_dagrun", "create_dagrun"}
_NEXT = f"Use `data_interval_start` and `data_interval_end`, {_END.replace('needs', 'need')}."
ATTRIBUTE_ADVICE = {
    "following_schedule": _NEXT,
    "previous_schedule": _NEXT,
    "schedule_interval": "Use `dag.schedule`.",
    "duration": "Subtract `ti.start_date` from the time now.",
    "logical_date": _RUN_DATE,
    "operator": "Use `ti.task.task_type`.",
}
RUN_TIMES = {"logical_date", "execution_date", "data_interval_start", "data_interval_end"}
RUN_TIME_ATTRIBUTES = RUN_TIMES | {"run_after", "start_date", "end_date"}


def removed_key(line: int, key: str, effect: Effect, outcome: str = "") -> Problem:
    message = f"`{key}` is no longer in the context{outcome}."
    instead = REMOVED_KEYS[key]
    if "macros" in instead:
        instead += " In Python, `macros` and `ds` are keys of the context."
    return Problem(line, "context-key", key, effect, message, instead, Topic.LOGICAL_DATE)


def missing_attribute(airflow: Installation, line: int, owner: str, name: str) -> Iterator[Problem]:
    """The verdict on `owner.name`, where the owner is one of the context's objects."""
    effect = Effect.FAILS_WHEN_RUN
    installed = find_class(airflow, CONTEXT_CLASSES[owner])
    if name in REMOVED_ATTRIBUTES and owner in RUN_OBJECTS:
        message, instead = f"`{owner}` no longer has `{name}`.", REMOVED_ATTRIBUTES[name]
        yield Problem(line, "context-key", name, effect, message, instead, Topic.LOGICAL_DATE)
    elif installed and lacks(installed, name):
        in_airflow_2 = f"{DATABASE_CLASSES[owner]}.{name}"
        if needs_database(airflow, in_airflow_2) or name in READ_THE_DATABASE:
            yield no_database(line, f"{owner}.{name}", effect)
        else:
            advice = ATTRIBUTE_ADVICE.get(name, "")
            yield unknown_attribute(line, owner, installed, name, effect, advice)


def removed_keys(code: ScannedCode) -> Iterator[Problem]:
    reads: list[ast.expr] = [*code.all(ast.Subscript), *code.calls("get", "pop")]
    for node in reads:
        owner, key = _lookup(code, node)
        if key not in REMOVED_KEYS or not _is_context(code, owner, key):
            continue
        is_used_at_once = isinstance(code.parent[node], ast.Attribute | ast.BinOp)
        match node:
            case ast.Call(func=ast.Attribute(attr="get")) if not is_used_at_once:
                if not _is_fallback(code, node):
                    outcome = ", so `.get` never finds it"
                    yield removed_key(node.lineno, key, Effect.SILENTLY_WRONG, outcome)
            case _:
                yield removed_key(node.lineno, key, Effect.FAILS_WHEN_RUN)


def removed_parameters(code: ScannedCode) -> Iterator[Problem]:
    """Airflow fills a task function's parameters from the context, by name."""
    for parameter in code.all(ast.arg):
        function = code.scope(parameter)
        # `conf` is too common a name for a parameter of the author's own.
        if parameter.arg not in REMOVED_KEYS.keys() - {"conf"} or isinstance(function, ast.Module):
            continue
        if not is_task(code, function) or is_supplied(code, function, parameter.arg):
            continue
        signature = function.args
        positional = signature.posonlyargs + signature.args
        optional = positional[len(positional) - len(signature.defaults) :] + [
            name
            for name, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
            if default
        ]
        if parameter in (signature.kwarg, signature.vararg):
            continue
        if parameter not in optional:
            yield removed_key(parameter.lineno, parameter.arg, Effect.FAILS_WHEN_RUN)
        else:
            outcome = ", so this parameter always has its default"
            yield removed_key(parameter.lineno, parameter.arg, Effect.SILENTLY_WRONG, outcome)


def missing_attributes(code: ScannedCode) -> Iterator[Problem]:
    for node in code.all(ast.Attribute):
        if not (owner := _context_object(code, node.value)):
            continue
        # A listener or a test may be given the database's own `ti` or `dag_run`, which has more.
        given = code.origin(node.value)
        is_sure = not isinstance(given, ast.arg) or _is_filled_by_airflow(code, given)
        if is_sure or node.attr in REMOVED_ATTRIBUTES:
            line = node.end_lineno or node.lineno
            for problem in missing_attribute(code.airflow, line, owner, node.attr):
                if is_surely_read(code, node):
                    yield problem


def relabelled_time(code: ScannedCode) -> Iterator[Problem]:
    for call in code.calls("replace"):
        zone = code.argument(call, "tzinfo")
        if zone is None or not isinstance(call.func, ast.Attribute):
            continue
        keeps_the_moment = re.search(r"(?i)\butc\b(?![+-])|^None$", ast.unparse(code.origin(zone)))
        if not keeps_the_moment and _is_run_time(code, call.func.value):
            yield Problem(
                call.func.end_lineno or call.lineno,
                "relabelled-time",
                "tzinfo",
                Effect.SILENTLY_WRONG,
                "`.replace(tzinfo=...)` changes the time zone without converting the time, so "
                "00:00 UTC becomes 00:00 in that zone: a different moment.",
                "Convert it with `.astimezone(zone)`.",
                Topic.CALLBACKS,
            )


def _lookup(code: ScannedCode, node: ast.AST) -> tuple[ast.AST, str]:
    """The owner and the key of `owner[key]` or `owner.get(key)`."""
    match node:
        case ast.Subscript(value=owner, slice=key, ctx=ast.Load()):
            return owner, code.string(key) or ""
        case ast.Call(func=ast.Attribute(value=owner, attr="get" | "pop"), args=[key, *_]):
            return owner, code.string(key) or ""
    return node, ""


def _is_fallback(code: ScannedCode, node: ast.AST) -> bool:
    """As in `context.get("logical_date") or context.get("execution_date")`, which suits both."""
    around = code.parent[node]
    return isinstance(around, ast.BoolOp | ast.Call) and any(
        _lookup(code, other)[1] == "logical_date"
        for other in (around.values if isinstance(around, ast.BoolOp) else [around])
    )


def _is_context(code: ScannedCode, node: ast.AST, key: str) -> bool:
    origin = code.origin(node)
    if isinstance(origin, ast.Call):
        return code.callee(origin) == "get_current_context"
    function = code.scope(origin)
    if not isinstance(origin, ast.arg) or isinstance(function, ast.Module):
        return False
    if origin is function.args.kwarg:
        if key == "conf" and not is_task(code, function):
            return False
        return getattr(function, "name", "") != "__init__" and not is_supplied(code, function, key)
    annotation = ast.unparse(origin.annotation) if origin.annotation else ""
    return (
        origin.arg in {"context", "ctx", "kwargs"}
        or bool(re.search(r"\b(Dag)?Context\b", annotation))
        or (is_callback(code, function) and not is_supplied(code, function, origin.arg))
    )


def _context_object(code: ScannedCode, node: ast.AST) -> str:
    """`ti`, `task_instance`, `dag_run` or `dag`, if the expression is one of those."""
    origin = code.origin(node)
    if isinstance(origin, ast.arg):
        return origin.arg if origin.arg in CONTEXT_CLASSES else ""
    owner, key = _lookup(code, origin)
    return key if key in CONTEXT_CLASSES and _is_context(code, owner, key) else ""


def _is_filled_by_airflow(code: ScannedCode, parameter: ast.arg) -> bool:
    function = code.scope(parameter)
    if isinstance(function, ast.Module):
        return False
    return is_task(code, function) and not is_supplied(code, function, parameter.arg)


def _is_run_time(code: ScannedCode, node: ast.AST) -> bool:
    pending, seen = [node], set()
    while pending:
        origin = code.origin(pending.pop())
        if origin in seen:
            continue
        seen.add(origin)
        owner, key = _lookup(code, origin)
        if key in RUN_TIMES and _is_context(code, owner, key):
            return True
        match origin:
            case ast.arg(arg=name) if name in RUN_TIMES:
                return True
            case ast.Attribute(value=value, attr=name) if name in RUN_TIME_ATTRIBUTES:
                if _context_object(code, value) in RUN_OBJECTS:
                    return True
            case ast.BoolOp(values=values):
                pending += values
            case ast.IfExp(body=body, orelse=orelse):
                pending += [body, orelse]
    return False
