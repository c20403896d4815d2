"""The shape that keeps a lesson short, hands-on and unspoiled."""

import ast
import builtins
import re
from itertools import pairwise

import nbformat
import pytest

from lab import course
from lab.course.layout import workspace_at
from lab.exercises import catalog

LESSONS = sorted((course.home() / "notebooks").glob("*.ipynb"))
SPECS = catalog.load_all(workspace_at(course.home()))
CAPSTONES = {"07_on_call", "15_project"}  # one long exercise each
MAX_CELLS = 40
CHOICE = re.compile(
    r"<details><summary>([A-D])\. (.+?)</summary>\n\n"
    r"> \*\*(Right|Not quite)\.\*\* (.+?)\n\n</details>",
    re.S,
)
pytestmark = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def cells(path):
    return nbformat.read(path, as_version=4).cells


def prose(path):
    return [cell.source for cell in cells(path) if cell.cell_type == "markdown"]


def exercises(path):
    """The name of each exercise, by the number of the cell that opens it."""
    return {
        number: found[1]
        for number, cell in enumerate(cells(path), 1)
        if cell.cell_type == "code"
        and ".check()" not in cell.source
        and (found := re.search(r'lab\.exercise\("(\w+)"', cell.source))
    }


def test_it_is_short(path):
    assert len(cells(path)) <= MAX_CELLS


def test_the_learner_types_early_and_often(path):
    numbers = list(exercises(path))
    assert len(numbers) >= (1 if path.stem in CAPSTONES else 2)
    assert numbers[0] <= 18
    assert all(second - first - 1 <= 14 for first, second in pairwise(numbers))


def test_it_opens_its_own_exercises_in_their_order(path):
    opened = list(dict.fromkeys(exercises(path).values()))
    assert opened == [spec.name for spec in SPECS if spec.lesson == path.stem]


def test_each_check_names_its_own_exercise_and_needs_no_other_cell(path):
    opened, checked = exercises(path), set()
    for number, cell in enumerate(cells(path), 1):
        if cell.cell_type == "code" and ".check()" in cell.source:
            name = opened[max(earlier for earlier in opened if earlier < number)]
            call = f'lab.exercise("{name}")'
            assert cell.source in (f"{call}.check()", f"{name} = {call}\n{name}.check()")
            checked.add(name)
    assert checked == set(opened.values())


def test_each_exercise_is_kept_under_its_own_name(path):
    """So that `.hint()` acts on it, whichever cell ran last.

    The import lets the card's buttons, which run this cell, work after a kernel restart.
    """
    for number, name in exercises(path).items():
        code = f'import lab\n\n{name} = lab.exercise("{name}")\n{name}'
        assert cells(path)[number - 1].source == code


def test_each_predict_has_choices_that_answer_back(path):
    for text in prose(path):
        for predict in text.split("**Predict:**")[1:]:
            choices = CHOICE.findall(predict)
            assert 2 <= len(choices) == predict.count("<details>"), predict
            assert "".join(letter for letter, *_ in choices) == "ABCD"[: len(choices)], predict
            assert [verdict for _, _, verdict, _ in choices].count("Right") == 1, predict
            # Markdown is not rendered in a <summary>.
            assert [words for _, words, *_ in choices if "`" in words] == []
    assert path.stem in CAPSTONES or "**Predict:**" in "".join(prose(path))


def test_each_exercise_has_a_heading_of_its_own(path):
    for number in exercises(path):
        before = cells(path)[number - 2]
        assert before.cell_type == "markdown", number
        assert re.findall(r"^#+ (.+)", before.source, re.M)[-1].startswith("Exercise: ")


def test_each_solution_is_explained(path):
    assert [spec.name for spec in SPECS if spec.lesson == path.stem and not spec.explanation] == []


def test_each_picture_has_alt_text(path):
    for alt in re.findall(r"!\[([^]]*)\]\(", "\n".join(prose(path))):
        assert len(alt.split()) >= 8, alt


def test_it_ends_with_links_to_airflows_docs(path):
    assert "](https://airflow.apache.org/docs/" in prose(path)[-1].partition("## Read more")[2]


def test_it_is_in_plain_international_english(path):
    texts = [*prose(path)]
    for spec in SPECS:
        if spec.lesson == path.stem:
            texts += [spec.title, spec.task, *spec.hints]
    words = re.sub(r"`[^`]+`|\]\([^)]+\)", "", "\n".join(texts))
    local = r"\b(?:tills?|takings|fortnights?|whilst|amongst|h[eo]lds? (?:\w+ ){0,3}against)\b"
    assert re.findall(local, words, re.I) == []


def test_a_link_to_a_heading_leads_to_one(path):
    for name, anchor in re.findall(r"\]\((\w+\.ipynb)?#(\S+?)\)", "\n".join(prose(path))):
        headings = re.findall(
            r"^#+ (.+)$", "\n".join(prose(path.with_name(name or path.name))), re.M
        )
        # JupyterLab's anchor is the heading's text, with hyphens for spaces.
        assert anchor in [heading.replace("`", "").replace(" ", "-") for heading in headings]


def test_it_links_to_the_glossary_and_the_helpers_reference(path):
    text = "".join(prose(path))
    assert "](../docs/glossary.md" in text
    assert "](../docs/helpers.md" in text


def test_its_dags_are_tagged_with_its_number(path):
    tag = f'"lesson-{path.stem[:2]}"'
    files = [cell.source for cell in cells(path) if re.match(r"%%dag \S+\.py\n", cell.source)]
    for spec in SPECS:
        if spec.lesson == path.stem:
            files += [spec.code("starter").decode(), spec.code("solution").decode()]
    assert [code for code in files if re.search(r"\bDAG\(|@dag\b", code) and tag not in code] == []


def test_after_a_restart_a_section_needs_only_the_first_cell(path):
    first, known = None, set()
    for cell in cells(path):
        if cell.cell_type == "markdown":
            if first and re.search(r"^## ", cell.source, re.M):
                known = set(first)
        elif not cell.source.startswith("%%"):
            used, defined = set(), set()
            for node in ast.walk(ast.parse(re.sub(r"^[%!].*", "", cell.source, flags=re.M))):
                if isinstance(node, ast.Name):
                    (used if isinstance(node.ctx, ast.Load) else defined).add(node.id)
                elif isinstance(node, ast.alias):
                    defined.add((node.asname or node.name).split(".")[0])
                elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler):
                    defined.add(node.name)
                elif isinstance(node, ast.arg):
                    defined.add(node.arg)
            known |= defined
            first = first or defined
            assert used - known - {*dir(builtins), "display"} == set(), cell.source
