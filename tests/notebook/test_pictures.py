"""The lessons' pictures in a browser. No Airflow is needed."""

import base64
import itertools
import shutil

import pytest
from playwright.sync_api import expect

from lab import course
from lab.course import copies, learning_path
from lab.course.layout import project_at, workspace_at
from lab.notebook import jupyterlab
from tests.notebook.learner import Learner
from tools import pictures
from tools.pictures import kit

LESSON = "00_first_dag.ipynb"
# Each text's box, as wide as a font with 4% wider letters would make it, and each rectangle's.
BOXES = """() => {
  const sides = b => [b.x, b.y, b.x + b.width, b.y + b.height]
  const widened = text => {
    const [left, top, right, bottom] = sides(text.getBBox()), x = text.x.baseVal[0].value
    return [text.textContent, [x + (left - x) * 1.04, top + 1, x + (right - x) * 1.04, bottom - 1]]
  }
  return [
    [...document.querySelectorAll("text")].map(widened),
    [...document.querySelectorAll("rect")].map(rect => sides(rect.getBBox())),
  ]
}"""
COLOUR_OF = """async address => {
  const image = new Image()
  image.src = address
  await image.decode()
  const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d")
  canvas.drawImage(image, 0, 0)
  return [...canvas.getImageData(image.width >> 1, 6, 1, 1).data.slice(0, 3)]
}"""


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def inside(a, b):
    return b[0] <= a[0] and b[1] <= a[1] and a[2] <= b[2] and a[3] <= b[3]


def test_no_text_touches_another_or_leaves_its_box(page):
    faults = []
    for name, svg in pictures.files().items():
        page.set_content(svg)
        texts, rects = page.evaluate(BOXES)
        for (words, box), (others, other) in itertools.combinations(texts, 2):
            if overlap(box, other):
                faults.append((name, words, others))
        for words, box in texts:
            # The box that a text stands on is the last one that it touches.
            ground = [rect for rect in rects if overlap(box, rect)][-1]
            if not inside(box, ground) and not words.isdigit():  # a step's number is on a corner
                faults.append((name, words))
    assert faults == []


def in_the_course(folder):
    course.lay_out(folder)
    return workspace_at(folder)


def on_a_teams_path(folder):
    shutil.copytree(course.home() / "tests/samples/team_repo", folder)
    (folder / learning_path.FILE).parent.mkdir(exist_ok=True)
    (folder / learning_path.FILE).write_text(LESSON)
    return project_at(folder)


@pytest.mark.parametrize("made", [in_the_course, on_a_teams_path])
def test_a_lessons_pictures_show_and_follow_jupyterlabs_theme(made, page, tmp_path):
    workspace = made(tmp_path / "내 lab")
    workspace.make_private()
    copies.update(workspace)
    learner = Learner(page)

    def background(image):
        shot = base64.b64encode(image.screenshot()).decode()
        return "#" + bytes(page.evaluate(COLOUR_OF, f"data:image/png;base64,{shot}")).hex()

    with jupyterlab.serving(workspace, open_browser=False) as server:
        address, token = server.url.partition("/lab")[0], server.url.partition("?")[2]
        page.goto(f"{address}/lab/tree/{copies.FOLDER}/{LESSON}?{token}")
        learner.switch_to(LESSON)
        images = learner.document.locator(".jp-MarkdownCell img[alt]:not([alt=''])")
        expect(images).to_have_count((course.home() / "notebooks" / LESSON).read_text().count("!["))
        for image in images.all():
            expect(image).not_to_have_js_property("naturalWidth", 0)
        diagram = learner.document.locator("img[src*='components.svg']")
        light = background(diagram)
        learner.menu("Settings", "Theme")
        page.locator(".lm-Menu-itemLabel").get_by_text("JupyterLab Dark", exact=True).click()
        expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        assert (light, background(diagram)) == kit.PALETTE["page"]
        page.goto("about:blank")
