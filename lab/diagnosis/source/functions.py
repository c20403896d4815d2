"""Which of a file's functions Airflow calls, and what the file itself passes to them."""

import ast
import re
from collections.abc import Iterator

from lab.diagnosis.source.code import Code
from lab.diagnosis.source.tree import Function

CALLBACK = re.compile(r"on_\w+_callback|(pre|post)_execute")
CALLED_BY_AIRFLOW = {"execute", "poke", "notify"}  # methods of operators, sensors and notifiers


def is_callback(code: Code, function: Function) -> bool:
    return any(CALLBACK.fullmatch(role) for role, _ in _handovers(code, function))


def is_task(code: Code, function: Function) -> bool:
    if "task" in code.decorators(function):
        return True
    return any(role == "python_callable" for role, _ in _handovers(code, function))


def is_supplied(code: Code, function: Function, key: str) -> bool:
    """Whether the file itself passes the function a value of this name."""
    positional = [parameter.arg for parameter in function.args.posonlyargs + function.args.args]
    given = _supplied(code, function)
    return any(key in positional[: len(args)] or key in code.entries(by) for args, by in given)


def positional_values(code: Code, function: Function) -> int:
    """How many values Airflow is told to pass by position, when it runs the function as a task."""
    is_decorated = "task" in code.decorators(function)
    counts = (
        len(args)
        for args, by in _supplied(code, function)
        if not isinstance(by, ast.Call) or (is_decorated and code.callee(by) != "function")
    )
    return max(counts, default=0)


def _supplied(code: Code, function: Function) -> list[tuple[list[ast.expr], ast.AST | None]]:
    """For each call and `python_callable=`: the positional values, and what holds the named."""
    given: list[tuple[list[ast.expr], ast.AST | None]] = []
    for mention in _mentions(code, function):
        node, up = mention, code.parent[mention]
        if isinstance(up, ast.Call) and code.callee(up) == "partial" and up.args[:1] == [node]:
            given.append((up.args[1:], up))
        # Called directly, or as in `f.override(...)(...)` and `f.expand(...)`.
        while isinstance(up, ast.Attribute) or (isinstance(up, ast.Call) and up.func is node):
            if isinstance(up, ast.Call):
                given.append((up.args, up))
            node, up = up, code.parent[up]
    for role, holder in _handovers(code, function):
        if role == "python_callable":
            listed = code.origin(code.argument(holder, "op_args") or holder)
            given.append((getattr(listed, "elts", []), code.argument(holder, "op_kwargs")))
    return given


def _mentions(code: Code, function: Function) -> list[ast.expr]:
    if isinstance(function, ast.Lambda):
        return [function]
    return [use for use in code.uses[function.name] if function in code.bindings(use)]


def _handovers(code: Code, function: Function) -> Iterator[tuple[str, ast.AST]]:
    """Where a function is passed by name: that name, and the call or dict that has it."""
    pending, seen = _mentions(code, function), set()
    while pending:
        node = pending.pop()
        if node in seen:
            continue
        seen.add(node)
        match up := code.parent[node]:
            case ast.keyword(arg=str(role)):
                yield role, code.parent[up]
            case ast.Dict() if node in up.values:
                yield code.string(up.keys[up.values.index(node)]) or "", up
            case ast.List() | ast.Tuple():
                pending.append(up)
            case ast.Call() if code.callee(up) == "partial":
                pending.append(up)
            case ast.Assign(targets=[ast.Name(id=alias)]):
                pending += code.uses[alias]


def runs_in_airflow(code: Code, node: ast.AST) -> bool:
    """Whether a task, a callback or the import of a DAG file comes to this node.

    A plugin, a script or a test runs elsewhere, and may do what those may not.
    """
    if code.dags and code.runs_at_import(node):
        return True
    functions = [code.scope(node)]
    for function in functions:
        if isinstance(function, ast.Module):
            continue
        takes_context = any(parameter.arg == "context" for parameter in function.args.args)
        is_method = isinstance(code.parent[function], ast.ClassDef)
        if is_method and getattr(function, "name", "") in CALLED_BY_AIRFLOW and takes_context:
            return True
        if is_task(code, function) or is_callback(code, function) or _reads_context(code, function):
            return True
        callers = [code.scope(use) for use in _mentions(code, function)]
        functions += [caller for caller in callers if caller not in functions]
    return False


def _reads_context(code: Code, function: Function) -> bool:
    """As a callback does that a helper module defines for DAGs elsewhere."""
    return any(
        isinstance(node.value, ast.Name)
        and node.value.id in ("context", "kwargs")
        and code.scope(node) is function
        and code.string(node.slice) in ("ti", "task_instance", "dag_run")
        for node in code.all(ast.Subscript)
    )
