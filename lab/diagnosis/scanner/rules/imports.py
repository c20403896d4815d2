"""Imports that fail or warn, each reported once, on the line where Airflow meets it."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from lab.diagnosis.catalogue.removed import SUCCESSORS
from lab.diagnosis.scanner.edits import line_text, newline, span
from lab.diagnosis.scanner.finding import Edit, Effect, Problem, failure_at
from lab.diagnosis.scanner.installed import Status
from lab.diagnosis.scanner.rules.moves import (
    GONE,
    is_same_thing,
    new_home,
    package_to_install,
)
from lab.diagnosis.scanner.scanned import ScannedCode
from lab.diagnosis.topics import Topic

# The import is quiet, but each use in a task warns.
OLD_VARIABLE = {"airflow.models.Variable", "airflow.models.variable.Variable"}

# Such as airflow.__version__, airflow.version.version, AIRFLOW_V_3_0_PLUS and is_airflow_2.
VERSION = re.compile(r"airflow[._]*(major|version|v?_?\d)|^sys\.version", re.IGNORECASE)
DISTRIBUTIONS = ("apache-airflow", "apache_airflow", "apache-airflow-core")

Import = ast.Import | ast.ImportFrom


def old_imports(code: ScannedCode, suggested: Mapping[str, str]) -> Iterator[Problem]:
    """`suggested` holds ruff's new name for each old one that it knows."""
    statements: list[Import] = [*code.all(ast.Import), *code.all(ast.ImportFrom)]
    for statement in statements:
        if is_guarded(code, statement):
            continue
        names = _names(statement)
        edits, moved = _rewrite(code, statement, suggested)
        for alias, name in names.items():
            if problem := _judge(code, statement, alias.lineno, name, suggested):
                yield replace(problem, edits=edits if alias in moved else ())
    yield from _reached_through_modules(code, suggested)


def _names(statement: Import) -> dict[ast.alias, str]:
    if isinstance(statement, ast.Import):
        return {alias: alias.name for alias in statement.names}
    module = "." * statement.level + (statement.module or "")
    return {alias: f"{module}.{alias.name}".removesuffix(".*") for alias in statement.names}


def _is_missing(code: ScannedCode, name: str) -> bool:
    top = name.partition(".")[0]
    if top == "pytz":
        return not code.airflow.has_package("pytz")
    return top == "airflow" and code.airflow.status(name) is Status.MISSING


def is_guarded(code: ScannedCode, node: ast.AST) -> bool:
    """True where the author chose between versions, or the line is for type checkers only."""
    for up in code.ancestors(node):
        if isinstance(up, ast.If):
            for_types = code.full_name(up.test).endswith("TYPE_CHECKING") and node in up.body
            if for_types or _reads_a_version(code, up.test):
                return True
        elif isinstance(up, ast.Try) and any(map(_catches_import_error, up.handlers)):
            tried = [n for s in up.body if isinstance(s, Import) for n in _names(s).values()]
            if isinstance(node, Import) and node in up.body:
                return True
            succeeds = tried and not any(_is_missing(code, name) for name in tried)
            if isinstance(node, ast.ExceptHandler) and succeeds:
                return True
        node = up
    return False


def _reads_a_version(code: ScannedCode, test: ast.expr) -> bool:
    """Airflow's or Python's, also through the file's own variables and functions."""
    pending: list[ast.AST] = [test]
    for expression in pending:
        for node in ast.walk(expression):
            if isinstance(node, ast.Constant) and node.value in DISTRIBUTIONS:
                return True
            if isinstance(node, ast.Name | ast.Attribute) and VERSION.search(code.full_name(node)):
                return True
            if isinstance(node, ast.Name):
                sources = (_source_of(code, binding) for binding in code.bindings(node))
                pending += [source for source in sources if source not in pending]
    return False


def _source_of(code: ScannedCode, binding: ast.AST) -> ast.AST:
    """What is assigned to a name, also in `major, minor = ...`. Or else its definition."""
    if isinstance(binding, ast.Name):
        statement = next(up for up in code.ancestors(binding) if isinstance(up, ast.stmt))
        return getattr(statement, "value", None) or binding
    return binding


def _catches_import_error(handler: ast.ExceptHandler) -> bool:
    caught = ast.unparse(handler.type) if handler.type else "Exception"
    return bool(re.search(r"\b(ImportError|ModuleNotFoundError|Exception)\b", caught))


def _judge(
    code: ScannedCode, node: ast.AST, line: int, name: str, suggested: Mapping[str, str]
) -> Problem | None:
    if _is_missing(code, name):
        return _missing(code, line, name, failure_at(code, node), suggested)
    if name in OLD_VARIABLE:
        instead = "Write `from airflow.sdk import Variable`, and `default=` for `default_var=`."
    elif name.startswith("airflow.") and code.airflow.status(name) is Status.WARNS:
        home = new_home(code.airflow, name, suggested)
        instead = (
            _write(code, name, home) if home else "Import it from where Airflow's warning says."
        )
    else:
        return None
    message = f"`{name}` still works, with a warning."
    return Problem(
        line, "deprecated-import", name, Effect.DEPRECATED, message, instead, Topic.OLD_IMPORTS
    )


