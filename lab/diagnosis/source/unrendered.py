"""Jinja that Airflow never renders, so that the task gets the braces in place of a value."""

import ast
import re
from collections.abc import Collection, Iterator

from lab.diagnosis.source.code import Code
from lab.diagnosis.source.functions import is_task
from lab.diagnosis.source.place import Place
from lab.diagnosis.source.templates import (
    COMPUTED,
    NOT_RENDERED_NAMES,
    is_formatted,
    is_never_rendered,
    parse_template,
    strings_with_braces,
    text_of,
)

# How an expression that is meant for Airflow begins. Other tools use braces too.
CONTEXT_NAME = re.compile(
    r"(ds|ts)(_nodash\w*)?|(logical|execution)_date|data_interval_(start|end)|run_id|ti|task|dag"
    r"|(prev|next|yesterday|tomorrow)_(ds|execution|data|start|end)\w*|task_instance\w*|dag_run"
    r"|params|var|conn|macros|triggering_asset_events"
)
ONE_PAIR = re.compile(r"(?<![{$])\{([^{}%#][^{}]*)\}(?!\})")  # ${name} is the shell's
TWO_PAIRS = re.compile(r"\{\{([^{}]+)\}\}")
# Airflow renders the first by itself, and hands the second on to other arguments.
RENDERED_ELSEWHERE = {"map_index_template", "default_args"}
RENDERS_BY_HAND = re.compile(r"render|templat|jinja|replace|notif|^sub$", re.IGNORECASE)


def eaten_braces(code: Code) -> Iterator[Place]:
    """An f-string and `.format` both turn `{{ ds }}` into `{ ds }`."""
    for node in strings_with_braces(code):
        is_f_string = any(isinstance(part, ast.JoinedStr) for part in ast.walk(node))
        # With both, the f-string's braces were doubled for `.format` to fill.
        if is_f_string == is_formatted(code, node) or is_never_rendered(code, node):
            continue
        for matched in ONE_PAIR.finditer(text_of(code, node)):
            is_for_jinja = matched[1].startswith(" ") or code.runs_at_import(node)
            if is_for_jinja and reads_context(matched[1]):
                yield _place(code, node, _argument_around(code, node), matched[0])
                break


def in_arguments(code: Code, call: ast.Call, template_fields: Collection[str]) -> Iterator[Place]:
    """Jinja that an operator is given outside its template fields."""
    for name, (_, value) in code.entries(call).items():
        is_rendered = {name, f"_{name}"} & {*template_fields, *RENDERED_ELSEWHERE}
        if is_rendered or NOT_RENDERED_NAMES.fullmatch(name):
            continue
        pending: list[ast.AST] = [value]
        for part in pending:
            match node := code.only_origin(part):
                case ast.Dict(values=inside) | ast.List(elts=inside) | ast.Tuple(elts=inside):
                    pending += [child for child in inside if child not in pending]
                case ast.Constant() | ast.JoinedStr() | ast.BinOp():
                    yield from _expression_in(code, node, name)


def in_functions(code: Code) -> Iterator[Place]:
    """Jinja in the body of a Python task. What `@task.bash` returns is rendered."""
    for node in strings_with_braces(code):
        function = code.scope(node)
        if isinstance(function, ast.Module) or not is_task(code, function):
            continue
        words = (getattr(child, "id", getattr(child, "attr", "")) for child in ast.walk(function))
        is_plain = code.decorators(function) <= {"airflow", "sdk", "decorators", "task", "branch"}
        is_data = not isinstance(code.parent[node], ast.Expr | ast.Compare)
        if is_plain and is_data and not any(map(RENDERS_BY_HAND.search, words)):
            yield from _expression_in(code, node, "")


def _expression_in(code: Code, node: ast.expr, name: str) -> Iterator[Place]:
    for matched in TWO_PAIRS.finditer(text_of(code, node)):
        if reads_context(matched[1]):
            yield _place(code, node, name, matched[0])
            break


def reads_context(expression: str) -> bool:
    first = re.match(r"[-\s]*(\w*)", expression)
    is_known = first and CONTEXT_NAME.fullmatch(first[1])
    return bool(is_known and parse_template("{{" + expression + "}}"))


def _argument_around(code: Code, node: ast.AST) -> str:
    return next((up.arg or "" for up in code.ancestors(node) if isinstance(up, ast.keyword)), "")


def _place(code: Code, node: ast.expr, name: str, text: str) -> Place:
    lines = code.text.split("\n")[node.lineno - 1 : node.end_lineno]
    start = text.partition(COMPUTED)[0]
    below = next((number for number, line in enumerate(lines) if start in line), 0)
    return Place(node.lineno + below, name, text.replace(COMPUTED, "..."), node)
