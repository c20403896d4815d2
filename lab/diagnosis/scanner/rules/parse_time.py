"""Work that is done while the file is parsed, and that gives a run the wrong value."""

import ast
from collections.abc import Iterator

from lab.diagnosis.scanner.finding import Effect, Problem
from lab.diagnosis.scanner.rules.schedules import is_periodic
from lab.diagnosis.source import outside, parse_time
from lab.diagnosis.source.code import Code
from lab.diagnosis.source.templates import uses_of
from lab.diagnosis.topics import Topic


def templates_used_early(code: Code) -> Iterator[Problem]:
    for place in parse_time.templates_used_early(code):
        yield Problem(
            place.line,
            "template-used-early",
            "",
            Effect.SILENTLY_WRONG,
            f"Python works on the string `{place.text}` here, before Jinja gives it a value.",
            "Do it inside the braces, or inside a task.",
            Topic.TEMPLATES,
        )


def unsteady_values(code: Code) -> Iterator[Problem]:
    for place in parse_time.unsteady_values(code) if code.dags else ():
        # A run that is triggered in the UI keeps its params in its conf.
        if not place.name or any(is_periodic(code, dag) for dag in code.dags):
            yield Problem(
                place.line,
                "unsteady-value",
                "",
                Effect.SILENTLY_WRONG,
                f"Every task parses the file again, so each gets its own `{place.text}`.",
                "Use `run_id` or `logical_date`, or let one task pass the value to the others.",
                Topic.TOP_LEVEL_CODE,
            )


def missed_defaults(code: Code) -> Iterator[Problem]:
    for place in outside.tasks_outside(code) if len(code.dags) == 1 else ():
        around = (up for use in uses_of(code, place.node) for up in code.ancestors(use))
        is_joined = any(isinstance(getattr(up, "op", 0), ast.RShift | ast.LShift) for up in around)
        if is_joined and (missed := outside.missed_defaults(code, code.dags[0], place.node)):
            yield Problem(
                place.line,
                "missed-default-args",
                "",
                Effect.SILENTLY_WRONG,
                f"`{place.text}` is created outside the DAG, so it does not get the DAG's "
                f"`default_args`: {', '.join(missed)}.",
                "Create the task inside the `with DAG(...)` block, or give it `dag=`.",
                Topic.WRITING_A_DAG,
            )
