"""The glossary is in order, and sends the reader to a lesson that uses each term."""

import re

import nbformat
import pytest

from lab import course

PAGE = course.home() / "docs/glossary.md"
ENTRIES = re.findall(r"^\| \*\*(.+?)\*\* \|.*\]\((.+)\) \|$", PAGE.read_text("utf-8"), re.M)


def test_the_terms_are_in_alphabetical_order():
    terms = [term.partition(",")[0].strip("`").replace("_", " ").lower() for term, _ in ENTRIES]
    assert terms and terms == sorted(terms)


@pytest.mark.parametrize("lesson", sorted({lesson for _, lesson in ENTRIES}))
def test_the_lesson_uses_its_terms(lesson):
    cells = nbformat.read(PAGE.parent / lesson, as_version=4).cells
    prose = " ".join(cell.source for cell in cells if cell.cell_type == "markdown").lower()
    terms = [term for entry, at in ENTRIES if at == lesson for term in entry.split(", ")]
    assert [term for term in terms if term.lower() not in prose] == []
