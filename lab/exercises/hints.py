"""The hints that a learner has asked for."""

from dataclasses import dataclass

from lab.display import View


@dataclass(frozen=True, repr=False)
class Hints(View):
    shown: tuple[str, ...]
    total: int

    template = "hints"

    @property
    def are_used_up(self) -> bool:
        return len(self.shown) >= self.total

    @property
    def footer(self) -> str:
        if self.are_used_up:
            return "That was the last hint. `.solution()` shows an answer."
        return "Run `.hint()` again for a stronger one."

    def __str__(self) -> str:
        lines = [f"Hint {n} of {self.total}: {hint}" for n, hint in enumerate(self.shown, 1)]
        return "\n".join([*lines, self.footer])
