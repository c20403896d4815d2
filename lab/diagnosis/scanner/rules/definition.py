"""DAGs that Airflow refuses as they are defined: their ids, schedules and dependencies."""

import ast
import functools
import graphlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from lab.diagnosis.scanner.finding import Effect, Problem, catalogued
from lab.diagnosis.scanner.rules.schedules import NOT_PERIODIC, is_periodic, schedule_of
from lab.diagnosis.scanner.rules.signatures import class_named
from lab.diagnosis.scanner.scanned import ScannedCode
from lab.diagnosis.source.tasks import dag_of, first_argument, makes_task, tasks
from lab.diagnosis.topics import Topic

VALID_ID = re.compile(r"[\w.-]+")
AIRFLOW_PRESETS = {"@quarterly", *NOT_PERIODIC}  # croniter knows the others


def ids(code: ScannedCode) -> Iterator[Problem]:
    operators = [
        (name, task)
        for name, task in tasks(code)
        if isinstance(task, ast.Call)
        and (made := class_named(code, task.func))
        and made.inherits("BaseOperator")
    ]
    dags = [(code.string(first_argument(code, dag, "dag_id")), dag) for dag in code.dags]
    seen = set()
    for name, call in sorted([*operators, *dags], key=lambda pair: pair[1].lineno):
        if name and not VALID_ID.fullmatch(name):
            yield from _refused(code, call, "invalid-id", id=f"`{name}`")
        elif name and (dag := dag_of(code, call)) and "task_group" not in code.entries(call):
            # In one block both lines run, and in the same task group.
            statement = next(up for up in code.ancestors(call) if isinstance(up, ast.stmt))
            block = code.parent[statement]
            is_certain = isinstance(block, ast.Module | ast.With | ast.FunctionDef) and not any(
                isinstance(up, ast.IfExp | ast.Lambda) for up in code.ancestors(call)
            )
            if is_certain and (name, dag, block) in seen:
                yield from _refused(code, call, "duplicate-task-id", id=name)
            seen.add((name, dag, block))


def positional_arguments(code: ScannedCode) -> Iterator[Problem]:
    for call in (call for call in code.all(ast.Call) if call.args):
        made = class_named(code, call.func)
        is_itself = made and code.callee(call) == made.name  # and not a decorator
        if made and is_itself and made.inherits("BaseOperator") and code.string(call.args[0]):
            yield from _refused(code, call, "positional-operator-argument")


def owners(code: ScannedCode) -> Iterator[Problem]:
    """Airflow checks the types of an operator's other settings itself, and names the wrong one."""
    tables = [value for name, _, value in code.named_values if name == "default_args"]
    for holder in [*tables, *(task for _, task in tasks(code) if makes_task(code, task))]:
        owner = code.argument(holder, "owner")
        if owner and isinstance(code.only_origin(owner), ast.List | ast.Tuple | ast.Set):
            detail = f"owner={ast.unparse(owner)}"
            yield from _refused(code, owner, "unstorable-setting", detail=detail)


def schedules(code: ScannedCode) -> Iterator[Problem]:
    for dag in code.dags:
        schedule = schedule_of(code, dag)
        if schedule and (cron := code.string(schedule)) and not _is_cron(cron):
            yield from _refused(code, schedule, "invalid-cron", detail=cron)
        catchup = code.argument(dag, "catchup")
        may_start = {"start_date", "default_args"} & code.entries(dag).keys()
        is_sure = is_periodic(code, dag) and not may_start and not code.has_hidden_arguments(dag)
        if catchup and is_sure and ast.unparse(catchup) == "True":
            yield from _refused(code, catchup, "catchup-without-start")


def dependencies(code: ScannedCode) -> Iterator[Problem]:
    order: graphlib.TopologicalSorter[ast.AST] = graphlib.TopologicalSorter()
    edges: dict[tuple[ast.AST, ast.AST], ast.BinOp] = {}
    for shift in code.all(ast.BinOp):
        if not isinstance(shift.op, ast.RShift | ast.LShift) or not code.dags:
            continue
        left = shift.left.right if isinstance(shift.left, ast.BinOp) else shift.left
        ends = [code.only_origin(left), code.only_origin(shift.right)]
        if all(isinstance(end, ast.List | ast.ListComp) for end in ends):
            yield from _refused(code, shift, "list-to-list")
        elif uncalled := [end for end in ends if "task" in code.decorators(end)]:
            name = getattr(uncalled[0], "name", "")
            yield from _refused(code, shift, "task-not-called", detail=name)
        elif not any(isinstance(up, ast.If | ast.For | ast.Match) for up in code.ancestors(shift)):
            before, after = ends[:: 1 if isinstance(shift.op, ast.RShift) else -1]
            for pair in ((a, b) for a in _operators(code, before) for b in _operators(code, after)):
                order.add(pair[1], pair[0])
                edges[pair] = shift
    try:
        order.prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        last = max(
            (edges[pair] for pair in itertools.pairwise(cycle)), key=lambda node: node.lineno
        )
        names = " >> ".join(code.string(code.argument(task, "task_id")) or "..." for task in cycle)
        yield from _refused(code, last, "cycle", detail=names)


def _operators(code: ScannedCode, end: ast.AST) -> list[ast.AST]:
    members = map(code.only_origin, getattr(end, "elts", [end]))
    return [member for member in members if "task_id" in code.entries(member)]


@functools.cache
def _is_cron(text: str) -> bool:
    # Not at the top: `import lab` must stay quick.
    from croniter import croniter  # type: ignore[import-untyped]

    return text in AIRFLOW_PRESETS or bool(croniter.is_valid(text))


def _refused(code: ScannedCode, node: ast.expr, entry: str, **values: str) -> Iterator[Problem]:
    if code.runs_at_import(node):
        effect = Effect.FAILS_TO_IMPORT
        problem = catalogued(node.lineno, "dag-definition", "", effect, entry, **values)
        yield replace(problem, topic=problem.topic or Topic.IMPORT_ERROR)
