"""Arguments and attributes, judged against the installed classes."""

import ast
import difflib
from collections.abc import Collection, Iterator

from lab.diagnosis.scanner.classes import Class, find_class, keywords_of
from lab.diagnosis.scanner.finding import Effect, Problem, catalogued, failure_at
from lab.diagnosis.scanner.installed import Status
from lab.diagnosis.scanner.rules.imports import is_guarded
from lab.diagnosis.scanner.rules.moves import new_home
from lab.diagnosis.scanner.scanned import ScannedCode
from lab.diagnosis.source.tasks import dag_of, tasks
from lab.diagnosis.topics import Topic

STANDARD = "airflow.providers.standard"
# A decorator hands its arguments on to this class.
DECORATORS = {
    "dag": "airflow.sdk.DAG",
    "task": f"{STANDARD}.operators.python.PythonOperator",
    "task.bash": f"{STANDARD}.operators.bash.BashOperator",
    "task.branch": f"{STANDARD}.operators.python.BranchPythonOperator",
    "task.short_circuit": f"{STANDARD}.operators.python.ShortCircuitOperator",
    "task.sensor": f"{STANDARD}.sensors.python.PythonSensor",
}


def class_named(code: ScannedCode, node: ast.AST) -> Class | None:
    """The installed class that a name stands for, or will once its import is repaired."""
    name = code.full_name(node).removesuffix(".partial")
    if not name.startswith("airflow."):
        return None
    decorated = DECORATORS.get(
        name.removeprefix("airflow.sdk.").removeprefix("airflow.decorators.")
    )
    if installed := find_class(code.airflow, decorated or name):
        return installed
    is_moved = (
        not name.startswith("airflow.providers.") and code.airflow.status(name) is not Status.WORKS
    )
    return find_class(code.airflow, new_home(code.airflow, name, {})) if is_moved else None


def unknown_arguments(code: ScannedCode) -> Iterator[Problem]:
    for call in code.all(ast.Call):
        name, accepted = _signature(code, call) if call.keywords else ("", None)
        for given, (place, _) in code.entries(call).items() if accepted else ():
            if accepted and given not in accepted and not is_guarded(code, call):
                yield Problem(
                    place.lineno,
                    "unknown-argument",
                    f"{given}=",
                    failure_at(code, call),
                    f"`{name}` takes no argument `{given}`.",
                    _nearest(given, accepted)
                    or "Delete it, or look up its replacement in the docs.",
                )


def missing_arguments(code: ScannedCode) -> Iterator[Problem]:
    """Of an operator, where no `default_args` can supply them and no argument is misnamed."""
    tables = [value for name, _, value in code.named_values if name == "default_args"]
    if not all(code.is_listed(table) for table in tables):
        return
    defaults = {name for table in tables for name in code.entries(table)}
    for _, call in tasks(code):
        if not isinstance(call, ast.Call) or not isinstance(dag := dag_of(code, call), ast.Call):
            continue
        made, given = _class_of(code, call), code.entries(call).keys()
        if not made or not given <= (made.arguments or set()):
            continue
        if not (call.args or code.has_hidden_arguments(call) or code.has_hidden_arguments(dag)):
            for name in [arg for arg in made.required if arg not in {*given, *defaults}][:1]:
                effect, entry = failure_at(code, call), "missing-operator-argument"
                yield catalogued(
                    call.lineno, "missing-argument", f"{name}=", effect, entry, names=f"`{name}`"
                )


def unknown_attributes(code: ScannedCode) -> Iterator[Problem]:
    """On a class, and on a variable that holds one of its objects."""
    for node in code.all(ast.Attribute):
        owner = _class_of(code, node.value)
        if owner and lacks(owner, node.attr) and is_surely_read(code, node):
            line = node.end_lineno or node.lineno
            yield unknown_attribute(line, owner.name, owner, node.attr, failure_at(code, node))


def lacks(owner: Class, attribute: str) -> bool:
    known = owner.attributes
    # Private names are not judged, nor the many that pydantic gives its models.
    return (
        known is not None and attribute not in known and not attribute.startswith(("_", "model_"))
    )


def is_surely_read(code: ScannedCode, node: ast.Attribute) -> bool:
    """False where the file sets the attribute itself, or is ready for its absence."""
    is_set = any(
        other.attr == node.attr and not isinstance(other.ctx, ast.Load)
        for other in code.all(ast.Attribute)
    )
    asked = (call.args[1:2] for call in code.calls("hasattr", "setattr"))
    caught = (handler for up in code.ancestors(node) for handler in getattr(up, "handlers", []))
    return not (
        is_set
        or any(code.string(name) == node.attr for names in asked for name in names)
        or any(handler.type and "AttributeError" in ast.unparse(handler.type) for handler in caught)
        or is_guarded(code, node)
    )


def unknown_attribute(
    line: int, shown: str, owner: Class, name: str, effect: Effect, instead: str = ""
) -> Problem:
    instead = instead or _nearest(name, owner.attributes or ())
    return Problem(
        line,
        "unknown-attribute",
        name,
        effect,
        f"`{shown}` has no `{name}` on Airflow 3.",
        instead or f"See what `{owner.name}` has, in the docs of `{owner.module}`.",
        Topic.OLD_CONTEXT if shown != owner.name else None,
    )


def _signature(code: ScannedCode, call: ast.Call) -> tuple[str, Collection[str] | None]:
    """The name of the class or method that is called, and its keywords if it takes no others."""
    if made := class_named(code, call.func):
        return code.callee(call), made.arguments
    if isinstance(call.func, ast.Attribute) and (owner := _class_of(code, call.func.value)):
        method = owner.member(call.func.attr)
        if isinstance(method, ast.FunctionDef) and method.args.kwarg is None:
            # Any other decorator may change what the method takes.
            decorators = set(map(ast.unparse, method.decorator_list))
            if decorators <= {"classmethod", "staticmethod"}:
                return f"{owner.name}.{method.name}", keywords_of(method)
    return "", None


def _class_of(code: ScannedCode, node: ast.expr) -> Class | None:
    value = code.only_origin(node)
    if isinstance(value, ast.Name) and len(bound := code.bindings(value)) == 1:
        value = getattr(code.parent[bound[0]], "context_expr", value)  # with DAG(...) as dag
    maker = value.func if isinstance(value, ast.Call) else value
    owner = class_named(code, maker)
    # A decorator, and `.partial`, give something else.
    return owner if owner and code.full_name(maker).endswith(f".{owner.name}") else None


def _nearest(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name, sorted(known), n=1, cutoff=0.8)
    return f"Did you mean `{near[0]}`?" if near else ""
