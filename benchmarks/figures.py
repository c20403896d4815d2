"""What was measured, as one Markdown table."""

from collections import defaultdict
from statistics import median


class Figures:
    def __init__(self) -> None:
        self._rows: dict[tuple[str, str], dict[str, list[float]]] = {}

    def add(self, row: str, unit: str, value: float, side: str = "lab") -> None:
        """Also prints it, so that a long run shows how far it is."""
        self._rows.setdefault((row, unit), defaultdict(list))[side].append(value)
        print(f"{side:5}  {row}: {_number(value, unit)} {unit}", flush=True)

    def __str__(self) -> str:
        lines = ["| | Lab | Stock | Stock ÷ lab |", "|---|---|---|---|"]
        for (row, unit), sides in self._rows.items():
            ours, theirs = sides["lab"], sides["stock"]
            compared = ours and theirs and median(ours) > 0
            ratio = f"{median(theirs) / median(ours):.1f}" if compared else ""
            lines.append(f"| {row} | {_cell(ours, unit)} | {_cell(theirs, unit)} | {ratio} |")
        return "\n".join(lines)


def _cell(values: list[float], unit: str) -> str:
    """The median, and the range if there are several."""
    if not values:
        return ""
    middle, low, high = (_number(pick(values), unit) for pick in (median, min, max))
    return f"{middle} {unit}" + (f" ({low} to {high})" if low != high else "")


def _number(value: float, unit: str) -> str:
    decimals = 0 if unit in ("MB", "DAGs") else 2 if value < 10 else 1
    return f"{value:,.{decimals}f}"
