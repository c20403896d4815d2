"""Changes to a file's text, placed by its syntax tree."""

import ast
import functools
import itertools
import re

from lab.diagnosis.scanner.files import split_lines
from lab.diagnosis.scanner.finding import Edit
from lab.diagnosis.source.code import Code, Located


@functools.lru_cache(maxsize=1)  # the rules finish one file before they start the next
def _line_starts(text: str) -> list[int]:
    return [0, *itertools.accumulate(map(len, split_lines(text)))]


def line_text(code: Code, line: int) -> str:
    starts = _line_starts(code.text)
    return code.text[starts[line - 1] : starts[line]]


def newline(code: Code) -> str:
    return "\r\n" if "\r\n" in code.text else "\n"


def span(code: Code, node: Located) -> tuple[int, int]:
    start = _offset(code, node.lineno, node.col_offset)
    return start, _offset(code, node.end_lineno or node.lineno, node.end_col_offset or 0)


def _offset(code: Code, line: int, utf8_column: int) -> int:
    before = line_text(code, line).encode()[:utf8_column].decode()
    return _line_starts(code.text)[line - 1] + len(before)


def rename(code: Code, place: Located, new: str) -> tuple[Edit, ...]:
    """Rename a keyword argument, unless that would give the call the same one twice."""
    call = code.parent[place]
    if not isinstance(place, ast.keyword) or new in code.entries(call):
        return ()
    if isinstance(call, ast.Call) and code.callee(call) == "dict":
        return ()  # others may read that dict too
    start, _ = span(code, place)
    return (Edit(start, start + len(place.arg or ""), new),)


def remove(code: Code, place: Located, value: ast.expr) -> tuple[Edit, ...]:
    """Remove a keyword argument or a dict entry with its comma, and its line if left empty."""
    start, end = span(code, place)[0], span(code, value)[1]
    if comma := re.compile(r"[ \t]*,[ \t]*").match(code.text, end):
        end = comma.end()
    before = code.text[_line_starts(code.text)[place.lineno - 1] : start]
    line_end = re.compile(r"[ \t]*(\r\n|\r|\n)").match(code.text, end)
    if line_end and not before.strip():
        return (Edit(start - len(before), line_end.end(), ""),)
    if before.strip() and (line_end or not comma):
        start -= len(before) - len(before.rstrip(" \t" if comma else " \t,"))
    return (Edit(start, end, ""),)


def add_import(code: Code, module: str, name: str, user: ast.AST) -> tuple[Edit, ...] | None:
    """Import a name below the last of Airflow's imports above `user`. None if there is no room."""
    if name in code.imported:
        return ()
    above = [
        statement
        for statement in code.tree.body
        if isinstance(statement, ast.Import | ast.ImportFrom)
        and (statement.end_lineno or 0) < getattr(user, "lineno", 0)
    ]
    if not above:
        return None
    last = [above[-1], *(node for node in above if " airflow" in ast.unparse(node))][-1]
    at = _line_starts(code.text)[last.end_lineno or last.lineno]
    return (Edit(at, at, f"from {module} import {name}{newline(code)}"),)


def add_comment(code: Code, comment: str) -> Edit:
    """Put a line above the file's first import, and so below its docstring and `#!` line."""
    imports = (node for node in code.tree.body if isinstance(node, ast.Import | ast.ImportFrom))
    at = _line_starts(code.text)[next((node.lineno - 1 for node in imports), 0)]
    return Edit(at, at, f"{comment}{newline(code)}")
