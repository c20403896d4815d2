"""The `xcom_pull` calls in Python and in templates.

Airflow logs nothing, at any level, when such a pull finds no value, so only the code can tell.
"""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lab.diagnosis.source.code import Code
from lab.diagnosis.source.templates import COMPUTED, parse_template

if TYPE_CHECKING:
    from jinja2 import nodes

POSITIONAL = ("task_ids", "dag_id", "key", "include_prior_dates")
CONDITIONAL = (ast.If, ast.IfExp, ast.BoolOp, ast.Try, ast.While, ast.Match, ast.Compare)


@dataclass(frozen=True)
class Pull:
    """One task's value that a call asks for. A name that is not written out is `COMPUTED`."""

    line: int
    task_id: str | None  # None where the call gives no task_ids
    dag_id: str | None  # None where it gives none, or `something.dag_id`
    key: str
    other_run: bool  # it gives run_id or include_prior_dates
    optional: bool  # the code may skip it, or is ready for None
    template: str = ""  # the .sh or .sql file that `line` is in, as the DAG names it

    @property
    def is_literal(self) -> bool:
        return not any(COMPUTED in (name or "") for name in (self.task_id, self.dag_id, self.key))


def in_python(code: Code, call: ast.Call) -> Iterator[Pull]:
    if code.has_hidden_arguments(call):
        return
    # An operator's own xcom_pull takes the context first.
    on_operator = code.full_name(call.func) == "self.xcom_pull"
    given = dict(zip(POSITIONAL, call.args[on_operator:], strict=False))
    given |= {name: value for name, (_, value) in code.entries(call).items()}
    values = {
        name: [code.string(item) or COMPUTED for item in getattr(value, "elts", [value])]
        for name, value in given.items()
        if not code.is_none(value)
    }
    if "dag_id" in values:
        written = ast.unparse(code.origin(given["dag_id"]))
        if written.endswith(".dag_id") and "parent" not in written:
            del values["dag_id"]
    yield from _pulls(call.func.end_lineno or call.lineno, values, _is_optional(code, call))


def in_template(text: str) -> Iterator[Pull]:
    if "xcom_pull" in text:
        for tree in parse_template(text):
            yield from _below(tree, optional=False)


def _below(node: "nodes.Node", optional: bool) -> Iterator[Pull]:
    from jinja2 import nodes

    optional |= isinstance(node, nodes.If | nodes.CondExpr | nodes.Or | nodes.And | nodes.Assign)
    optional |= isinstance(node, nodes.Filter) and node.name in ("default", "d")
    is_pull = isinstance(node, nodes.Call) and getattr(node.node, "attr", "") == "xcom_pull"
    if isinstance(node, nodes.Call) and is_pull and not (node.dyn_args or node.dyn_kwargs):
        given = dict(zip(POSITIONAL, node.args, strict=False))
        given |= {keyword.key: keyword.value for keyword in node.kwargs}
        values = {
            name: [
                str(getattr(item, "value", COMPUTED)) for item in getattr(value, "items", [value])
            ]
            for name, value in given.items()
            if getattr(value, "value", "") is not None
            and (name, getattr(value, "attr", "")) != ("dag_id", "dag_id")
        }
        yield from _pulls(node.lineno, values, optional)
    for child in node.iter_child_nodes():
        yield from _below(child, optional)


def _pulls(line: int, values: Mapping[str, list[str]], optional: bool) -> Iterator[Pull]:
    task_ids: list[str | None] = [*values.get("task_ids", [None])]
    for task_id in task_ids:
        yield Pull(
            line,
            task_id,
            dag_id=next(iter(values.get("dag_id", [])), None),
            key=next(iter(values.get("key", [])), "return_value"),
            other_run=bool(values.keys() & {"run_id", "include_prior_dates"}),
            optional=optional or "default" in values,
        )


def _is_optional(code: Code, call: ast.Call) -> bool:
    for up in code.ancestors(call):
        if up is code.scope(call):
            break
        names = [target.id for target in getattr(up, "targets", []) if isinstance(target, ast.Name)]
        uses = (use for name in names for use in code.uses[name])
        if isinstance(up, CONDITIONAL) or any(
            _is_tested(code, use) for use in uses if code.scope(use) is code.scope(call)
        ):
            return True
    return False


def _is_tested(code: Code, node: ast.AST) -> bool:
    for up in code.ancestors(node):
        if isinstance(up, ast.BoolOp) or getattr(up, "test", None) is node:
            return True
        node = up
    return False
