"""Mistakes that are made while the file is parsed, and of which a run shows no sign."""

from collections.abc import Iterator

from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.wording import listed, redact
from lab.diagnosis.source import no_effect as without_effect
from lab.diagnosis.source import outside, parse_time
from lab.diagnosis.topics import Topic


@finds(
    Section.GREEN,
    "template-used-early",
    "Python slices, converts or tests a template when the file is parsed",
)
def template_used_early(facts: Facts) -> Iterator[Diagnosis]:
    for place in facts.source.own(parse_time.templates_used_early):
        yield Diagnosis(
            "template-used-early",
            f"Python works on the string `{redact(place.text)}`, not on its rendered value.",
            f"It is in {facts.file}, line {place.line}.\n"
            "That line runs when the file is parsed, and Jinja is rendered only as a task starts.",
            "Do it inside the braces, as in `{{ ds.split('-')[0] }}`, or inside a task.",
            Topic.TEMPLATES,
        )


@finds(
    Section.GREEN,
    "unsteady-value",
    "Tasks share a time or a random value from the top level of the file",
)
def unsteady_value(facts: Facts) -> Iterator[Diagnosis]:
    for place in facts.source.own(parse_time.unsteady_values):
        if place.name not in facts.run.conf_keys:
            subject = f"the param {place.name!r}" if place.name else f"`{redact(place.text)}`"
            yield Diagnosis(
                "unsteady-value",
                f"Each task gets a different value for {subject}.",
                f"`{redact(place.text)}` is in {facts.file}, line {place.line}.\n"
                "That line runs at each parse, and every task parses the file again.",
                "Use what belongs to the run, such as `run_id` or `logical_date`. Or compute the "
                "value in one task, and pass it to the others.",
                Topic.TOP_LEVEL_CODE,
            )


@finds(
    Section.GREEN,
    "missed-default-args",
    "A task is created outside the DAG, and added without `default_args`",
)
@finds(
    Section.GREEN, "task-outside-dag", "A task is created outside the DAG, and never added to it"
)
def task_outside(facts: Facts) -> Iterator[Diagnosis]:
    code = facts.source.code
    fix = (
        "Create the task inside the `with DAG(...)` block or the `@dag` function, or give it "
        "`dag=`."
    )
    for place in outside.tasks_outside(code):
        evidence = f"It is in {facts.file}, line {place.line}."
        if place.text in facts.definitions:
            dags = facts.source.dags[:1]
            if missed := [
                n for dag in dags for n in outside.missed_defaults(code, dag, place.node)
            ]:
                what = f"{place.text} did not get the DAG's `default_args`: {listed(missed)}."
                evidence += (
                    "\nIt is created outside the DAG, and adding it later applies no defaults."
                )
                yield Diagnosis("missed-default-args", what, evidence, fix, Topic.WRITING_A_DAG)
        elif len(code.dags) == 1 and facts.definitions:
            what = f"{place.text} never runs: it is created outside the DAG, with no dependencies."
            yield Diagnosis("task-outside-dag", what, evidence, fix, Topic.WRITING_A_DAG)


def no_effect(facts: Facts) -> Iterator[str]:
    """The same that the scan finds. It may be harmless in this run, so these are notes."""
    for place in facts.source.own(without_effect.find):
        yield redact(f"{place.message} ({facts.file}, line {place.line}.) {place.instead}")
