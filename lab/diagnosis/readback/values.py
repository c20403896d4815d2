"""What each task of a run was given, asked for and returned."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lab.api.recorded import (
    IN_ARGUMENT,
    RETURN_VALUE,
    Given,
    Lookup,
    MappedOver,
    Origin,
    Try,
    Value,
)
from lab.display import ListView
from lab.display.text import count, cut

MAX_SHOWN = 60  # rows
MAX_TEXT = 120  # of a value in a sentence; its row has all that was recorded
GIVEN, ASKED, PUSHED, RETURNED = "was given", "asked for", "pushed", "returned"
MAPPED, AT_ERROR = "is mapped", "failed with"
ORIGINS = {
    Origin.CODE: "from the DAG's code",
    Origin.TEMPLATE: "from the template {}",
    Origin.XCOM: "from the result of {}",
    Origin.MAPPING: "its item of the mapping",
    Origin.CONTEXT: "from the run's context",
    Origin.DEFAULT: "the function's default",
    Origin.RENDERED: "as Airflow rendered it",
}
CHOICE_KEY = "skipmixin_key"  # the XCom of a branch or a short circuit
SHAPES_RESULT = re.compile(r"(?i)output|result|response|cursor")


@dataclass(frozen=True)
class Row:
    task: str
    action: str  # "was given", "asked for", "pushed", "returned", "is mapped" or "failed with"
    name: str
    value: Value | None  # None where there was none
    origin: str

    @property
    def words(self) -> str:
        """A sentence without its subject and its full stop."""
        return self._words(self.origin, with_length=True)

    @property
    def brief(self) -> str:
        """The same, less what goes without saying."""
        origin = "" if self.origin == ORIGINS[Origin.CODE] else self.origin
        return self._words(origin, with_length=False)

    def _words(self, origin: str, *, with_length: bool) -> str:
        start = f"{self.action} {self.name}".rstrip()
        if self.value:
            value = shown(self.value, with_length=with_length)
            start += f" = {value}" if self.name else f" {value}"
        return f"{start}, {origin}" if origin else start


@dataclass(frozen=True, repr=False)
class Values(ListView[Row]):
    title: str
    rows: tuple[Row, ...]
    caveat: str = ""  # what is missing, and why

    template = "values"

    @property
    def _items(self) -> tuple[Row, ...]:
        return self.rows

    @property
    def by_task(self) -> dict[str, list[Row]]:
        tasks: dict[str, list[Row]] = {}
        for row in self.rows[:MAX_SHOWN]:
            tasks.setdefault(row.task, []).append(row)
        return tasks

    @property
    def left_out(self) -> str:
        if (more := len(self.rows) - MAX_SHOWN) <= 0:
            return "" if self.rows else "No task has run yet."
        task = self.rows[MAX_SHOWN].task.removesuffix(", stubbed")
        return f'… and {more:,} more. `run.values("{task}")` shows those of one task.'

    def __str__(self) -> str:
        lines = [self.title]
        for task, rows in self.by_task.items():
            lines += [task, *(f"  {row.words}" for row in rows)]
        return "\n".join(filter(None, [*lines, self.left_out, self.caveat]))


def shown(value: Value, *, with_length: bool = False) -> str:
    """Such as "[3, 4] (list, 2 items)". A string's length is given only if it is asked for."""
    text = cut(value.text, MAX_TEXT)
    if value.type == "None" or (text.startswith("<") and not value.size):
        return text
    return f"{text} ({value.kind if with_length or value.type != 'str' else 'str'})"


def of_try(task: str, record: Try, output: Sequence[str] = ()) -> Iterator[Row]:
    """`output` is what the task printed, from which an operator may have made its result."""
    for given in record.given:
        yield Row(task, GIVEN, given.name, given.value, _origin(given))
    for lookup in answered(record.lookups):
        if lookup.place != IN_ARGUMENT:
            yield of_lookup(task, lookup)
    if record.is_cut:
        yield Row(task, ASKED, "more than is recorded", None, "")
    splits = (argument := record.argument("multiple_outputs")) and argument.value.text == "True"
    for pushed in {each.name: each for each in record.pushed}.values():
        is_split = splits and record.result and f"{pushed.name!r}: " in record.result.text
        origin = "from the dict that it returned, by `multiple_outputs`" if is_split else ""
        if pushed.name == CHOICE_KEY:
            origin = "which is Airflow's note of the tasks that it follows or skips"
        yield Row(task, PUSHED, repr(pushed.name), pushed.value, origin)
    if record.result:
        yield Row(task, RETURNED, "", record.result, _how_made(record, output))
    for variable in record.variables:
        yield Row(task, AT_ERROR, variable.name, variable.value, "on the line that raised")


def of_mapping(task_id: str, instances: int, lists: Sequence[MappedOver]) -> Row:
    """How a mapped task came to its number of instances."""
    parts = []
    for each in lists:
        size = "the items" if each.size is None else f"the {count(each.size, 'item')}"
        parts.append(
            size
            + (f" of `{each.name}`" if each.name else "")
            + (f" from {each.source}" if each.source else " in the DAG's code")
        )
    each_of = "one for every combination of" if len(parts) > 1 else "one for each of"
    origin = f"{each_of} {' and '.join(parts)}" if parts else ""
    return Row(task_id, MAPPED, f"to {count(instances, 'instance')}", None, origin)


def of_lookup(task: str, lookup: Lookup) -> Row:
    where = f"in {lookup.place}" if lookup.place else ""
    if lookup.value is None:
        outcome = "and there was none"
    else:
        outcome = f"from {lookup.store}" if lookup.store else ""
    name = name_of(lookup)
    return Row(task, ASKED, name, lookup.value, ", ".join(filter(None, [where, outcome])))


def name_of(lookup: Lookup) -> str:
    if lookup.kind != "XCom":
        return f"the {lookup.kind} {lookup.key!r}"
    what = "the result" if lookup.key == RETURN_VALUE else f"the XCom {lookup.key!r}"
    what += f" of {lookup.task_id or 'its own task'}"
    what += f" in {lookup.dag_id}" if lookup.dag_id else ""
    return f"{what} from another run" if lookup.is_of_other_run else what


def answered(lookups: Sequence[Lookup]) -> list[Lookup]:
    """Each once. Airflow tries one store after another, and a sensor asks until there is one."""
    last: dict[tuple[str, str], Lookup] = {}
    for lookup in lookups:
        key = name_of(lookup), lookup.place if lookup.kind == "XCom" else ""
        if lookup.value or key not in last:
            last[key] = lookup
    return list(last.values())


def _origin(given: Given) -> str:
    origin = ORIGINS[given.origin].format(cut(given.source, MAX_TEXT))
    return origin if given.value else f"{origin}, which Airflow did not get to resolve"


def _how_made(record: Try, output: Sequence[str]) -> str:
    parts = []
    if record.result and not record.argument("python_callable"):
        if output and record.result.text == repr(output[-1]):
            lines = count(len(output), "line")
            parts.append(
                "its output"
                if len(output) == 1
                else f"only the last of the {lines} that it printed"
            )
        parts += [
            f"made by its `{argument.name}`"
            for argument in record.arguments
            if argument.value.type == "function"
            and "<lambda>" not in (argument.value.text if argument.origin is Origin.DEFAULT else "")
            and SHAPES_RESULT.search(argument.about)
        ]
    if record.result and record.result.type != "None" and not record.stores_result:
        parts.append("which is not stored, since `do_xcom_push` is False")
    return ", ".join(parts)
