"""The syntax of a .env file, as Docker Compose reads it.

`astro dev start` and Airflow's own Compose stack both give the file to Compose. python-dotenv
reads `$`, quotes and comments differently, so it would give other passwords.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from lab.workspace.text_files import malformed

MAX_ENTRY_BYTES = 128 * 1024 - 1  # Linux starts no program with a longer NAME=value
BLANK = r"[ \t\v\f\x85\xa0]"
COMMENTS = re.compile(r"(?:\s+|#.*)*+")
# Compose also takes YAML's `NAME: value`.
NAME = re.compile(rf"(?:export{BLANK}+)?([\w.\[\]-]{{1,250}}){BLANK}*(?:([=:]){BLANK}*|$)", re.M)
VALUE = re.compile(
    r"""'(?P<single>(?:\\[\s\S]|[^'\\])*+)'|"(?P<double>(?:\\[\s\S]|[^"\\])*+)"|(?!['"]).*"""
)
ESCAPE = re.compile(r'\\(0[0-3][0-7]{2}|0[0-9]{0,3}|[abfnrtv$"\\])')
ESCAPED = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True)) | {"$": "$$"}
REFERENCE = re.compile(
    r"""\$(?: \$ | (?P<plain>[A-Za-z_]\w*)
        | \{ (?: (?P<braced>[A-Za-z_]\w*) (?: (?P<operator>:?[-+?]) (?P<operand>.*) )? \} )?
    )""",
    re.X | re.ASCII,
)
QUOTE_IT = "If the $ is a part of the value, put the value in single quotes."


@dataclass(frozen=True)
class Entry:
    value: str = field(repr=False)
    where: str  # the file and the line


def parse(
    text: str, file_name: str, shell: Mapping[str, str]
) -> tuple[dict[str, Entry], list[str]]:
    """The entries by name, and notes. No message quotes a value, or a name inside a value."""
    entries: dict[str, Entry] = {}
    notes: list[str] = []
    known = dict(shell)
    line, counted, position = 1, 0, 0
    while (start := _after_comments(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        where = f"{file_name}, line {line}"
        if not (head := NAME.match(text, start)):
            why = "A line must be NAME=value. The name takes letters, digits and _ only."
            raise malformed(where, why)
        name, position = head[1], head.end()
        if head[2]:
            if not (written := VALUE.match(text, position)):
                raise malformed(where, "The value's quote is never closed.")
            position = written.end()
            value = _value(written, _Substitution(known, where, notes))
        elif name in shell:
            value = shell[name]
        else:
            notes.append(
                f"{where}: A word with no = after it is skipped, since your shell has no "
                "variable of that name."
            )
            continue
        if "\0" in value or len(f"{name}={value}".encode(errors="replace")) > MAX_ENTRY_BYTES:
            raise malformed(
                where, "An environment variable holds at most 128 KB, and no zero byte."
            )
        entries[name] = Entry(value, where)
        known[name] = shell.get(name, value)  # in a reference, the shell's value wins
    return entries, list(dict.fromkeys(notes))


@dataclass(frozen=True)
class _Substitution:
    """Replaces `$NAME`, `${NAME}` and forms such as `${NAME:-default}` in one entry."""

    known: Mapping[str, str]
    where: str
    notes: list[str]

    def apply(self, text: str) -> str:
        result, position = "", 0
        while len(result) <= MAX_ENTRY_BYTES and (greedy := REFERENCE.search(text, position)):
            reference = REFERENCE.match(text, greedy.start(), _end_of(greedy)) or greedy
            result += text[position : reference.start()] + self._replacement(reference)
            position = reference.end()
        return result + text[position:]

    def _replacement(self, reference: re.Match[str]) -> str:
        if reference[0] == "$$":
            return "$"
        name, operator = reference["plain"] or reference["braced"], reference["operator"]
        if not name:
            raise malformed(self.where, f"A ${{ must be followed by a name and a }}. {QUOTE_IT}")
        value = self.known.get(name, "")
        if not operator:
            if name not in self.known:
                self.notes.append(
                    f"{self.where}: A $ names a variable that neither your shell nor an earlier "
                    f"line sets, so that part of the value is empty, as in Compose. {QUOTE_IT}"
                )
            return value
        is_set = bool(value) if operator.startswith(":") else name in self.known
        if operator.endswith("?") and not is_set:
            why = f"It requires {name}, which neither your shell nor an earlier line gives a value."
            raise malformed(self.where, why)
        uses_operand = is_set if operator.endswith("+") else not is_set
        return self.apply(reference["operand"]) if uses_operand else value


def _after_comments(text: str, position: int) -> int:
    skipped = COMMENTS.match(text, position)
    return skipped.end() if skipped else position


def _value(written: re.Match[str], substitution: _Substitution) -> str:
    if written["single"] is not None:
        return re.sub(r"\\(')|(\\.)", r"\1\2", written["single"])
    if written["double"] is not None:
        text = ESCAPE.sub(_unescape, written["double"])
    else:
        text = written[0].partition(" #")[0].rstrip()
    try:
        return substitution.apply(text)
    except RecursionError:
        raise malformed(substitution.where, "Its ${...} are nested too deeply.") from None


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    if re.fullmatch(r"0[0-3][0-7]{2}", code):
        return chr(int(code, 8))
    # Compose drops the 0 of an octal escape that it cannot read.
    return ESCAPED.get(code, "\\" + code[1:])


def _end_of(reference: re.Match[str]) -> int:
    """After the brace that closes it. Compose does not look at the character after a `{`."""
    depth = 0
    for brace in re.finditer(r"\{.?|\}", reference[0]):
        depth += -1 if brace[0] == "}" else 1
        if depth == 0:
            return reference.start() + brace.end()
    return reference.end()
