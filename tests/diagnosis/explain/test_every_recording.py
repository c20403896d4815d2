"""What holds for every explanation."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from lab.diagnosis.explain import rules
from tests.diagnosis.explain import recordings
from tests.diagnosis.explain.record import GROUPS

SCREEN = 40
ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("group", GROUPS)
def test_every_task_that_did_not_succeed_is_accounted_for_within_a_screen(group):
    for case, facts in recordings.load(group).items():
        text = str(recordings.explain(case, facts))
        assert len(text.splitlines()) <= SCREEN
        assert "no reason" not in text
        if facts.ended and " more" not in text:
            missing = [t.name for t in facts.tasks if t.state != "success" and t.name not in text]
            assert not missing, case


def test_airflows_own_examples_raise_no_alarm():
    cases = recordings.load("examples")
    assert {facts.run.state for facts in cases.values()} == {"success", ""}
    assert {case: recordings.explain(case, facts).diagnoses for case, facts in cases.items()} == (
        dict.fromkeys(cases, ())
    )


@pytest.mark.parametrize("state", ["skipped", "failed", "upstream_failed", "scheduled", None])
def test_a_chain_of_a_thousand_tasks_fits_a_screen(state):
    facts = recordings.load("waiting")["why_slow"]
    [task], definition = facts.tasks, facts.definition("work")
    names = ["work", *(f"t{number}" for number in range(999))]
    chain = {b: replace(definition, upstream=(a,)) for a, b in pairwise(names)}
    tasks = (task, *(replace(task, task_id=name, state=state) for name in chain))
    facts = replace(facts, definitions=facts.definitions | chain, tasks=tasks)
    assert rules.obstacle(facts, "t998") is None
    assert len(str(rules.of_run(facts)).splitlines()) <= SCREEN


@pytest.mark.parametrize("group", GROUPS)
def test_a_recording_tells_nothing_of_the_machine_that_made_it(group):
    text = (recordings.HERE / "recorded" / f"{group}.json").read_text()
    assert not re.findall(r"(?<![\w:/])/(?:home|Users|root|var|opt|tmp/\w+/)[\w/.-]*", text)
    assert not re.findall(r"eyJ\w+|services/alerts/\w+", text)


def test_the_docs_list_every_rule():
    docs = (ROOT / "docs" / "explain.md").read_text(encoding="utf-8")
    code = "".join(file.read_text() for file in (ROOT / "lab/diagnosis/explain").glob("*.py"))
    names = set(re.findall(r'(?:Diagnosis|Cause|Limit)\(\s*"([a-z-]+)"', code))
    assert len(names) > 40
    assert not [name for name in names if f"`{name}`" not in docs]
