"""Jinja that Airflow does not render, and Jinja that it cannot render."""

import ast
import re
from collections.abc import Iterator

from lab.diagnosis.scanner.finding import Effect, Problem, catalogued
from lab.diagnosis.scanner.rules.callables import context_keys
from lab.diagnosis.scanner.rules.context import REMOVED_KEYS
from lab.diagnosis.scanner.rules.signatures import class_named
from lab.diagnosis.scanner.scanned import ScannedCode
from lab.diagnosis.source import unrendered
from lab.diagnosis.source.tasks import dag_of, tasks
from lab.diagnosis.source.templates import has_jinja, syntax_error, undefined_names
from lab.diagnosis.topics import Topic

CHANGES_JINJA = {"user_defined_macros", "jinja_environment_kwargs", "template_undefined"}


def eaten_braces(code: ScannedCode) -> Iterator[Problem]:
    for place in unrendered.eaten_braces(code):
        yield Problem(
            place.line,
            "eaten-braces",
            "",
            Effect.SILENTLY_WRONG,
            "The f-string or `.format` removes one pair of braces, so the task gets the "
            f"plain string `{place.text}`.",
            f"Double the braces again, as in `{{{{{{{place.text}}}}}}}`, or use a plain string.",
            Topic.TEMPLATES,
        )


def in_functions(code: ScannedCode) -> Iterator[Problem]:
    for place in unrendered.in_functions(code):
        yield Problem(
            place.line,
            "not-templated",
            "",
            Effect.SILENTLY_WRONG,
            f"Airflow renders nothing inside a function, so `{place.text}` stays as it is written.",
            "Take the value from the context, as in `def my_task(ds=None)`.",
            Topic.TEMPLATES,
        )


def in_operators(code: ScannedCode) -> Iterator[Problem]:
    # A file that sets `template_fields` may have changed what the installed class says.
    for _, call in tasks(code) if "template_fields" not in code.text else ():
        made = isinstance(call, ast.Call) and class_named(code, call.func)
        if not made or not isinstance(call, ast.Call) or not (fields := made.template_fields):
            continue
        for place in unrendered.in_arguments(code, call, fields):
            if place.name in (made.arguments or ()):
                yield Problem(
                    place.line,
                    "not-templated",
                    place.name,
                    Effect.SILENTLY_WRONG,
                    f"`{made.name}` does not render `{place.name}`, so `{place.text}` stays as it "
                    "is written.",
                    f"Move the Jinja to an argument that is in `{made.name}.template_fields`.",
                    Topic.TEMPLATES,
                )
        for name, (_, value) in code.entries(call).items():
            if name in fields and (text := code.string(value)):
                for entry, values in _errors(code, call, name, text):
                    effect = Effect.FAILS_WHEN_RUN
                    yield catalogued(value.lineno, "template-error", "", effect, entry, **values)


def _errors(
    code: ScannedCode, call: ast.Call, name: str, text: str
) -> Iterator[tuple[str, dict[str, str]]]:
    """The catalogue's entry for each error that rendering would raise, and its values."""
    if name == "bash_command" and re.fullmatch(r"(/|[^/\s]+\s).*\.(sh|bash)", text, re.S):
        dag = dag_of(code, call)
        if not text.startswith("/") or (dag and "template_searchpath" not in code.entries(dag)):
            yield "template-not-found", {}
    # Only the DAG can say which macros there are, and how Jinja is set up.
    elif has_jinja(text) and isinstance(dag := dag_of(code, call), ast.Call):
        if code.has_hidden_arguments(dag) or any(word in code.text for word in CHANGES_JINJA):
            return
        if error := syntax_error(text):
            yield "template-syntax", {"detail": f"{name}: {error.rstrip('.')}"}
        known = context_keys(code.airflow) | REMOVED_KEYS.keys()
        if unknown := undefined_names(text) - known:
            yield "template-undefined", {"name": min(unknown)}
