"""Code that reaches for Airflow's database, which tasks, callbacks and DAG files cannot."""

import ast
import re
from collections.abc import Iterator
from functools import cache

from lab.diagnosis.scanner.classes import find, find_class
from lab.diagnosis.scanner.finding import Effect, Problem, catalogued, failure_at
from lab.diagnosis.scanner.installed import Installation
from lab.diagnosis.scanner.rules.imports import is_guarded
from lab.diagnosis.scanner.scanned import ScannedCode
from lab.diagnosis.source import needs
from lab.diagnosis.source.functions import runs_in_airflow
from lab.diagnosis.topics import Topic

SESSION = re.compile(r"airflow\.(utils\.(session|db)\.(create|provide)_session|settings\.Session)")


def database_access(code: ScannedCode) -> Iterator[Problem]:
    decorators = [node for function in code.functions for node in function.decorator_list]
    for used in [*(call.func for call in code.all(ast.Call)), *decorators]:
        name = code.full_name(used)
        is_database_call = name.startswith("airflow.") and needs_database(code.airflow, name)
        if not is_database_call or is_guarded(code, used):
            continue
        # A decorator opens its session only when the function is called.
        where = getattr(code.parent[used], "body", [used])[0]
        if runs_in_airflow(code, where):
            shown = ".".join(ast.unparse(used).split(".")[-2:])
            yield no_database(used.lineno, shown, failure_at(code, where))


def no_database(line: int, name: str, effect: Effect) -> Problem:
    subject = name.rpartition(".")[2]
    return catalogued(line, "database-access", subject, effect, "database-access", detail=name)


@cache
def needs_database(airflow: Installation, name: str) -> bool:
    """Airflow marks its own functions that open a session with `@provide_session`."""
    if SESSION.fullmatch(name):
        return True
    if not name.startswith(("airflow.models.", "airflow.api.", "airflow.utils.db.")):
        return False
    holder, _, last = name.rpartition(".")
    function = owner.member(last) if (owner := find_class(airflow, holder)) else find(airflow, name)
    source = ast.unparse(function) if isinstance(function, ast.FunctionDef) else ""
    # Some ask the task's supervisor instead, where there is one.
    return "@provide_session" in source and "SUPERVISOR_COMMS" not in source


def variables_at_import(code: ScannedCode) -> Iterator[Problem]:
    for call, key in needs.variable_reads(code) if code.dags else ():
        if code.runs_at_import(call):
            yield Problem(
                call.lineno,
                "variable-at-import",
                "",
                Effect.DEPRECATED,
                f"{f'The Variable `{key}`' if key else 'A Variable'} is fetched each time Airflow "
                "parses the file, and the file fails to import wherever it is not set.",
                f"Read it inside a task, or as `{{{{ var.value.{key or 'NAME'} }}}}` in a "
                "template. If the DAG's shape depends on it, give a default.",
                Topic.TOP_LEVEL_CODE,
            )
