"""A function that is called where Airflow should be given the function itself."""

import ast
from collections.abc import Iterator

from lab.diagnosis.source.code import Code
from lab.diagnosis.source.functions import CALLBACK
from lab.diagnosis.source.place import Place

# Calls that do something at once, and give back nothing that could be called later.
ACTIONS = {"print", "execute", "send", "send_text", "send_dict", "send_email", "notify", "post"}
PLAIN_VALUES = (ast.Constant, ast.JoinedStr, ast.Dict, ast.Compare)


def called_callbacks(code: Code) -> Iterator[Place]:
    """Only where the result is certain not to be callable: a factory or a notifier is right."""
    seen = set()
    for name, _, value in code.named_values:
        if CALLBACK.fullmatch(name) or name == "python_callable":
            for given in getattr(code.only_origin(value), "elts", [value]):
                call = code.only_origin(given)
                if isinstance(call, ast.Call) and given not in seen and _gives_data(code, call):
                    seen.add(given)
                    yield Place(given.lineno, name, ast.unparse(call), call)


def _gives_data(code: Code, call: ast.Call) -> bool:
    function = code.only_origin(call.func)
    if not isinstance(function, ast.FunctionDef):
        return code.callee(call) in ACTIONS
    results = [
        code.only_origin(statement.value)
        for statement in code.all(ast.Return)
        if statement.value and code.scope(statement) is function
    ]
    return not function.decorator_list and all(
        isinstance(result, PLAIN_VALUES)
        or (isinstance(result, ast.Call) and code.callee(result) in ACTIONS)
        for result in results
    )
