"""Rows under headings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lab.display.text import MOST_ROWS, clip, columns
from lab.display.view import View


@dataclass(frozen=True, repr=False)
class Table(View):
    headings: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]

    template = "table"

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return iter(self.rows)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        return self.rows[index]

    @property
    def shown(self) -> list[list[str]]:
        return [[clip(str(value), 200) for value in row] for row in self.rows[: MOST_ROWS - 1]]

    def __str__(self) -> str:
        if not self.headings:
            return "Done."
        lines = columns([self.headings, *self.shown], indent="")
        if left_out := len(self.rows) - len(self.shown):
            lines.append(f"… and {left_out:,} more")
        return "\n".join(lines if self.rows else [*lines, "(no rows)"])
