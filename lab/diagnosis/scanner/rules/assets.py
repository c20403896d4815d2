"""An asset that one DAG waits for, and that another produces under a slightly different name."""

import ast
import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from lab.diagnosis.scanner.finding import Effect, Problem
from lab.diagnosis.source.code import Code
from lab.diagnosis.source.tasks import first_argument, reach
from lab.diagnosis.topics import Topic

MIN_WORD = 4  # shorter words that differ by a letter, such as "eu" and "en", are no typos


@dataclass(frozen=True)
class Mention:
    name: str
    line: int
    is_produced: bool  # otherwise a DAG waits for it


def mentions(code: Code) -> Iterator[Mention]:
    if not (assets := set(code.calls("Asset", "Dataset"))):
        return
    for role, _, value in code.named_values:
        for node in reach(code, value) if role in ("schedule", "outlets") else ():
            if isinstance(node, ast.Call) and node in assets:
                given = first_argument(code, node, "name") or code.argument(node, "uri")
                if name := code.string(given):
                    yield Mention(name, node.lineno, role == "outlets")


def unmatched(everywhere: Collection[Mention]) -> tuple[set[str], set[str]]:
    """The assets that are only waited for, and those that are only produced."""
    produced = {mention.name for mention in everywhere if mention.is_produced}
    awaited = {mention.name for mention in everywhere if not mention.is_produced}
    return awaited - produced, produced - awaited


def typos(own: Collection[Mention], awaited: set[str], produced: set[str]) -> Iterator[Problem]:
    """An asset with no producer is no fault by itself: that may be outside the scan."""
    for mention in (asset for asset in own if asset.name in awaited):
        for meant in [name for name in sorted(produced) if _is_typo(mention.name, name)][:1]:
            yield Problem(
                mention.line,
                "asset-typo",
                mention.name,
                Effect.SILENTLY_WRONG,
                f"No scanned DAG produces `{mention.name}`, and none waits for `{meant}`.",
                "Use one name for both. Define the asset once, and import it where it is needed.",
                Topic.ASSETS,
            )


def _is_typo(awaited: str, produced: str) -> bool:
    """Whether they differ only in case and punctuation, or by a slip in one word."""
    first, second = (re.findall(r"[^\W\d_]+|\d+", name.lower()) for name in (awaited, produced))
    differing = [(a, b) for a, b in zip(first, second, strict=False) if a != b]
    if len(first) != len(second) or len(differing) != 1:
        return first == second
    a, b = differing[0]
    if a.isdigit() or min(len(a), len(b)) < MIN_WORD:
        return False
    changes = [mark for mark in difflib.ndiff(a, b) if mark[0] in "+-"]
    return len(changes) == 1 or (len(changes) == 2 and len(a) == len(b))
