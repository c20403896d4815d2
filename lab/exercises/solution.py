"""An exercise's solution, with the reason for it, and beside the learner's answer after a pass."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from lab.display.source import Source


@dataclass(frozen=True, repr=False)
class Solution(Source):
    explanation: str = ""
    answer: Source | None = None  # the learner's, once it has passed

    template = "solution"

    @property
    def is_same(self) -> bool:
        return self.answer is not None and str(self.answer) == str(self)

    @property
    def columns(self) -> list[tuple[str, list[tuple[str, bool]]]]:
        """Each file's title, and its lines as HTML, with whether the other file lacks the line."""
        if self.answer is None or self.is_same:
            return [("The solution", _lines(self, self))]
        return [
            ("The solution", _lines(self, self.answer)),
            ("Your answer", _lines(self.answer, self)),
        ]


def _lines(source: Source, other: Source) -> list[tuple[str, bool]]:
    own = str(source).split("\n")
    matcher = SequenceMatcher(a=own, b=str(other).split("\n"), autojunk=False)
    shared = {n for a, _, size in matcher.get_matching_blocks() for n in range(a, a + size)}
    highlighted = source.highlighted.split("\n")
    return [
        (html, number not in shared and bool(line.strip()))
        for number, (line, html) in enumerate(zip(own, highlighted, strict=False))
    ]
