"""The lessons' pictures, and their way to a learner."""

import re
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import nbformat
import pytest

from lab import course
from lab.course import copies
from lab.course.layout import workspace_at
from tests.display.colours import contrast
from tools import pictures
from tools.pictures import kit

DRAWN = pictures.files()


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("[!.]*")}


def test_the_committed_diagrams_are_those_that_the_tool_writes():
    committed = {file.name: file.read_text("utf-8") for file in pictures.FOLDER.glob("*.svg")}
    stale = [name for name in committed | DRAWN if committed.get(name) != DRAWN.get(name)]
    assert stale == [], "Run `python -m tools.pictures`."


@pytest.mark.parametrize("name", DRAWN)
def test_a_diagram_has_only_what_an_img_shows_offline_and_no_small_text(name):
    svg = ElementTree.fromstring(DRAWN[name])
    shapes = {"svg", "title", "style", "rect", "path", "polygon", "circle", "text", "tspan"}
    assert {element.tag.partition("}")[2] for element in svg.iter()} <= shapes
    assert not re.search(r"href|url\(|@import|@font-face|`|\*\*", DRAWN[name].partition("-->")[2])
    assert min(int(text.get("font-size")) for text in svg.findall("{*}text")) >= 13
    background = svg.find("{*}rect")
    assert "fill-page" in background.get("class")
    assert float(background.get("height")) == int(svg.get("height")) - 1


@pytest.mark.parametrize("scheme", [0, 1], ids=["light", "dark"])
def test_the_palette_can_be_read(scheme):
    colour = {name: pair[scheme] for name, pair in kit.PALETTE.items()}
    for ground in ("page", "panel", "blue-tint", "orange-tint"):
        for text in ("ink", "quiet", "blue", "orange"):
            assert contrast(colour[text], colour[ground]) >= 4.5, (text, ground)
        assert contrast(colour["line"], colour[ground]) >= 3


def test_every_diagram_is_in_a_lesson_and_every_picture_of_a_lesson_exists_and_has_alt_text():
    shown = [
        picture
        for file in pictures.FOLDER.parent.glob("*.ipynb")
        for cell in nbformat.read(file, as_version=4).cells
        if cell.cell_type == "markdown"
        for picture in re.findall(r"!\[(.*?)\]\(pictures/([^)]+)\)", cell.source)
    ]
    assert set(DRAWN) - {name for _, name in shown} == set()
    assert {name for _, name in shown} - set(contents(pictures.FOLDER)) == set()
    assert [name for words, name in shown if len(words.split()) < 5] == []


def test_a_workspace_and_its_copies_get_every_picture_and_its_later_versions(tmp_path):
    workspace = workspace_at(tmp_path)
    course.lay_out(workspace.root)
    published, own = tmp_path / "notebooks/pictures", copies.folder_of(workspace) / "pictures"
    copies.update(workspace)
    assert contents(own) == contents(published) == contents(pictures.FOLDER)
    assert {file.suffix for file in own.iterdir()} == {".svg", ".png"}
    (published / "limits.svg").write_text(DRAWN["callbacks.svg"], "utf-8")
    (own / "components.svg").unlink()
    copies.update(workspace)
    assert contents(own) == contents(published)


@pytest.mark.wheel
def test_the_wheel_has_every_picture(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=course.home(), check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    folder = zipfile.Path(wheel, "lab/_course/notebooks/pictures/")
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == contents(pictures.FOLDER)
