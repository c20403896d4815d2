"""Every exercise's starter, solution and known answers, proved as `lab test` proves them."""

import pytest

from lab import course
from lab.course.layout import workspace_at
from lab.exercises import catalog
from lab.teaching import answers, proofs

CHECKOUT = workspace_at(course.home())
# An incident is slow to stage, and a test of its own walks through it from the starter.
SPECS = [spec for spec in catalog.load_all(CHECKOUT) if not spec.keeps_history]
EACH = pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)
ANSWERS = [answer for spec in SPECS for answer in answers.of_exercise(CHECKOUT, spec.folder)]


def case(answer):
    # A wrong answer is wrong on either runtime. Only a pass shows that the check works there.
    mark = pytest.mark.both_runtimes if answer.name == "solution.py" else pytest.mark.release
    name = answer.name.removesuffix(".py")
    return pytest.param(answer, id=f"{answer.exercise}-{name}", marks=mark)


@pytest.mark.parametrize("answer", [case(answer) for answer in ANSWERS])
def test_answer_gets_its_verdict(af, answer):
    proofs.require_right_verdict(answer, proofs.check(af.workspace, answer))


@EACH
def test_the_known_answers_are_distinct_programs_and_the_wrong_ones_expect_words(spec):
    _, solution, *known = answers.of_exercise(CHECKOUT, spec.folder)
    assert len({answer.code for answer in (solution, *known)}) == 1 + len(known)
    assert {answer.should_pass for answer in known} == {True, False}
    for answer in known:
        compile(answer.code, str(answer), "exec")
        assert bool(answer.expect) != answer.should_pass, answer
