"""Tasks that ran with a wrong value, and had no reason to fail for it."""

import re
from collections.abc import Iterator
from datetime import timedelta

from lab.diagnosis.explain.explanation import Diagnosis
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.index import Section, finds
from lab.diagnosis.explain.records import Gap, Task
from lab.diagnosis.explain.wording import listed, nearest, redact
from lab.diagnosis.source import settings
from lab.diagnosis.topics import Topic

# Only over Airflow's own names: other tools, such as dbt and docker, have braces of their own.
CONTEXT = (
    r"(?:(?:ds|ts)(?:_nodash\w*)?|run_id|(?:logical_date|data_interval_(?:start|end))"
    r"|(?:params|macros|ti|task_instance|dag_run|dag|task|conn)(?=[.\[])|var\.(?:value|json))"
    r"\b[^{}\n]{0,120}?"
)
JINJA = re.compile(rf"\{{\{{-? *{CONTEXT}\}}\}}")
# With both spaces, which the field of a Python format string never has.
ONE_PAIR = re.compile(rf"(?<![{{$])\{{ {CONTEXT}(?<= )\}}(?!\}})")
ESCAPED = re.compile(r"""\{%-? *raw\b|\{\{ *\\?["']""")


def unrendered(facts: Facts) -> Iterator[Diagnosis]:
    """One for each task, from what it was given or else from its code."""
    for task in _ran(facts):
        rules = (_eaten_braces, _left_in_field, _not_templated)
        if diagnosis := next(filter(None, (rule(facts, task) for rule in rules)), None):
            yield diagnosis


def notes(facts: Facts) -> Iterator[str]:
    yield from _clock_reads(facts)
    yield from _empty_interval(facts)
    for key in facts.run.conf_keys:
        unset = set(facts.version.params) - set(facts.run.conf_keys)
        if key not in facts.version.params and (meant := nearest(key, unset, cutoff=0.8)):
            yield f"The conf has {redact(key)!r} and not {meant!r}, so that param kept its default."


def _ran(facts: Facts) -> list[Task]:
    """One instance of each task that ran: one with braces left, if any has them."""
    by_id: dict[str, Task] = {}
    for task in facts.tasks_in("success", "failed"):
        has_run = task.try_number and not task.stub
        if has_run and (task.task_id not in by_id or _in_fields(task, JINJA)):
            by_id[task.task_id] = task
    return list(by_id.values())


def _in_fields(task: Task, pattern: re.Pattern[str]) -> tuple[str, str] | None:
    """The first rendered field that has the pattern, and the text that matches."""
    for field, value in task.rendered.items():
        if match := pattern.search(str(value)):
            return field, redact(match[0])
    return None


@finds(
    Section.GREEN,
    "eaten-braces",
    "A task got `{ ds }`: an f-string removed a pair of braces, or one was written",
)
def _eaten_braces(facts: Facts, task: Task) -> Diagnosis | None:
    if "{{" in facts.text and (places := facts.source.eaten_braces(task.task_id)):
        text = redact(places[0].text)
        # The code may be newer than the run, or the text never used.
        if not task.rendered or any(
            places[0].text in str(value) for value in task.rendered.values()
        ):
            return Diagnosis(
                "eaten-braces",
                f"{task.task_id} got the string `{text}`, not its value: an f-string or `.format` "
                "removed a pair of braces.",
                f"It is in {facts.file}, line {places[0].line}.",
                "Write four braces on each side, as in `{{{{ ds }}}}`, or use a plain string.",
                Topic.TEMPLATES,
            )
    if not (in_field := _in_fields(task, ONE_PAIR)):
        return None
    field, text = in_field
    if text not in redact(facts.templates(task.task_id).get(field, "")) + facts.text:
        return None  # it came as data
    return Diagnosis(
        "eaten-braces",
        f"{task.task_id} got the string `{text}`, not its value: Jinja needs two pairs of braces.",
        f"It is in its `{field}`.",
        f"Write `{{{text}}}`. In an f-string, which removes one pair, write four on each side.",
        Topic.TEMPLATES,
    )


