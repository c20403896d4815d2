"""Tasks that are made outside any DAG. `>>` adds one to a DAG, but without its `default_args`."""

import ast
from collections.abc import Iterator

from lab.diagnosis.source.code import Code
from lab.diagnosis.source.place import Place
from lab.diagnosis.source.tasks import makes_task
from lab.diagnosis.source.templates import uses_of
from lab.diagnosis.source.tree import Definition

# A task gets the dates from its DAG all the same, and the others change nothing in a run.
HARMLESS_TO_MISS = {"start_date", "end_date", "owner", "provide_context", "catchup"}


def tasks_outside(code: Code) -> Iterator[Place]:
    """A place's text is the task's id."""
    for call in code.all(ast.Call) if code.dags else ():
        is_top_level = code.scope(call) is code.tree and code.runs_at_import(call)
        if not is_top_level or not makes_task(code, call):
            continue
        given = _given(code, call)
        is_inside = any(isinstance(up, ast.With | Definition) for up in code.ancestors(call))
        if is_inside or {"dag", "task_group"} & given.keys() or code.has_hidden_arguments(call):
            continue
        # An operator may be made only to be executed by a callback.
        if any(getattr(code.parent[use], "attr", "") == "execute" for use in uses_of(code, call)):
            continue
        default = getattr(code.origin(call.func), "name", None)  # of a `@task` function
        if name := code.string(given["task_id"]) if "task_id" in given else default:
            yield Place(call.lineno, "", name, call)


def missed_defaults(code: Code, dag: ast.Call, task: ast.AST) -> list[str]:
    """The DAG's default arguments that would have made a difference to a task outside it."""
    return [
        name
        for name, (_, value) in code.entries(code.argument(dag, "default_args")).items()
        if name not in HARMLESS_TO_MISS | _given(code, task).keys()
        and ast.unparse(value) not in ("False", "None", "0", "[]")
    ]


def _given(code: Code, call: ast.AST) -> dict[str, ast.expr]:
    """Its arguments, with those of its `@task(...)`."""
    function = code.origin(getattr(call, "func", call))
    holders = [*getattr(function, "decorator_list", []), call]
    return {name: value for holder in holders for name, (_, value) in code.entries(holder).items()}
