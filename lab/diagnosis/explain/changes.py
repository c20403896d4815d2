"""Values that reached a task as something other than they were. That may be meant, so notes."""

import ast
import re
from collections.abc import Iterator

from lab.api.recorded import IN_TEMPLATE, RETURN_VALUE, Given, Lookup, Origin, Try, Value
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.records import Task
from lab.diagnosis.explain.wording import redact
from lab.diagnosis.readback import values
from lab.masking import HIDDEN

ONE_LOOKUP = re.compile(
    r"""["']\s*\{\{\s*(\w+\.xcom_pull\([^()]*\)|var\.\w+\.\w+|[\w.]+)"""
    r"""(?P<part>(\[[^]]+\]|\.\w+|\.get\([^()]*\))*)\s*\}\}\s*["']"""
)


def notes(facts: Facts) -> Iterator[str]:
    for task, record in facts.first_recorded:
        for given in record.given:
            if note := by_template(record, given):
                yield redact(f"{task.task_id} {note}")
        for pull in values.answered(record.lookups):
            if (
                (before := _as_stored(facts, task, pull))
                and pull.value
                and _differ(before, pull.value)
            ):
                yield redact(
                    f"{task.task_id} got {values.shown(pull.value)} as {values.name_of(pull)}, "
                    f"which had been {values.shown(before)}. An XCom is stored as JSON."
                )


def by_template(record: Try, given: Given) -> str:
    """Only where the template is one look-up and no more, so that nothing else changed the type."""
    if given.origin is not Origin.TEMPLATE or not (value := given.value):
        return ""
    if not (written := ONE_LOOKUP.fullmatch(given.source)):
        return ""
    start = f"got `{given.name}` as {values.shown(value)} from the template {given.source}"
    asked = [each for each in record.lookups if each.place == IN_TEMPLATE and each.value]
    read = next((each for each in asked if (each.task_id or each.key) in given.source), None)
    before = read.value if read and not written["part"] else None
    if read and before and before.type != value.type:
        note = f"{start}, although {values.name_of(read)} is a {before.type}. "
        if before.type == "str" and "var.json" not in given.source:
            return (
                f"{note}`render_template_as_native_obj` converts a string that looks like a "
                "Python literal."
            )
        if value.type == "str" and read.kind == "XCom":
            return (
                f"{note}A template gives a string. To keep the type, pass the task's `.output`, as "
                f"in `{read.task_id}.output`, or give the DAG `render_template_as_native_obj=True`."
            )
    # A number, on the other hand, may well have been a string from the start.
    if value.type == "str" and (kind := _reads_as(value)) in ("list", "dict", "bool", "None"):
        return (
            f"{start}. A template gives a string, even if it looks like {kind}. Convert it in "
            "the task, or give the DAG `render_template_as_native_obj=True`."
        )
    return ""


def _reads_as(value: Value) -> str:
    """The type that a string's content would have as Python, if that is not a string."""
    inner = value.text[1:-1]
    if value.text.endswith("…"):
        return {"[": "list", "{": "dict"}.get(inner[:1], "")
    try:
        read = ast.literal_eval(ast.literal_eval(value.text))
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return ""
    return "" if isinstance(read, str) else "None" if read is None else type(read).__name__


def _as_stored(facts: Facts, task: Task, pull: Lookup) -> Value | None:
    """The value as its one source gave it to Airflow."""
    if pull.kind != "XCom" or pull.is_of_other_run or pull.dag_id not in (None, facts.dag_id):
        return None
    sources = facts.instances([pull.task_id or ""])
    if len(sources) != 1 or sources[0].map_index >= 0 or sources[0].iteration:
        return None
    stored, began = sources[0].end_date, task.start_date
    record = facts.recorded.get(sources[0].name)
    if not record or record.is_cut or not (stored and began and stored <= began):
        return None  # it may have pushed another value since
    pushed = {each.name: each.value for each in record.pushed}
    return (
        record.result
        if pull.key == RETURN_VALUE and pull.key not in pushed
        else pushed.get(pull.key)
    )


def _differ(before: Value, after: Value) -> bool:
    is_known = not any(sign in before.text + after.text for sign in (HIDDEN, "<", "…"))
    # By their characters in any order, since keys that became strings are sorted anew.
    return is_known and before.type != "None" and sorted(before.text) != sorted(after.text)
