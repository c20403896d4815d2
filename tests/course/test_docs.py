"""The manual's links, and the references to it, lead somewhere."""

import re

import pytest

from lab import course
from lab.course import install

ROOT = course.home()
PAGES = sorted((ROOT / "docs").glob("*.md"))
CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.M | re.S)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each link within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page))
    return [((page.parent / (name or page.name)).resolve(), anchor) for name, anchor in found]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES], ids=lambda page: page.name
)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in links(page):
        assert file.is_file()
        if anchor and file.suffix == ".md":
            assert anchor in anchors(file)


def test_the_readme_lists_every_page():
    assert set(PAGES) - {file for file, _ in links(ROOT / "README.md")} == set()


def test_the_pages_that_code_and_lessons_name_are_in_every_workspace():
    named = {
        name
        for pattern in ("lab/**/*.py", "tools/*.py", "notebooks/*.ipynb")
        for file in ROOT.glob(pattern)
        for name in re.findall(r"\bdocs/[\w-]+\.md", file.read_text(encoding="utf-8"))
    }
    assert "docs/helpers.md" in named
    assert named - install.files().keys() == set()
