"""Tasks that met an error and succeeded. That may be meant, so these are notes."""

import re
from collections.abc import Iterator

from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.records import Task
from lab.diagnosis.explain.wording import redact

TRACEBACK = "Traceback (most recent call last):"
EXCEPTION = re.compile(r"[\w.]+(Error|Exception)\b.*")
SHELL_ERROR = re.compile(r"\S*bash: ((-c: )?line \d+: .+)")
STOPS_AT_ERRORS = re.compile(r"\bset +(-\w*e|-o errexit)")
# By convention, a command begins its complaint with its own name or with the word "error".
COMMAND_ERROR = re.compile(
    r"(fatal|error): .+|(?P<command>[\w./-]+): .*"
    r"\b(cannot|can't|could not|no such|not found|denied|failed|invalid|error)\b.*",
    re.IGNORECASE,
)


def notes(facts: Facts) -> Iterator[str]:
    seen = set()
    for task in facts.tasks_in("success"):
        if task.task_id in seen or not facts.log(task) or facts.marked(task):
            continue
        if note := _in_shell(facts, task) or _in_python(facts, task):
            seen.add(task.task_id)
            yield note


def _in_shell(facts: Facts, task: Task) -> str | None:
    script, output = str(task.rendered.get("bash_command", "")).strip(), facts.output(task)
    said = [match[1] for match in map(SHELL_ERROR.match, output) if match]
    if _goes_on_after_errors(script):
        complaints = filter(None, map(COMMAND_ERROR.fullmatch, output))
        said += [match[0] for match in complaints if (match["command"] or "") in script]
        said += _exceptions(output)
    if not said:
        return None
    return (
        f"{task.name} succeeded, though one of its commands printed: "
        f"{redact(said[0]).rstrip('.')}. Only the last command's exit code counts, unless the "
        "script begins with `set -eo pipefail`."
    )


def _goes_on_after_errors(script: str) -> bool:
    if "||" in script:  # the author has thought of the failure
        return False
    is_unguarded_list = re.search(r"[;\n]", script) and not STOPS_AT_ERRORS.search(script)
    return bool(is_unguarded_list) or ("|" in script and "pipefail" not in script)


def _in_python(facts: Facts, task: Task) -> str | None:
    output = [] if "||" in str(task.rendered.get("bash_command")) else facts.output(task)
    # What Airflow itself logs after a success is a callback's error.
    logged = [entry.error for entry in facts.log(task) if entry.error and entry.logger != "task"]
    said = [f"{error.type}: {error.message}" for error in logged] + _exceptions(output)
    where = ""
    for place in facts.source.swallowed_errors(task.task_id):
        if printed := [line for line in output if line.startswith(place.text)]:
            said, where = said or printed, f" ({facts.file}, line {place.line})"
            break
    if not said:
        return None
    return (
        f"{task.name} succeeded, though it caught an error{where}: {redact(said[0]).rstrip('.')}. "
        "A task fails only on an uncaught exception, so end the `except` block with `raise`."
    )


def _exceptions(output: list[str]) -> list[str]:
    """The last line of each traceback that was printed."""
    first = next((n for n, line in enumerate(output) if line.endswith(TRACEBACK)), len(output))
    return list(filter(EXCEPTION.fullmatch, output[first:]))
