"""The context and XCom rules, applied to templates in Python strings and in .sh and .sql files."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from lab.diagnosis.scanner.edits import line_text
from lab.diagnosis.scanner.finding import Effect, Problem
from lab.diagnosis.scanner.installed import Installation
from lab.diagnosis.scanner.rules import context, xcom
from lab.diagnosis.scanner.scanned import ScannedCode
from lab.diagnosis.source import pulls
from lab.diagnosis.source.templates import parse_template, templates, uses_of

WORTH_PARSING = re.compile(
    "|".join([*context.REMOVED_KEYS, r"\b(ti|task_instance|dag_run|dag)\.", "xcom_"])
)


def in_strings(code: ScannedCode) -> Iterator[Problem]:
    macros = {
        name
        for dag in code.dags
        for name in code.entries(code.argument(dag, "user_defined_macros"))
    }
    for node, text in templates(code):
        taken: set[tuple[int, str]] = set()
        # A deadline's callback gets its `dag_run` as a dict, with the REST API's names.
        defined = macros | {"dag_run"} if _is_for_deadline(code, node) else macros
        for problem in in_template(code.airflow, text, defined, xcom.own_dag_id(code)):
            yield replace(problem, line=_source_line(code, node, problem, taken))


def in_template(
    airflow: Installation, text: str, macros: Collection[str] = (), dag_id: str | None = None
) -> Iterator[Problem]:
    if not WORTH_PARSING.search(text):
        return
    from jinja2 import nodes  # not at the top: `import lab` must stay quick

    for tree in parse_template(text):
        names = list(tree.find_all(nodes.Name))
        defined = {*macros, *(name.name for name in names if name.ctx != "load")}
        tested = [
            test.node for test in tree.find_all(nodes.Test) if test.name in ("defined", "undefined")
        ]
        defined |= {node.name for node in tested if isinstance(node, nodes.Name)}
        defaulted = [
            call.node for call in tree.find_all(nodes.Filter) if call.name in ("default", "d")
        ]
        for name in names:
            if name.name in context.REMOVED_KEYS and name.name not in defined:
                is_quiet = any(name is other for other in defaulted)
                effect = Effect.SILENTLY_WRONG if is_quiet else Effect.FAILS_WHEN_RUN
                yield context.removed_key(name.lineno, name.name, effect)
        for read in tree.find_all(nodes.Getattr):
            owner = getattr(read.node, "name", "")
            is_optional = any(read is other for other in defaulted) or read in tested
            if owner in context.CONTEXT_CLASSES.keys() - defined and not is_optional:
                yield from context.missing_attribute(airflow, read.lineno, owner, read.attr)
    for pull in pulls.in_template(text):
        yield from xcom.judge(pull, dag_id)


def _is_for_deadline(code: ScannedCode, node: ast.expr) -> bool:
    """Whether a string reaches a deadline's callback, at once or through variables."""
    pending, seen = [node], {node}
    while pending:
        inner = pending.pop()
        if isinstance(inner, ast.Call) and code.callee(inner) in ("AsyncCallback", "SyncCallback"):
            return True
        outer = (up for up in code.ancestors(inner) if isinstance(up, ast.expr))
        pending += (new := {*outer, *uses_of(code, inner)} - seen)
        seen |= new
    return False


def _source_line(
    code: ScannedCode, node: ast.expr, problem: Problem, taken: set[tuple[int, str]]
) -> int:
    """A string's own lines are not the file's, if it has `\\n` in it or is written in pieces."""
    word = problem.subject or "xcom_pull"
    lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
    holding = [line for line in lines if re.search(rf"\b{word}\b", line_text(code, line))]
    line = node.lineno + problem.line - 1
    if line not in holding or (problem.line == 1 and (line, word) in taken):
        line = next((at for at in holding if (at, word) not in taken), [*lines, *holding][-1])
    taken.add((line, word))
    return line
