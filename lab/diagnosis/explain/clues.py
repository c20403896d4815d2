"""Where no rule names a cause: the few facts in which the author is most likely to see it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice

from lab.api import describing
from lab.api.recorded import Argument, Given, Origin, Try
from lab.diagnosis.explain import changes, failures, skips
from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.records import Task
from lab.diagnosis.explain.wording import listed, redact
from lab.diagnosis.readback import alerts, arguments, schedule, values
from lab.diagnosis.readback.values import Row
from lab.display.text import cut

MAX_INPUTS, MAX_ARGUMENTS = 5, 2  # of a task that failed
MAX_TASKS, MAX_ROWS, MAX_OPERATORS, MAX_ALERTS = 8, 5, 3, 3  # of a run in which none did
MAX_PRINTED, MAX_SETTING = 150, 40  # characters
NO_SETTINGS = {"python_callable", "op_args", "op_kwargs", "owner", "start_date", "outlets"}
STEM = 6  # letters, by which "statement" and "statements" are one word
COMMON_WORDS = re.compile(
    "that|this|with|from|have|been|will|when|which|only|your|error|failed|exception|returned"
    "|return|command|task|airflow|none|true|false|value|default|time|exit|code|zero"
)


def of_run(facts: Facts) -> Iterator[str]:
    if failed := [task for task in facts.tasks_in("failed") if not task.stub]:
        yield from _of_failed(facts, failed[0])
    else:
        yield from islice(_how_each_came_to_run(facts), MAX_OPERATORS)
        yield from _of_the_run(facts)
        yield from _of_each_task(facts)
        if not facts.recorded:
            yield from _as_rendered([task for task in facts.ordered if task.map_index <= 0])
        if facts.run.state == "success":
            yield from _defaults(facts)
    if not facts.is_remote and (account := alerts.account(facts)).alerts:
        called = [alert for alert in account if alert.calls]
        uncalled = [alert for alert in account if not alert.calls and not failed]
        yield from map(str, [*called, *uncalled][:MAX_ALERTS])
        yield from account.inbox[:MAX_ALERTS] if called else ()


def _of_failed(facts: Facts, task: Task) -> Iterator[str]:
    if not (record := facts.recorded.get(task.name)):
        yield from _as_rendered([task])
        return
    # The evidence, or the note on a changed type, has said these.
    said = {variable.name for variable in record.variables}
    unsaid = [
        given
        for given in record.given
        if not changes.by_template(record, given)
        and not (given.name in said and given.origin in (Origin.CODE, Origin.CONTEXT))
    ]
    rows = values.of_try(task.name, replace(record, given=tuple(unsaid)))
    inputs = [row for row in rows if row.action in (values.GIVEN, values.ASKED)]
    if parts := [*_settings(record), *_in_brief(inputs, MAX_INPUTS)]:
        yield f"{task.name} {'; '.join(parts)}."
    elif not record.given:
        yield f"{task.name} was given no value, and asked Airflow for none."
    error = failures.exception_of(facts, task)
    if error and not record.argument("python_callable"):
        words = failures.last_output(facts, task, error) or f"{error.type} {error.message}"
        for argument in _most_telling(record, words):
            yield redact(f"In {task.name}, {arguments.in_words(argument)}")
    elif printed := facts.output(task):
        yield redact(f"The last line that {task.name} printed: {cut(printed[-1], MAX_PRINTED)}")


def _as_rendered(tasks: list[Task]) -> Iterator[str]:
    """Without a record, Airflow's own rendered fields are all that is known."""
    for task in tasks[-MAX_TASKS:]:
        fields = [
            f"{name} = {cut(describing.describe(value, name).text, values.MAX_TEXT)}"
            for name, value in task.rendered.items()
            if value not in (None, [], {}, "()", "NOTSET")
        ]
        if fields and not task.stub:
            yield redact(f"{task.name} was given {'; and '.join(fields[:MAX_ROWS])}.")


def _in_brief(rows: list[Row], most: int) -> Iterator[str]:
    """What a task returned or did not get is kept first, and what the author wrote out last."""

    def rank(row: Row) -> tuple[bool, bool]:
        is_written = row.origin in (values.ORIGINS[Origin.CODE], values.ORIGINS[Origin.CONTEXT])
        return bool(row.value) and row.action != values.RETURNED, is_written

    kept = sorted(rows, key=rank)[:most]
    for action, same in groupby((row for row in rows if row in kept), lambda row: row.action):
        first, *rest = (redact(row.brief) for row in same)
        yield "; and ".join([first, *(words.removeprefix(f"{action} ") for words in rest)])


def _settings(record: Try) -> Iterator[str]:
    """The arguments that were given, and are not templated."""
    templated = {given.name.partition("[")[0] for given in record.given} | NO_SETTINGS
    given = [
        f"`{each.name}={cut(each.value.text, MAX_SETTING)}`"
        for each in record.arguments
        if each.origin is not Origin.DEFAULT and each.name not in templated
    ]
    if given:
        yield redact(f"has {listed(given)}")


