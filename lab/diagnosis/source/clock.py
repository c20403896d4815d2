"""Code that reads the clock where it needs a date that stays the same."""

import ast
import re
from collections.abc import Iterable, Iterator

from lab.diagnosis.source.code import Code
from lab.diagnosis.source.place import Place
from lab.diagnosis.source.tasks import NOT_ITS_WORK, reach
from lab.diagnosis.source.templates import NOT_RENDERED_CALLS
from lab.diagnosis.source.tree import Definition

CLOCK = re.compile(
    r"(.*\.)?(datetime|DateTime|date|pendulum|timezone|Timestamp)"
    r"\.(now|utcnow|today|yesterday|tomorrow)"
)
# Today's date, as the shell, SQL and Jinja ask for it.
TODAY_IN_TEXT = re.compile(
    r"\$\(date\b[^)]*\+['\"]?(?:%[YymdF][-/_]?)+['\"]?\)|\b(?:CURRENT_DATE|current_date)\b(?!\s*[=:])"
    r"|macros\.datetime\.(?:now|utcnow|today)\(\)"
)
ONLY_ECHOED = re.compile(r"echo [^>|;&\n]*\w:? \$\(date[^)]*\)[.'\"]*")  # echo Today is $(date +%F)
RUN_DATE = re.compile(
    r"\b((ds|ts)(_nodash\w*)?|(logical|execution)_date|data_interval_(start|end)|run_after"
    r"|(prev|next|yesterday|tomorrow)_(ds|execution_date|data_interval)\w*"
    r"|AIRFLOW_CTX_(LOGICAL|EXECUTION)_DATE)\b"
)
TIME_OF_DAY = re.compile(r"%[MSfTXcs]|mm|ss")
TO_A_DAY = {"date", "to_date_string", "year", "month", "day"}
ROUNDING = {"replace", "start_of", "end_of", "hour", "weekday", "isoweekday"}


def names_a_run_date(nodes: Iterable[ast.AST]) -> bool:
    words = (getattr(node, field, "") for node in nodes for field in ("arg", "attr", "value"))
    return any(isinstance(word, str) and RUN_DATE.search(word) for word in words)


def clock_reads(code: Code, task: ast.AST) -> list[Place]:
    """Where a task reads the clock, if it never reads its run's date."""
    nodes = reach(code, task)
    if isinstance(task, Definition):  # what it is called with counts too
        for use in code.uses[task.name]:
            calls = [up for up in code.ancestors(use) if isinstance(up, ast.Call)]
            nodes += reach(code, calls[0]) if calls and code.origin(use) is task else []
    places = [
        Place(node.lineno, "", ast.unparse(node), node)
        for node in nodes
        if isinstance(node, ast.Call) and _is_clock(code, node) and not _is_only_timing(code, node)
    ]
    places += [
        Place(node.lineno + str(node.value).count("\n", 0, today.start()), "", today[0], node)
        for node in nodes
        if isinstance(node, ast.Constant) and not isinstance(code.parent[node], ast.Expr)
        if (today := TODAY_IN_TEXT.search(str(node.value))) and today[0] != node.value
        if not ONLY_ECHOED.fullmatch(str(node.value))
    ]
    return (
        [] if places and names_a_run_date(nodes) else sorted(places, key=lambda place: place.line)
    )


def picks_a_day(code: Code, read: ast.AST) -> bool:
    """Whether the time is cut down to a day or an hour, as opposed to stamping a moment."""
    if not isinstance(read, ast.Call) or code.full_name(read.func).endswith(".date.today"):
        return True
    for node in _flow(code, read):
        match node:
            case ast.Attribute(attr=name) if name in TO_A_DAY:
                return True
            case ast.Call(func=ast.Attribute(attr="strftime" | "format"), args=[form]):
                if not TIME_OF_DAY.search(code.string(form) or "%S"):
                    return True
            case ast.FormattedValue(format_spec=ast.JoinedStr() as form):
                if not TIME_OF_DAY.search(ast.unparse(form)):
                    return True
    return False


def is_moment(code: Code, call: ast.Call) -> bool:
    """Whether this reads the clock, and keeps enough of it to differ a second later."""
    if not _is_clock(code, call) or not code.callee(call).endswith("now"):
        return False
    is_rounded = any(getattr(node, "attr", "") in ROUNDING for node in _flow(code, call))
    return not is_rounded and not picks_a_day(code, call)


def moving_start_date(code: Code, maker: ast.AST) -> Iterator[Place]:
    """A `start_date` of this DAG or operator that is different at each parse."""
    given = code.argument(maker, "start_date")
    given = given or code.argument(code.argument(maker, "default_args"), "start_date")
    for node in reach(code, given) if given else []:
        if given and isinstance(node, ast.Call) and _is_clock(code, node):
            yield Place(given.lineno, "start_date", ast.unparse(node), node)
            break


def _is_clock(code: Code, call: ast.Call) -> bool:
    return bool(CLOCK.fullmatch(code.full_name(call.func)))


def _is_only_timing(code: Code, read: ast.Call) -> bool:
    """Whether the time only goes to the log, or is compared with another time."""
    ends = [node for node in _flow(code, read) if not _next_in_flow(code, node)]
    return all(_is_log_or_measure(code, node) for node in ends)


def _is_log_or_measure(code: Code, node: ast.AST) -> bool:
    match code.parent[node]:
        case ast.Call() as call:
            return code.callee(call) in NOT_RENDERED_CALLS
        case ast.keyword(arg=str(name)):
            return bool(NOT_ITS_WORK.fullmatch(name))
        case ast.Compare() | ast.BinOp(op=ast.Sub()):
            return True
    return False


def _flow(code: Code, read: ast.AST) -> list[ast.AST]:
    """The expressions that carry a value on: its methods, shifts, f-strings and variables."""
    carriers = [read]
    for node in carriers:
        carriers += [
            following for following in _next_in_flow(code, node) if following not in carriers
        ]
    return carriers


def _next_in_flow(code: Code, node: ast.AST) -> list[ast.AST]:
    match up := code.parent[node]:
        case ast.Attribute() | ast.FormattedValue() | ast.JoinedStr() | ast.BinOp(op=ast.Add()):
            return [up]
        case ast.Call(func=function) if function is node:
            return [up]
        case ast.BinOp(right=right) if re.search("delta|duration", ast.unparse(code.origin(right))):
            return [up]
        case ast.Assign(targets=[ast.Name(id=name)]):
            return [use for use in code.uses[name] if getattr(use, "lineno", 0) >= up.lineno]
    return []