def _missing(
    code: ScannedCode, line: int, name: str, effect: Effect, suggested: Mapping[str, str]
) -> Problem:
    # For a module, the advice is about what the file takes from it.
    taken = (code.full_name(node) for node in code.all(ast.Attribute))
    wanted = next((full for full in taken if full.rpartition(".")[0] == name), name)
    for part in reversed(wanted.split(".")):
        if gone := GONE.get(part):
            return Problem(line, gone.rule, name, effect, gone.message, gone.instead, gone.topic)
    if successor := SUCCESSORS.get(wanted.rpartition(".")[2]):
        new, change = successor
        message = f"`{wanted}` does not exist in Airflow 3, nor in its provider."
        instead = f"{_write(code, wanted, new)} {change}".strip()
        return Problem(line, "removed-import", name, effect, message, instead, Topic.OLD_IMPORTS)
    if package := package_to_install(code.airflow, name):
        message = f"`{name}` is in a provider that is not installed."
        return Problem(
            line, "missing-provider", name, effect, message, _install(package), Topic.IMPORT_ERROR
        )
    if home := new_home(code.airflow, name, suggested):
        instead = _write(code, name, home)
    elif home := new_home(code.airflow, wanted, suggested):
        instead = _write(code, wanted, home)
    else:
        instead = (
            "Delete the import if nothing uses it, or look up its replacement in Airflow's docs."
        )
    if name.startswith("airflow.sdk."):  # Airflow 2 had no SDK, so this is no old name
        message = f"`{name}` does not exist in the Airflow that is installed."
        if not home:
            instead = "Check its spelling, and whether it came only with a later Airflow."
        return Problem(line, "removed-import", name, effect, message, instead, Topic.IMPORT_ERROR)
    is_slack = "slack" in name.lower()
    return Problem(
        line,
        "slack-import" if is_slack else "removed-import",
        name,
        effect,
        f"`{name}` does not exist in Airflow 3.",
        instead,
        Topic.CALLBACKS if is_slack else Topic.OLD_IMPORTS,
    )


def _write(code: ScannedCode, old: str, new: str) -> str:
    module, _, name = new.rpartition(".")
    advice = f"Write `from {module} import {name}`"
    advice += "." if old.endswith(f".{name}") else f", and use `{name}` in the code."
    package = package_to_install(code.airflow, new)
    return f"{advice} {_install(package)}" if package else advice


def _install(package: str) -> str:
    return f"Add `{package}` to your Airflow's requirements."


def _reached_through_modules(code: ScannedCode, suggested: Mapping[str, str]) -> Iterator[Problem]:
    """As in `import airflow`, and later `airflow.utils.dates.days_ago(2)`."""
    statements: list[Import] = [*code.all(ast.Import), *code.all(ast.ImportFrom)]
    # For each name, when it first strikes. One that does so at import hides its later uses.
    seen = {
        (name, code.runs_at_import(statement))
        for statement in statements
        for name in _names(statement).values()
    }
    moved = tuple(f"{name}." for name, _ in seen if code.airflow.status(name) is Status.WARNS)
    reads = ((node, code.full_name(node)) for node in code.all(ast.Attribute))
    ours = [(node, name) for node, name in reads if name.startswith("airflow.")]
    for node, name in sorted(ours, key=lambda read: read[0].lineno):
        resolution, at_import = code.airflow.resolve_import(name), code.runs_at_import(node)
        if isinstance(code.parent[node], ast.Attribute) or any(
            f"{known}.".startswith(f"{resolution.name}.") and (early or not at_import)
            for known, early in seen
        ):
            continue
        if resolution.status is Status.WARNS and name.startswith(moved):
            continue
        seen.add((resolution.name, at_import))
        name = name if resolution.status is Status.MISSING else resolution.name
        problem = _judge(code, node, node.lineno, name, suggested)
        if problem and not is_guarded(code, node):
            yield problem


def _rewrite(
    code: ScannedCode, statement: Import, suggested: Mapping[str, str]
) -> tuple[tuple[Edit, ...], set[ast.alias]]:
    """The edits that move a `from` import's names to their new homes, and the names they move."""
    homes = {
        alias: home
        for alias, name in _names(statement).items()
        if name.startswith("airflow.")
        and alias.name != "*"
        and code.airflow.status(name) is not Status.WORKS
        and is_same_thing(code.airflow, name, home := new_home(code.airflow, name, suggested))
    }
    if not homes or isinstance(statement, ast.Import):
        return (), set()
    start, end = span(code, statement)
    line = line_text(code, statement.lineno)
    indent = line[: len(line) - len(line.lstrip())]
    modules: dict[str, list[str]] = {}
    edits: list[Edit] = []
    for alias, old in _names(statement).items():
        module, _, name = homes.get(alias, old).rpartition(".")
        local = alias.asname or alias.name
        if name != local and not alias.asname and (renames := _rename(code, local, name)):
            edits, local = edits + renames, name
        modules.setdefault(module, []).append(name if name == local else f"{name} as {local}")
    written = code.text[start:end]
    if list(modules.values()) == [[ast.unparse(alias) for alias in statement.names]]:
        text = re.sub(r"airflow[\w.]*", next(iter(modules)), written, count=1)
    elif "#" in written or len(indent) != statement.col_offset:
        return (), set()  # splitting it would lose a comment, or move part out of an `if x: ...`
    else:
        lines = (f"from {module} import {', '.join(names)}" for module, names in modules.items())
        text = f"{newline(code)}{indent}".join(lines)
    return (Edit(start, end, text), *edits), set(homes)


def _rename(code: ScannedCode, old: str, new: str) -> list[Edit]:
    """Rename every use, if the import and plain uses are all that the file has of either name."""
    spans = [span(code, use) for use in code.uses[old]]
    is_plain = len(re.findall(rf"\b{old}\b", code.text)) == len(spans) + 1
    if not is_plain or re.search(rf"\b{new}\b", code.text):
        return []
    if any(code.text[start:end] != old for start, end in spans):
        return []  # Python 3.11 misplaces some names inside f-strings
    return [Edit(start, end, new) for start, end in spans]