def _most_telling(record: Try, error: str) -> list[Argument]:
    """Those whose sentences share rare words with the error, or a switch for one that was given."""
    stems = {each.name: _stems(f"{each.name} {each.about}") for each in record.arguments}
    spread = Counter(stem for its in stems.values() for stem in its)
    given = {each.name for each in record.arguments if each.origin is not Origin.DEFAULT}
    sought = _stems(error) - _stems(record.operator)

    def weight(argument: Argument) -> float:
        score = sum(1 / spread[stem] for stem in stems[argument.name] & sought)
        score += len(_stems(argument.name) & sought)
        if argument.origin is Origin.DEFAULT and argument.value.type == "bool":
            score += len(given.intersection(re.findall(r"\w+", argument.about)))
        return score

    ranked = sorted(record.arguments, key=weight, reverse=True)
    least = max(1, weight(ranked[0]) / 2) if ranked else 1
    return [argument for argument in ranked[:MAX_ARGUMENTS] if weight(argument) >= least]


def _stems(text: str) -> set[str]:
    words = map(str.lower, re.findall(r"[A-Za-z][a-z]{3,}", text))
    return {word.rstrip("s")[:STEM] for word in words if not COMMON_WORDS.fullmatch(word)}


def _how_each_came_to_run(facts: Facts) -> Iterator[str]:
    """The tasks that succeeded in a way that a green state does not show."""
    first = {task.task_id: task for task in reversed(facts.tasks_in("success"))}
    if again := [task for task in facts.tasks_in("success") if task.try_number > 1]:
        yield (
            f"{listed(task.name for task in again)} ran more than once. Each try starts from the "
            "beginning, so what an earlier try wrote may be written twice. "
            f'`run["{again[0].name}"].log(1)` shows the first try.'
        )
    skipped = {task.task_id for task in facts.tasks_in("skipped")}
    for task in reversed(first.values()):
        if skipped.intersection(facts.definition(task.task_id).upstream) and task.map_index < 0:
            yield f"{task.name} ran after a skip: {skips.rule_and_states(facts, task)}."


def _of_the_run(facts: Facts) -> Iterator[str]:
    run = facts.run
    given = (each for _, record in facts.first_recorded for each in record.given)
    if params := next((each.value for each in given if _is_params(each)), None):
        yield redact(f"The run's params are {params.text}.")
    if not facts.version.schedule:
        return
    note = f"The DAG's schedule is {schedule.described(facts.version)}."
    if run.logical_date and not run.logical_date.microsecond:
        note += f" This {run.run_type} run's logical date is {facts.label(run.logical_date)}"
        start, end = run.data_interval_start, run.data_interval_end
        if start and end and start < end:
            note += f", and its interval is from {facts.label(start)} to {facts.label(end)}."
        else:
            note += ", and its interval is empty."
    elif not run.logical_date:
        note += f" This {run.run_type} run has no logical date."
    yield note


def _of_each_task(facts: Facts) -> Iterator[str]:
    """One line for each of the last tasks, since those hold the run's result."""
    ran = [(task, record) for task, record in facts.first_recorded if not task.stub]
    for task, record in ran[-MAX_TASKS:]:
        printed = facts.output(task)
        own = replace(
            record,
            given=tuple(each for each in record.given if not _is_params(each)),
            pushed=tuple(each for each in record.pushed if each.name != values.CHOICE_KEY),
        )
        parts = [*_settings(record), *_in_brief(list(values.of_try("", own, printed)), MAX_ROWS)]
        if record.mapped_over:
            number = len(facts.instances([task.task_id]))
            parts.insert(0, values.of_mapping(task.task_id, number, record.mapped_over).words)
        if printed and not (record.result and record.result.text == repr(printed[-1])):
            parts.append(redact(f"last printed {cut(printed[-1], MAX_PRINTED)!r}"))
        upstream = facts.definition(task.task_id).upstream
        after = f"after {listed(upstream)}" if upstream else "no upstream task"
        name = f"{task.name} ({after})" if len(facts.definitions) > 1 else task.name
        if parts:
            yield f"{name} {'; '.join(parts)}."
    if len(ran) > MAX_TASKS:
        yield f"`run.values()` has the same for the {len(ran) - MAX_TASKS:,} tasks before these."


def _is_params(given: Given) -> bool:
    return given.name == "params" and given.origin is Origin.CONTEXT


def _defaults(facts: Facts) -> Iterator[str]:
    """The switches that nobody set, once for each operator that is not a plain function."""
    first_of = {record.operator: (task, record) for task, record in reversed(facts.first_recorded)}
    notes = []
    for task, record in reversed(first_of.values()):
        switches = [
            f"`{each.name}={each.value.text}`"
            for each in record.arguments
            if each.origin is Origin.DEFAULT and each.value.type == "bool"
        ]
        # A lone switch, as of every Bash command, matters only beside an optional argument.
        given = sum(each.origin is not Origin.DEFAULT for each in record.arguments)
        is_telling = len(switches) > 1 or (switches and given > 1)
        if is_telling and not task.stub and not record.argument("python_callable"):
            notes.append(
                f"{task.task_id} left these at the defaults of {record.operator}: "
                f'{listed(switches)}. `run["{task.name}"].arguments()` says what each does.'
            )
    yield from notes[:MAX_OPERATORS]
