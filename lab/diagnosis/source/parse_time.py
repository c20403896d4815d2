"""Values that are worked out while the file is parsed, where the author meant the run."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from lab.diagnosis.source import clock
from lab.diagnosis.source.code import Code
from lab.diagnosis.source.functions import is_task
from lab.diagnosis.source.place import Place
from lab.diagnosis.source.tasks import NOT_ITS_WORK, dag_of, makes_task
from lab.diagnosis.source.templates import strings_with_braces, uses_of
from lab.diagnosis.source.unrendered import TWO_PAIRS, reads_context

# What makes sense for a value, and none for the template that stands for it.
TEXT_METHODS = re.compile(r"r?(split|partition)|upper|lower|title|zfill|(starts|ends)with")
CONVERSIONS = re.compile(
    r"len|int|float|bool|list|json\.loads|os\.path\.(basename|dirname|splitext|exists)"
    r"|.*\.(strptime|fromisoformat)|pendulum\.parse"
)
NEW_EACH_TIME = re.compile(r"uuid\.uuid[14]|time\.time|tempfile\.mkdtemp|random\.(rand\w+|choice)")


def templates_used_early(code: Code) -> Iterator[Place]:
    """Where Python cuts, converts or tests a string that is one Jinja expression."""
    for node in strings_with_braces(code):
        text = code.string(node) or ""
        if not (matched := TWO_PAIRS.fullmatch(text.strip())) or not reads_context(matched[1]):
            continue
        for use in uses_of(code, node):
            if code.runs_at_import(use) and _needs_the_value(code, use, text):
                yield Place(use.lineno, "", matched[0], use)


def _needs_the_value(code: Code, use: ast.expr, text: str) -> bool:
    match up := code.parent[use]:
        case ast.Attribute(attr="replace"):  # it may well fill in a part of the template
            old = getattr(code.parent[up], "args", [None])[:1]
            return any((code.string(argument) or "") not in text for argument in old)
        case ast.Attribute(attr=method):
            return bool(TEXT_METHODS.fullmatch(method))
        case ast.Call(func=function, args=[first, *_]):
            return first is use and bool(CONVERSIONS.fullmatch(code.full_name(function)))
        case ast.Compare(left=left, comparators=[ast.Constant(value=other)]):
            return left is use and other is not None
        case ast.Subscript(value=part) | ast.If(test=part) | ast.IfExp(test=part):
            return part is use
        case ast.For(iter=items) | ast.comprehension(iter=items):
            return items is use
    return False


def unsteady_values(code: Code) -> Iterator[Place]:
    """A moment or a random value that several tasks use. Each parses the file for itself.

    A place's name is the param that has it as its default, if one does.
    """
    for call in code.all(ast.Call):
        is_new = NEW_EACH_TIME.fullmatch(code.full_name(call.func)) or clock.is_moment(code, call)
        if is_new and code.runs_at_import(call):
            param, users = _users(code, call)
            by_dag = Counter(dag_of(code, task) for task in users)
            if any(number > 1 for number in by_dag.values()):
                yield Place(call.lineno, param, ast.unparse(call), call)


def _users(code: Code, value: ast.expr) -> tuple[str, set[ast.AST]]:
    """The tasks that a value reaches, through variables and through a param."""
    params = {
        default: name
        for dag in code.dags
        for name, (_, default) in code.entries(code.argument(dag, "params")).items()
    }
    settings = {given for name, _, given in code.named_values if NOT_ITS_WORK.fullmatch(name)}
    param, users = "", set[ast.AST]()
    pending: list[ast.AST] = [value]
    for node in pending:
        if not isinstance(scope := code.scope(node), ast.Module) and is_task(code, scope):
            users.add(scope)
            continue
        further: list[ast.AST] = []
        for up in (node, *code.ancestors(node)):
            if up in params:
                param = params[up]
                further += _reads_of_param(code, param)
            elif isinstance(up, ast.Assign):
                further += [use for use in uses_of(code, up.value) if use is not up.value]
            elif makes_task(code, up):
                users.add(up)
            elif up not in settings:
                continue
            break
        pending += [reader for reader in further if reader not in pending]
    return param, users


def _reads_of_param(code: Code, name: str) -> list[ast.AST]:
    read = re.compile(rf"""\bparams\W*(\.get\(|[.\[])['"]?{re.escape(name)}\b""")
    return [
        node
        for node in code.all(ast.Constant)
        if read.search(ast.unparse(code.parent[node]) if node.value == name else str(node.value))
    ]
