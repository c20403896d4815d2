"""The Jinja in a file's strings, read with Jinja's own parser."""

import ast
import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeVar

from lab.diagnosis.source.code import Code

if TYPE_CHECKING:
    from jinja2 import Environment, nodes

Value = TypeVar("Value", bound=ast.AST)

COMPUTED = "__computed__"  # stands for what Python works out, in a string or an argument
TEMPLATE_FILE = re.compile(r"\w[\w./-]*\.(sh|bash|sql)")
# Airflow renders no text that is given to these.
NOT_RENDERED_CALLS = {"print", "debug", "info", "warning", "error", "Template", "from_string"}
NOT_RENDERED_NAMES = re.compile(r"_*doc(s|_\w+)?_*|description", re.IGNORECASE)


def has_jinja(text: str) -> bool:
    return "{{" in text or "{%" in text


def parse_template(text: str) -> list["nodes.Template"]:
    """The whole template or, if it is only a fragment of one, each expression by itself."""
    if not has_jinja(text):
        return []
    if not isinstance(whole := _parse(text), str):
        return [whole]
    parts = re.finditer(r"{{[^{}]*}}", text)
    trees = (_parse("\n" * text.count("\n", 0, part.start()) + part[0]) for part in parts)
    return [tree for tree in trees if not isinstance(tree, str)]


def syntax_error(text: str) -> str:
    """Jinja's own words, or an empty string if it can read the text."""
    parsed = _parse(text)
    return parsed if isinstance(parsed, str) else ""


def undefined_names(text: str) -> set[str]:
    """The variables that a template cannot do without, and does not set itself."""
    from jinja2 import defaults, nodes

    may_do_without = re.search(r"\b(if|or|default|d|(un)?defined|macro|import|include)\b", text)
    if may_do_without or isinstance(tree := _parse(text), str):
        return set()
    names = list(tree.find_all(nodes.Name))
    own = {
        "loop",
        *defaults.DEFAULT_NAMESPACE,
        *(node.name for node in names if node.ctx != "load"),
    }
    return {node.name for node in names} - own


@functools.lru_cache(maxsize=256)
def _parse(text: str) -> "nodes.Template | str":
    import jinja2  # not at the top: `import lab` must stay quick

    try:
        return _environment().parse(text)
    except jinja2.TemplateSyntaxError as error:
        return error.message or "its syntax is wrong"
    except RecursionError:
        return "it is nested too deeply"


@functools.cache
def _environment() -> "Environment":
    from jinja2 import Environment

    return Environment(extensions=["jinja2.ext.do"])  # as Airflow sets it up


def templates(code: Code) -> Iterator[tuple[ast.expr, str]]:
    """Each string with Jinja in it that Airflow may render, and the text that Airflow gets."""
    for node in strings_with_braces(code):
        if has_jinja(text := text_of(code, node)) and not is_never_rendered(code, node):
            yield node, text


def strings_with_braces(code: Code) -> list[ast.expr]:
    """Each literal, f-string and sum of strings, once."""
    wholes: dict[ast.expr, None] = {}
    for literal in code.all(ast.Constant):
        if isinstance(literal.value, str) and "{" in literal.value:
            node: ast.expr = literal
            while isinstance(up := code.parent[node], ast.expr) and _parts(up):
                node = up
            wholes[node] = None
    return list(wholes)


def pieces(node: ast.expr) -> Iterator[ast.expr]:
    """The literals and computed values that an f-string or a sum of strings is made of."""
    pending = [node]
    while pending:
        if parts := _parts(piece := pending.pop()):
            pending += reversed(parts)
        else:
            yield piece


def text_of(code: Code, node: ast.expr) -> str:
    values = (piece.value if isinstance(piece, ast.Constant) else None for piece in pieces(node))
    text = "".join(value if isinstance(value, str) else COMPUTED for value in values)
    return re.sub(r"{{|}}|{[^{}]*}", _unformat, text) if is_formatted(code, node) else text


def is_formatted(code: Code, node: ast.expr) -> bool:
    """Whether `.format` is called on a string: at once, or wherever its variable is used."""
    return all(getattr(code.parent[use], "attr", "") == "format" for use in uses_of(code, node))


def is_never_rendered(code: Code, node: ast.expr) -> bool:
    match code.parent[node]:
        case ast.Assign(targets=[ast.Name(id=name)]) if code.dags:
            # Only in a DAG's own file: a helper module's constants are used elsewhere.
            return all(_is_only_shown(code, use) for use in code.uses[name])
    return _is_only_shown(code, node)


def uses_of(code: Code, node: Value) -> list[Value | ast.Name]:
    """Where a value is used: at once, or wherever the variable that is given it is read."""
    match code.parent[node]:
        case ast.Assign(targets=[ast.Name(id=name)]):
            return [*(use for use in code.uses[name] if code.origin(use) is node)] or [node]
    return [node]


def _parts(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.JoinedStr(values=values):
            return values
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return [left, right]
    return []


def _unformat(braces: re.Match[str]) -> str:
    return braces[0][0] if braces[0] in ("{{", "}}") else COMPUTED


def _is_only_shown(code: Code, node: ast.expr) -> bool:
    match code.parent[node]:
        case ast.Expr() | ast.Compare():
            return True
        case ast.Call() as call:
            return code.callee(call) in NOT_RENDERED_CALLS
        case (
            ast.keyword(arg=str(name))
            | ast.Assign(targets=[ast.Name(id=name) | ast.Attribute(attr=name)])
        ):
            return bool(NOT_RENDERED_NAMES.fullmatch(name))
    return False
