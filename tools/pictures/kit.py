"""A small kit for drawing SVG in the course's one style.

A picture is shown by an <img>, so it can have no script and no web font. It brings its own
background, because some browsers do not tell an image whether the page is dark.
"""

import itertools
import math
import re
from dataclasses import dataclass
from typing import Any, Literal
from xml.sax.saxutils import escape

from lab.display.view import _templates

WIDTH, MARGIN = 760, 24
SMALL, NORMAL, LINE_HEIGHT = 13, 14, 18
# Helvetica, Arial and Liberation Sans have the same widths, as have Menlo and DejaVu Sans Mono.
SANS = "Helvetica,Arial,'Liberation Sans',sans-serif"
MONO = "Menlo,'DejaVu Sans Mono',Consolas,monospace"

_PARTS: Any = _templates().get_template("parts.html").module
STATE_COLOURS: dict[str, str] = {**_PARTS.COLOURS, "not started": _PARTS.GREY}
WAITING_MARKS: dict[str, str] = _PARTS.WAITING
# Each colour on a light page, and on a dark one.
PALETTE = {
    "page": ("#ffffff", "#16181d"),
    "panel": ("#f4f6f8", "#20242b"),
    "edge": ("#c5ccd4", "#454d59"),
    "line": ("#66707c", "#98a2ae"),
    "ink": ("#1f2328", "#e8ecf1"),
    "quiet": ("#555f6b", "#aeb7c2"),
    "white": ("#ffffff", "#ffffff"),
    "blue": ("#0b62bd", "#79b8ff"),
    "blue-tint": ("#e4f0fd", "#172d49"),
    "orange": ("#a84e00", "#ffb066"),
    "orange-tint": ("#fff1de", "#3b2913"),
} | {state.replace(" ", "-"): (colour, colour) for state, colour in STATE_COLOURS.items()}

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]
Tone = Literal["plain", "blue", "orange"]


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float

    def top(self, shift: float = 0) -> Point:
        return self.centre[0] + shift, self.y

    def bottom(self, shift: float = 0) -> Point:
        return self.centre[0] + shift, self.y + self.height

    def left(self, shift: float = 0) -> Point:
        return self.x, self.centre[1] + shift

    def right(self, shift: float = 0) -> Point:
        return self.x + self.width, self.centre[1] + shift

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2


def across_then_down(start: Point, end: Point) -> tuple[Point, Point, Point]:
    return start, (end[0], start[1]), end


def down_then_across(start: Point, end: Point) -> tuple[Point, Point, Point]:
    return start, (start[0], end[1]), end


