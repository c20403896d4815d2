"""The tasks and DAGs that a file defines, and the code that belongs to each task."""

import ast
import re
from collections.abc import Iterator

from lab.diagnosis.source.code import Code
from lab.diagnosis.source.tree import Definition

# What these arguments hold is no part of the work that the task does.
NOT_ITS_WORK = re.compile(r"dag|default_args|(start|end)_date|task_group|doc\w*|on_\w+_callback")
OPERATOR = re.compile(r"\w*(Operator|Sensor)\w*")


def dag_id_of(code: Code, dag: ast.AST) -> str | None:
    """None if it is worked out at import."""
    if isinstance(dag, ast.Call) and (given := first_argument(code, dag, "dag_id")):
        return code.string(given)
    decorated = code.parent[dag]
    return decorated.name if isinstance(decorated, Definition) else None


def first_argument(code: Code, call: ast.Call, name: str) -> ast.expr | None:
    return call.args[0] if call.args else code.argument(call, name)


def tasks(code: Code) -> Iterator[tuple[str | None, ast.Call | Definition]]:
    """Each decorated function and operator call, with its id if that is written out."""
    for function in code.functions:
        if "task" in code.decorators(function):
            ids = (code.argument(decorator, "task_id") for decorator in function.decorator_list)
            given = next(filter(None, ids), None)
            yield code.string(given) if given else function.name, function
    for call in code.all(ast.Call):
        given = code.argument(call, "task_id")
        if given and not isinstance(code.parent[call], Definition):  # a decorator, seen above
            yield code.string(given), call


def makes_task(code: Code, node: ast.AST) -> bool:
    """Whether this is a call of an operator, or of a `@task` function."""
    if not isinstance(node, ast.Call):
        return False
    is_operator = "task_id" in code.entries(node) and OPERATOR.fullmatch(code.callee(node))
    return bool(is_operator) or "task" in code.decorators(code.origin(node.func))


def dag_of(code: Code, node: ast.AST) -> ast.AST | None:
    """The `DAG(...)` or `@dag` that a task is given, or stands inside."""
    makers: list[ast.AST | None] = [code.argument(node, "dag")]
    for up in code.ancestors(node):
        makers += [item.context_expr for item in getattr(up, "items", [])]
        makers += getattr(up, "decorator_list", [])
    for maker in filter(None, makers):
        is_bare_decorator = re.fullmatch(r"airflow\..*\bdag", code.full_name(maker))
        if (dag := code.origin(maker)) in code.dags or is_bare_decorator:
            return dag
    return None


def reach(code: Code, root: ast.AST) -> list[ast.AST]:
    """The nodes of some code, and of the file's values and plain functions that it names."""
    seen = {root: None}
    pending = [root]
    for node in pending:
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.keyword) and NOT_ITS_WORK.fullmatch(node.arg or ""):
            continue
        if isinstance(node, ast.Name) and not _is_task_or_dag(code, origin := code.origin(node)):
            children = [origin]
        for child in children:
            if child not in seen:
                seen[child] = None
                pending.append(child)
    return pending


def _is_task_or_dag(code: Code, node: ast.AST) -> bool:
    is_operator = isinstance(node, ast.Call) and "task_id" in code.entries(node)
    return is_operator or node in code.dags or "task" in code.decorators(node)