@finds(
    Section.GREEN,
    "unrendered-jinja",
    "Jinja came from a param, a Variable, an XCom or a mapped value",
)
def _left_in_field(facts: Facts, task: Task) -> Diagnosis | None:
    if not (in_field := _in_fields(task, JINJA)):
        return None
    field, text = in_field
    definition = facts.definition(task.task_id)
    template = facts.templates(task.task_id).get(
        field, facts.text if Gap.TEMPLATES in facts.gaps else ""
    )
    # The author may have kept the braces on purpose.
    if any(ESCAPED.search(code) for code in _templates_up_to(facts, task)) or settings.uses_literal(
        facts.source, task.task_id
    ):
        return None
    why = (
        "A field is rendered once, so Jinja inside a param, a Variable or an XCom is not rendered."
    )
    if definition.mapped_over is not None and text not in template:
        why = "Airflow does not render the values that a task is mapped over."
    return Diagnosis(
        "unrendered-jinja",
        f"{task.task_id} got the string `{text}` in its `{field}`, not its value.",
        why,
        f"Write `{text}` in the field itself, or compute the value in a task.",
        Topic.TEMPLATES,
    )


def _templates_up_to(facts: Facts, task: Task) -> Iterator[str]:
    if Gap.TEMPLATES in facts.gaps:
        yield facts.text
    for task_id in (task.task_id, *facts.upstream(task.task_id)):
        yield from facts.templates(task_id).values()


@finds(
    Section.GREEN,
    "untemplated-field",
    "Jinja is in an argument that is not templated, or in a function's body",
)
def _not_templated(facts: Facts, task: Task) -> Diagnosis | None:
    if Gap.TEMPLATES in facts.gaps:
        return None
    templates = facts.templates(task.task_id)
    places = facts.source.untemplated_jinja(task.task_id, templates) if "{{" in facts.text else []
    # An operator may keep an argument under another name, which is templated.
    places = [
        candidate
        for candidate in places
        if not any(candidate.text in text for text in templates.values())
    ]
    if not places:
        return None
    place = places[0]
    evidence = f"It is in {facts.file}, line {place.line}."
    where = "Airflow does not render Jinja in the body of a function"
    fix = "Take the value from the context: give the function an argument such as `ds`."
    topic = Topic.TEMPLATES
    if place.name and not templates:
        where, topic = "its operator has no templated fields", Topic.OWN_OPERATORS
        fix = f'If the class is your own, give it `template_fields = ("{place.name}",)`.'
    elif place.name:
        where = f"its `{place.name}` is not a templated field"
        evidence += f"\nIts templated fields: {listed(templates)}"
        fix = (
            "Move the template to one of those, or add this field to the class's `template_fields`."
        )
    what = f"{task.task_id} got the string `{redact(place.text)}`, not its value: {where}."
    return Diagnosis("untemplated-field", what, evidence, fix, topic)


def _clock_reads(facts: Facts) -> Iterator[str]:
    run = facts.run
    due = run.data_interval_end or run.logical_date
    if not (run.logical_date and due):
        return
    for task in _ran(facts):
        late = task.start_date and task.start_date - due >= timedelta(days=1)
        if (late or run.run_type == "backfill") and (
            places := facts.source.clock_reads(task.task_id)
        ):
            yield (
                f"This run is for {facts.label(run.logical_date)}, but {task.task_id} reads the "
                f"clock (`{redact(places[0].text)}`, {facts.file}, line {places[0].line}) and "
                "never the run's own date. To work on that date, use `ds` or `logical_date`."
            )


def _empty_interval(facts: Facts) -> Iterator[str]:
    start, end = facts.run.data_interval_start, facts.run.data_interval_end
    if not start or start != end or not facts.version.periodic:
        return
    templates = (
        text for task_id in facts.definitions for text in facts.templates(task_id).values()
    )
    code = " ".join([facts.text, *templates])
    if "data_interval_start" in code and "data_interval_end" in code:
        yield (
            "The run's `data_interval_start` and `data_interval_end` are equal, so nothing lies "
            "between them. `CronDataIntervalTimetable` gives each run a data interval."
        )
