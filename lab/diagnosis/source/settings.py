"""Arguments that Airflow does not store with a DAG, so that only the code can tell them."""

import ast
import operator
import re
from datetime import timedelta

from lab.diagnosis.source.code import Code
from lab.diagnosis.source.dag import DagSource
from lab.diagnosis.source.tasks import reach
from lab.diagnosis.source.tree import Definition

ARITHMETIC = {ast.Add: operator.add, ast.Mult: operator.mul}
UNITS = ("days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks")
PATH_TESTS = ("exists", "is_file", "isfile", "is_dir", "isdir")
WRITERS = ("touch", "write_text", "write_bytes", "mkdir", "makedirs", "to_csv", "to_json")
SHELL_TEST = re.compile(r"(test|\[\[?) -[defs] +['\"]?/?|['\"]? \]\]?$")
SHELL_WRITE = re.compile(r"\b(touch|mkdir) |(?<![2&])>")


class Unknown:
    """A value that is worked out at import."""


def of_task(source: DagSource, task_id: str, name: str) -> list[object]:
    """What a task may be given for an argument: numbers, text, lists, or durations in seconds."""
    code, own = source.code, source.nodes_of(task_id)
    given = [(holder, value) for key, holder, value in code.named_values if key == name]
    given = [(h, value) for h, value in given if isinstance(h, ast.Dict) or code.runs_at_import(h)]
    values = [value for holder, value in given if holder in own]
    values = values or [value for holder, value in given if not (own and _is_task(code, holder))]
    return [_value(code, value) for value in values]


def misplaced(source: DagSource, name: str) -> object:
    """The value of an argument that stands in `default_args`, and is not given to the DAG too."""
    code = source.code
    for dag in source.dags:
        value = code.argument(code.argument(dag, "default_args"), name)
        if value and not code.argument(dag, name):
            return _value(code, value)
    return None


def uses_literal(source: DagSource, task_id: str) -> bool:
    """Whether `literal()` keeps an argument from being rendered; if in doubt, anywhere."""
    own = source.nodes_of(task_id)
    return any(call in own or not own for call in source.code.calls("literal"))


def writes_for(source: DagSource, task_id: str, sensor_id: str) -> bool:
    """Whether a task makes the very file, Variable or XCom that a sensor looks for."""
    code = source.code
    looks = _reached(source, sensor_id)
    pulled = (
        code.argument(call, "task_ids") for call in code.method_calls("xcom_pull") if call in looks
    )
    if task_id in map(code.string, pulled):
        return True
    written = [
        _words(code, node)
        for node in _reached(source, task_id)
        if isinstance(node, ast.Call | ast.keyword) and _writes(code, node)
    ]
    sought = filter(None, (_sought(code, node) for node in looks))
    return any(
        all(any(word in other for other in words) for word in needed)
        for needed in sought
        for words in written
    )


def _reached(source: DagSource, task_id: str) -> set[ast.AST]:
    own = source.nodes_of(task_id)
    roots = [node for node in own if source.code.parent.get(node, node) not in own]
    return {node for root in roots for node in reach(source.code, root)} | own


def _sought(code: Code, node: ast.AST) -> set[str]:
    """The words of the path or the key that this part of a sensor tests, if it tests one."""
    match node:
        case ast.keyword(arg="filepath", value=value):
            return _words(code, value)
        case ast.keyword(arg="bash_command", value=value):
            words = _words(code, value)
            is_test = any(SHELL_TEST.match(word) for word in words)
            return {SHELL_TEST.sub("", word) for word in words if is_test} - {""}
        case ast.Call(func=ast.Attribute(value=owner, attr=attr) as func, args=args):
            if attr in PATH_TESTS or code.full_name(func).endswith("Variable.get"):
                return _words(code, args[0] if args else owner)
    return set()


def _writes(code: Code, node: ast.Call | ast.keyword) -> bool:
    if isinstance(node, ast.keyword):
        return node.arg == "bash_command" and any(map(SHELL_WRITE.search, _words(code, node)))
    if code.callee(node) == "open":
        modes = map(code.string, [*node.args, code.argument(node, "mode")])
        return any(re.fullmatch(r"[wax][bt+]*", mode or "") for mode in modes)
    return code.callee(node) in WRITERS or code.full_name(node.func).endswith("Variable.set")


def _words(code: Code, node: ast.AST) -> set[str]:
    """The strings that an expression is built from, and the file's own functions that it calls."""
    words, seen, pending = set(), set(), [node]
    while pending:
        for part in ast.walk(pending.pop()):
            origin = code.only_origin(part)
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                words.add(part.value.strip("/"))
            elif isinstance(origin, Definition):
                words.add(f"{origin.name}()")
            elif origin is not part and origin not in seen:
                seen.add(origin)
                pending.append(origin)
    return words - {""}


def _is_task(code: Code, holder: ast.AST) -> bool:
    return bool(code.argument(holder, "task_id")) or isinstance(code.parent[holder], Definition)


def _value(code: Code, node: ast.AST) -> object:
    match code.only_origin(node):
        case ast.Constant(value=value):
            return value
        case ast.Attribute(attr=attr) as member if "State." in code.full_name(member):
            return attr.lower()
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            values = [_value(code, item) for item in items]
            return Unknown() if any(isinstance(entry, Unknown) for entry in values) else values
        case ast.BinOp(left=left, op=op, right=right) if type(op) in ARITHMETIC:
            a, b = _value(code, left), _value(code, right)
            if isinstance(a, int | float) and isinstance(b, int | float):
                return ARITHMETIC[type(op)](a, b)
        case ast.Call(args=[], keywords=parts) as call if code.callee(call) in (
            "timedelta",
            "duration",
        ):
            given = {part.arg or "": _value(code, part.value) for part in parts}
            numbers = {k: v for k, v in given.items() if k in UNITS and isinstance(v, int | float)}
            if numbers == given:
                return timedelta(**numbers).total_seconds()
    return Unknown()
