"""Opens Airflow's pages, and makes a part of one into a picture with marks and a legend."""

import base64
import html
import sys
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Literal

from playwright.sync_api import Browser, Locator, Page

from lab import Airflow
from lab.workspace.state import LOOPBACK, USERNAME
from tools.screenshots import png

LAPTOP_WIDTH = 1200
TIMEOUT = 30_000  # milliseconds
MAX_BYTES = 80_000
BORDER = 14  # around the screenshot, where the number of a mark at its edge goes
STYLE = """
body { margin: 0; font: 17px/22px -apple-system, "Liberation Sans", sans-serif; color: #1b1f24 }
main { position: absolute; background: white }
img { display: block; outline: 1px solid #c5ccd6 }
div { position: absolute; border: 2.5px solid #0b69c7; border-radius: 6px; box-sizing: border-box;
      box-shadow: 0 0 0 1.5px white }
b { flex: none; width: 22px; border-radius: 11px; background: #0b69c7; color: white;
    font-size: 15px; text-align: center; box-shadow: 0 0 0 1.5px white }
div b { position: absolute }
.left { right: 100%; top: calc(50% - 11px) }
.right { left: 100%; top: calc(50% - 11px) }
.above { bottom: 100%; left: calc(50% - 11px) }
.below { top: 100%; left: calc(50% - 11px) }
section { display: grid; grid-template-columns: 1fr 1fr; gap: 8px 24px; margin-top: 14px }
p { display: flex; align-items: start; gap: 8px; margin: 0 }
"""
READ_PIXELS = """async source => {
    const bitmap = await createImageBitmap(await (await fetch(source)).blob());
    const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
    context.drawImage(bitmap, 0, 0);
    const reader = new FileReader();
    reader.readAsDataURL(new Blob([context.getImageData(0, 0, bitmap.width, bitmap.height).data]));
    await new Promise(done => reader.onload = done);
    return [bitmap.width, reader.result.split(",")[1]];
}"""
# A placeholder for data that is on its way, or a dialog that is still fading in.
IS_SETTLED = """() => !document.querySelector(".chakra-skeleton:empty, .chakra-spinner")
    && document.getAnimations().every(each =>
        each.playState != "running" || each.effect.getTiming().iterations == Infinity)"""


class UnfitPicture(Exception):
    """The page is not as a picture needs it."""


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, *locators: Locator, margin: float = 0) -> "Box":
        for locator in locators:
            locator.wait_for()
        boxes = [each.evaluate("it => it.getBoundingClientRect().toJSON()") for each in locators]
        return cls(
            round(min(box["left"] for box in boxes) - margin),
            round(min(box["top"] for box in boxes) - margin),
            round(max(box["right"] for box in boxes) + margin),
            round(max(box["bottom"] for box in boxes) + margin),
        )

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


class Mark:
    """A frame around some elements, with its number on one side, and its line in the legend."""

    def __init__(
        self,
        legend: str,
        *locators: Locator,
        side: Literal["left", "right", "above", "below"] = "left",
        margin: int = 4,
    ) -> None:
        self.legend, self.locators, self.side, self.margin = legend, locators, side, margin


class Camera:
    def __init__(self, browser: Browser, af: Airflow) -> None:
        self._context = browser.new_context(timezone_id="UTC", locale="en-US")
        self._context.set_default_timeout(TIMEOUT)
        self._canvas = self._context.new_page()
        self.page = self._context.new_page()
        secrets = af.workspace.state.secrets
        folders = (af.workspace.root, sys.prefix, f"{Path.home()}/")
        self._private = [*map(str, folders), LOOPBACK, *astuple(secrets)]
        self.page.goto(af.url)
        self.page.locator("input[name=username]").fill(USERNAME)
        self.page.locator("input[name=password]").fill(secrets.password)
        self.page.get_by_role("button", name="Sign in").click()
        self.page.get_by_text("Welcome").wait_for()

    def open(self, url: str, height: int = 720, width: int = LAPTOP_WIDTH) -> Page:
        self.page.evaluate("localStorage.clear()")  # it has the last picture's layout
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.goto(url)
        return self.page

    def shoot(self, frame: Locator, *marks: Mark, down_to: Locator | None = None) -> bytes:
        """A PNG of `frame`, cut off below the lowest mark or below `down_to`."""
        marked = [locator for mark in marks for locator in mark.locators]
        for locator in marked:
            locator.wait_for()
        if not self.page.get_by_role("menu").count():  # a menu closes when the mouse leaves it
            self.page.mouse.move(0, 0)  # away from anything that has a tooltip
        self.page.wait_for_function(IS_SETTLED)
        whole, wanted = Box.around(frame), Box.around(*marked, *([down_to] if down_to else []))
        crop = Box(whole.left, whole.top, whole.right, min(whole.bottom, wanted.bottom + 28))
        if Box.around(frame, *marked) != whole:
            raise UnfitPicture("A mark lies outside the picture.")
        text = self.page.locator("body").inner_text()
        if any(private in text for private in self._private):
            raise UnfitPicture("The page shows a path, an address or a secret of this machine.")
        boxes = [Box.around(*mark.locators, margin=mark.margin) for mark in marks]
        shot = self.page.screenshot(
            clip={"x": crop.left, "y": crop.top, "width": crop.width, "height": crop.height},
            animations="disabled",
        )
        picture = self._compose(shot, crop, dict(zip(marks, boxes, strict=True)))
        if len(picture) > MAX_BYTES:
            raise UnfitPicture(f"The picture has {len(picture):,} bytes. Crop it further.")
        return picture

    def _compose(self, shot: bytes, crop: Box, marks: dict[Mark, Box]) -> bytes:
        frames, legend = "", ""
        for number, (mark, box) in enumerate(marks.items(), 1):
            frames += (
                f'<div style="left: {box.left - crop.left + BORDER}px; width: {box.width}px; '
                f'top: {box.top - crop.top + BORDER}px; height: {box.height}px">'
                f'<b class="{mark.side}">{number}</b></div>'
            )
            legend += f"<p><b>{number}</b>{html.escape(mark.legend)}</p>"
        self._canvas.set_content(
            f'<style>{STYLE}</style><main style="width: {crop.width}px; padding: {BORDER}px">'
            f'<img src="{_data_url(shot)}">{frames}<section>{legend}</section></main>'
        )
        composed = self._canvas.locator("main").screenshot()
        width, pixels = self._canvas.evaluate(READ_PIXELS, _data_url(composed))
        return png.encode(base64.b64decode(pixels), width)


def _data_url(picture: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(picture).decode()}"
