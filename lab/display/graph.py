"""Draws tasks and their arrows. The picture is an SVG inside an <img>, which is the one form
that an untrusted notebook shows offline and beside other HTML."""

import base64
import graphlib
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lab.display.view import render

MAX_NODES = 60
HEIGHT, GAP_X, GAP_Y, PAD, TITLE, INDENT = 44, 40, 14, 12, 28, 56
LETTER = 7.3  # the width of a letter in 12 px monospace
MIN_SCALE = 0.8  # any smaller, and the letters are hard to read


@dataclass(frozen=True)
class Node:
    id: str
    caption: str  # a state in words, or an operator's name
    state: str | None = None
    is_stubbed: bool = False

    @property
    def letters(self) -> int:
        """The longer of its two lines, with room for the mark that a waiting state has."""
        return max(len(self.id), len(self.caption) + (2 if self.state else 0))


@dataclass(frozen=True)
class Panel:
    """One DAG or run. `cause` is the task of the first panel that started this one."""

    nodes: Sequence[Node]
    edges: Sequence[tuple[str, str]]
    title: str = ""
    state: str | None = None
    cause: str | None = None


class Picture(str):
    """An address for an <img>."""

    min_width: int


@dataclass
class _Drawing:
    frames: list[tuple[Panel, float, float, float, float]] = field(default_factory=list)
    boxes: list[tuple[Node, float, float, float]] = field(default_factory=list)
    arrows: list[str] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)
    width: float = 0
    height: float = 0


def depths(ids: Iterable[str], edges: Iterable[tuple[str, str]]) -> dict[str, int]:
    """For each task, the length of the longest chain of tasks before it."""
    before: dict[str, list[str]] = {name: [] for name in ids}
    for upstream, downstream in edges:
        if upstream in before and downstream in before:
            before[downstream].append(upstream)
    depth: dict[str, int] = {}
    for name in graphlib.TopologicalSorter(before).static_order():
        depth[name] = max((depth[other] + 1 for other in before[name]), default=0)
    return depth


def picture(panels: Sequence[Panel]) -> Picture | None:
    """None where there is nothing, or too much, to draw."""
    if not 0 < sum(len(panel.nodes) for panel in panels) <= MAX_NODES:
        return None
    drawing = _Drawing()
    exits = _place(panels[0], drawing, left=1)
    for panel in panels[1:]:
        top = drawing.height
        drawing.height += 2 * PAD
        if panel.cause in exits:
            # Down from the task, along the gap under its panel, and down the margin to the child.
            gap = drawing.frames[0][2] + drawing.frames[0][4] + PAD
            onward = f"V{gap} H{INDENT / 2} V{top + 5 * PAD} H{INDENT - 2}"
            drawing.causes.append(f"{exits[panel.cause]} {onward}")
        _place(panel, drawing, left=INDENT)
    svg = render("graph_svg", it=drawing, node_height=HEIGHT)
    address = Picture("data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode())
    address.min_width = round(drawing.width * MIN_SCALE)
    return address


def _place(panel: Panel, drawing: _Drawing, left: float) -> dict[str, str]:
    """Add a panel below what is drawn so far. Returns how an arrow down starts from each task."""
    nodes = {node.id: node for node in panel.nodes}
    depth = depths(nodes, panel.edges)
    # An arrow that skips a column gets a blank place in it, so that it passes behind no task.
    routes = [
        [a, *(f"{a} {b} {d}" for d in range(depth[a] + 1, depth[b])), b]
        for a, b in panel.edges
        if a in nodes and b in nodes
    ]
    before: dict[str, list[str]] = {name: [] for name in nodes}
    for a, b in itertools.chain.from_iterable(map(itertools.pairwise, routes)):
        before.setdefault(b, []).append(a)
        depth.setdefault(b, depth[a] + 1)
    columns = [[n for n in before if depth[n] == d] for d in sorted(set(depth.values()))]
    tallest = max(map(len, columns), default=0)
    top = drawing.height + 1
    inner_top = top + (TITLE + PAD / 2 if panel.title else 0)
    x = left + (PAD if panel.title else 0)
    spot: dict[str, tuple[float, float, float]] = {}  # left, middle, width
    for column in columns:
        column.sort(key=lambda n: (sum(spot[a][1] for a in before[n]) / (len(before[n]) or 1), n))
        letters = max(nodes[n].letters for n in column if n in nodes)
        width = round(letters * LETTER) + 2 * PAD
        for row, name in enumerate(column):
            y = inner_top + (row + (tallest - len(column)) / 2) * (HEIGHT + GAP_Y)
            spot[name] = (x, y + HEIGHT / 2, width)
            if name in nodes:
                drawing.boxes.append((nodes[name], x, y, width))
        x += width + GAP_X
    drawing.arrows += [_curve([spot[name] for name in route]) for route in routes]
    right, bottom = x - GAP_X, inner_top + max(0, tallest * (HEIGHT + GAP_Y) - GAP_Y)
    if panel.title:
        right, bottom = max(right, left + PAD + len(panel.title) * LETTER) + PAD, bottom + PAD
        drawing.frames.append((panel, left, top, right - left, bottom - top))
    drawing.width, drawing.height = max(drawing.width, right + 2), bottom + 2
    lowest = {column[-1] for column in columns}
    return {name: _exit(*spot[name], is_lowest=name in lowest) for name in nodes}


def _exit(left: float, middle: float, width: float, *, is_lowest: bool) -> str:
    """An arrow that went straight down behind another task would seem to come from that one."""
    foot = middle + HEIGHT / 2
    aside = "" if is_lowest else f" V{foot + GAP_Y / 2} H{left + width + PAD / 2}"
    return f"M{left + width / 2},{foot}{aside}"


def _curve(spots: Sequence[tuple[float, float, float]]) -> str:
    steps: list[str] = []
    for (x, y, width), (next_x, next_y, _) in itertools.pairwise(spots):
        bend = x + width + GAP_X / 2
        steps.append(f"{'L' if steps else 'M'}{x + width},{y}")
        steps.append(f"C{bend},{y} {bend},{next_y} {next_x - 2},{next_y}")
    return " ".join(steps)