class Picture:
    """What is drawn later lies on top. In any text, `this` is code and **this** is bold."""

    def __init__(self, title: str, height: int) -> None:
        self._title, self._height = title, height
        self._elements: list[str] = []
        self._paints: set[tuple[str, str]] = set()
        self.rect(Box(0.5, 0.5, WIDTH - 1, height - 1), "page", "edge", radius=10)
        self.text((MARGIN, 30), f"**{title}**", anchor="start", size=16)

    def text(
        self,
        at: Point,
        words: str,
        colour: str = "ink",
        *,
        anchor: Anchor = "middle",
        size: int = SMALL,
    ) -> None:
        """`at` is halfway down the lines."""
        lines = words.split("\n")
        for number, line in enumerate(lines):
            y = at[1] + (number - (len(lines) - 1) / 2) * LINE_HEIGHT + size * 0.35
            marked = re.sub(r"\*\*(.+?)\*\*", r'<tspan font-weight="bold">\1</tspan>', escape(line))
            marked = re.sub(r"`(.+?)`", r'<tspan class="code">\1</tspan>', marked)
            place = f'x="{at[0]:g}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}"'
            self._elements.append(f"<text {place} {self._paint(colour)}>{marked}</text>")

    def note(self, words: str) -> None:
        """The small print at the foot of the picture."""
        y = self._height - 24 - words.count("\n") * LINE_HEIGHT / 2
        self.text((MARGIN, y), words, "quiet", anchor="start")

    def rect(
        self,
        box: Box,
        fill: str | None = None,
        stroke: str | None = None,
        *,
        radius: float = 8,
        weight: float = 1,
        dashed: bool = False,
        opacity: float = 1,
    ) -> Box:
        shape = f'x="{box.x:g}" y="{box.y:g}" width="{box.width:g}" height="{box.height:g}"'
        faint = f' fill-opacity="{opacity:g}"' if opacity < 1 else ""
        paint = self._paint(fill, stroke, weight, dashed)
        self._elements.append(f'<rect {shape} rx="{radius:g}" {paint}{faint}/>')
        return box

    def line(
        self, *points: Point, colour: str = "line", weight: float = 1.5, dashed: bool = False
    ) -> None:
        """A line through the points, with rounded corners."""
        steps = [f"M{_pair(points[0])}"]
        for before, corner, after in zip(points, points[1:], points[2:], strict=False):
            start, end = _towards(corner, before, 8), _towards(corner, after, 8)
            steps.append(f"L{_pair(start)} Q{_pair(corner)} {_pair(end)}")
        steps.append(f"L{_pair(points[-1])}")
        paint = self._paint(None, colour, weight, dashed)
        self._elements.append(f'<path d="{" ".join(steps)}" {paint}/>')

    def arrow(
        self, *points: Point, colour: str = "line", dashed: bool = False, both_ways: bool = False
    ) -> None:
        start = self._head(points[1], points[0], colour) if both_ways else points[0]
        end = self._head(points[-2], points[-1], colour)
        self.line(start, *points[1:-1], end, colour=colour, dashed=dashed)

    def chain(self, *boxes: Box) -> None:
        """An arrow from each box to the next one on its right."""
        for before, after in itertools.pairwise(boxes):
            self.arrow(before.right(), after.left())

    def branch(self, start: Point, end: Point) -> None:
        """An arrow to the right, which changes its height halfway."""
        x = (start[0] + end[0]) / 2
        bends = [] if start[1] == end[1] else [(x, start[1]), (x, end[1])]
        self.arrow(start, *bends, end)

    def dot(self, at: Point, colour: str, radius: float = 7) -> None:
        shape = f'cx="{at[0]:g}" cy="{at[1]:g}" r="{radius:g}"'
        self._elements.append(f"<circle {shape} {self._paint(colour)}/>")

    def diamond(self, at: Point, colour: str, radius: float = 8) -> None:
        x, y = at
        self._polygon(colour, (x - radius, y), (x, y - radius), (x + radius, y), (x, y + radius))

    def frame(self, box: Box, title: str = "") -> Box:
        """A panel that other things stand on."""
        self.rect(box, "panel", "edge")
        if title:
            self.text((box.x + 14, box.y + 20), title, anchor="start", size=NORMAL)
        return box

    def card(
        self, box: Box, title: str, detail: str = "", tone: Tone = "plain", *, dashed: bool = False
    ) -> Box:
        """A thing with a name, and perhaps a few words under that."""
        fill, stroke = ("page", "line") if tone == "plain" else (f"{tone}-tint", tone)
        self.rect(box, fill, stroke, weight=1.5, dashed=dashed)
        self._label(box, title, detail, "ink", "quiet")
        return box

    def state(self, box: Box, state: str, title: str = "", detail: str = "") -> Box:
        """As in the lab's views, a waiting state is hollow and has a mark, and others are filled.

        Where there is a `title`, it or `detail` must name the state.
        """
        colour = state.replace(" ", "-")
        if state in WAITING_MARKS:
            self.rect(box, "page", colour, weight=2, radius=min(box.height / 2, 16))
            self._label(box, title or f"**{WAITING_MARKS[state]} {state}**", detail, "ink", "quiet")
        else:
            self.rect(box, colour, radius=min(box.height / 4, 8))
            self._label(box, title or f"**{state}**", detail, "white", "white")
        return box

    def step(self, box: Box, number: int) -> None:
        """A number on a box's corner."""
        at = (box.x + 4, box.y + 2)
        self.dot(at, "blue", 11)
        self.text(at, f"**{number}**", "page")

    def svg(self) -> str:
        light, dark = (
            "".join(
                f".{how}-{colour}{{{how}:{PALETTE[colour][scheme]}}}"
                for how, colour in sorted(self._paints)
            )
            for scheme in (0, 1)
        )
        size = f'width="{WIDTH}" height="{self._height}" viewBox="0 0 {WIDTH} {self._height}"'
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} fill="none" font-family="{SANS}">',
            "<!-- Written by `python -m tools.pictures`. -->",
            f"<title>{escape(self._title.replace('`', ''))}</title>",
            f"<style>.code{{font-family:{MONO}}}{light}",
            f"@media (prefers-color-scheme:dark){{{dark}}}</style>",
            *self._elements,
            "</svg>\n",
        ]
        return "\n".join(lines)

    def _label(self, box: Box, title: str, detail: str, colour: str, detail_colour: str) -> None:
        x, y = box.centre
        if not detail:
            self.text((x, y), title, colour)
            return
        self.text(
            (x, y - len(detail.split("\n")) * LINE_HEIGHT / 2 - 1), title, colour, size=NORMAL
        )
        self.text((x, y + len(title.split("\n")) * LINE_HEIGHT / 2 + 1), detail, detail_colour)

    def _head(self, source: Point, target: Point, colour: str) -> Point:
        """Draws an arrow's head, and returns where its line ends."""
        tip, base = _towards(target, source, 2), _towards(target, source, 10)
        x, y = (tip[1] - base[1]) * 0.55, (base[0] - tip[0]) * 0.55
        self._polygon(colour, tip, (base[0] + x, base[1] + y), (base[0] - x, base[1] - y))
        return base

    def _polygon(self, colour: str, *points: Point) -> None:
        corners = " ".join(map(_pair, points))
        self._elements.append(f'<polygon points="{corners}" {self._paint(colour)}/>')

    def _paint(
        self, fill: str | None, stroke: str | None = None, weight: float = 1, dashed: bool = False
    ) -> str:
        paints = [(how, colour) for how, colour in (("fill", fill), ("stroke", stroke)) if colour]
        self._paints.update(paints)
        attributes = 'class="{}"'.format(" ".join(map("-".join, paints)))
        if weight != 1:
            attributes += f' stroke-width="{weight:g}"'
        return f'{attributes} stroke-dasharray="5 4"' if dashed else attributes


def _towards(start: Point, end: Point, distance: float) -> Point:
    share = distance / math.dist(start, end)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _pair(point: Point) -> str:
    return f"{round(point[0], 1):g},{round(point[1], 1):g}"
