"""Parses a file, or says why Python cannot."""

import ast
import re
import sys

from lab.diagnosis.scanner.edits import span
from lab.diagnosis.scanner.files import File, is_python
from lab.diagnosis.scanner.finding import Edit, Effect, Problem
from lab.diagnosis.scanner.installed import Installation
from lab.diagnosis.scanner.ruff import first_syntax_error
from lab.diagnosis.scanner.scanned import ScannedCode
from lab.diagnosis.source.code import Code, syntax_tree
from lab.diagnosis.topics import Topic

WEB_SPACE = re.compile("[\u00a0\u2007\u202f\u3000]")
NEWER_SYNTAX = re.compile(
    r"(?P<what>.+) on Python [\d.]+ \(syntax was added in Python (?P<version>[\d.]+)\)"
)
CURLY_QUOTES = "\u2018\u2019\u201c\u201d"


def read(file: File, airflow: Installation) -> tuple[ScannedCode | None, list[Problem]]:
    """Non-breaking spaces do not end the scan: it reads on as if they were plain spaces."""
    original = syntax_tree(file.text)
    if isinstance(original, ast.Module):
        return ScannedCode(file.text, original, airflow), []
    plain = syntax_tree(text := WEB_SPACE.sub(" ", file.text))
    if isinstance(plain, ast.Module):
        code = ScannedCode(text, plain, airflow)
        return code, [_web_spaces(original, _space_edits(file.text, code))]
    spaces = [_web_spaces(original, ())] if original.msg != plain.msg else []
    return None, [*spaces, _newer_syntax(text) or _syntax_error(plain)]


def not_utf8(file: File) -> Problem:
    return Problem(
        file.text.partition("\ufffd")[0].count("\n") + 1,
        "encoding",
        "",
        Effect.FAILS_TO_IMPORT if is_python(file) else Effect.FAILS_WHEN_RUN,
        "The file is not saved as UTF-8, so nothing else in it was checked.",
        "Save it again with the encoding UTF-8.",
        Topic.IMPORT_ERROR,
    )


def _space_edits(text: str, code: Code) -> tuple[Edit, ...]:
    in_strings: set[int] = set()  # there such a space is data, and may be meant
    literals: list[ast.expr] = [*code.all(ast.Constant), *code.all(ast.JoinedStr)]
    for literal in literals:
        if not any(isinstance(up, ast.JoinedStr) for up in code.ancestors(literal)):
            start, end = span(code, literal)
            in_strings.update(space.start() for space in WEB_SPACE.finditer(text, start, end))
    spaces = (space.start() for space in WEB_SPACE.finditer(text))
    return tuple(Edit(at, at + 1, " ") for at in spaces if at not in in_strings)


def _web_spaces(error: SyntaxError, edits: tuple[Edit, ...]) -> Problem:
    return Problem(
        error.lineno or 1,
        "non-breaking-space",
        "",
        Effect.FAILS_TO_IMPORT,
        "The code has non-breaking spaces, first on this line. They come with text pasted from a "
        "web page and look like spaces, but Python rejects them.",
        "Replace them all with plain spaces.",
        Topic.IMPORT_ERROR,
        edits,
    )


def _newer_syntax(text: str) -> Problem | None:
    line, message = first_syntax_error(text) or (0, "")
    if not (added := NEWER_SYNTAX.fullmatch(message)):
        return None
    ours, needed = f"3.{sys.version_info.minor}", added["version"]
    return Problem(
        line,
        "newer-python",
        "",
        Effect.FAILS_TO_IMPORT,
        f"This line needs Python {needed}. {added['what']} on {ours}, which the lab runs on.",
        f"If your Airflow runs on Python {needed} or later, the line is right: install the lab on "
        "that Python too. Otherwise rewrite it. The rest of the file was not checked.",
        Topic.IMPORT_ERROR,
    )


def _syntax_error(error: SyntaxError) -> Problem:
    if any(quote in error.msg for quote in CURLY_QUOTES):
        instead = "Replace the curly quotes, which web pages put in, with straight ones."
    elif "non-printable" in error.msg:
        instead = "Delete that invisible character, or type the line again."
    elif isinstance(error, IndentationError):
        instead = "Restore the indentation, which pasting often loses."
    elif "leading zeros" in error.msg:
        instead = "Drop the zeros that Python 2 allowed: `datetime(2019, 1, 5)`."
    else:
        instead = "Correct the line."
    return Problem(
        error.lineno or 1,
        "syntax-error",
        "",
        Effect.FAILS_TO_IMPORT,
        f"Python cannot read this line: {error.msg.rstrip('.')}.",
        f"{instead} Then scan again: the rest of the file was not checked.",
        Topic.IMPORT_ERROR,
    )
