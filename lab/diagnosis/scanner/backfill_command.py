"""Turns the old `airflow dags backfill` command into `airflow backfill create`."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lab.display import View


@dataclass(frozen=True)
class Option:
    spellings: str  # the usual one first; 1.10 wrote underscores for the dashes
    takes_value: bool = False
    now: str = ""  # its successor
    note: str = ""


OPTIONS = [
    Option("--start-date -s", True, "--from-date"),
    Option("--end-date -e", True, "--to-date"),
    Option("--conf -c", True, "--dag-run-conf"),
    Option("--run-backwards -B", now="--run-backwards"),
    Option(
        "--dry-run -n -dr",
        now="--dry-run",
        note="It now lists the dates that would run, and renders no templates.",
    ),
    Option(
        "--reset-dagruns",
        note="Now `--reprocess-behavior completed`: it reruns successful and failed runs.",
    ),
    Option(
        "--rerun-failed-tasks",
        note="The nearest is `--reprocess-behavior failed`, which reruns failed runs. To rerun "
        "only their failed tasks, clear those tasks.",
    ),
    Option(
        "--continue-on-failures", note="Removed. The other dates always continue when one fails."
    ),
    Option(
        "--delay-on-limit",
        True,
        note="Removed. Limit how many dates run at once with `--max-active-runs`.",
    ),
    Option(
        "--local -l", note="Removed. The command only queues the runs, and the scheduler runs them."
    ),
    Option(
        "--mark-success -m",
        note="Removed, so this command really runs the tasks. To avoid that, pause the DAG first "
        "and mark the queued runs as success in the UI or the REST API.",
    ),
    Option("--pool", True, note="Removed. Set `pool=` on the tasks, or in `default_args`."),
    Option(
        "--task-regex -t",
        True,
        note=(
            "Removed, so this command runs every task. To rerun some tasks of runs that exist, "
            "use `airflow tasks clear` with `--task-regex`."
        ),
    ),
    Option(
        "--ignore-dependencies -i",
        note=(
            "Removed. Tasks always wait for their upstream tasks; clear one task to rerun it alone."
        ),
    ),
    Option(
        "--ignore-first-depends-on-past -I",
        note="Removed. A DAG with `depends_on_past` needs `--reprocess-behavior failed` or "
        "`completed`.",
    ),
    Option("--disable-retry", note="Removed. Set `retries=0` on the tasks."),
    Option("--donot-pickle -x", note="Removed. DAGs are never pickled, so nothing is needed."),
    Option(
        "--subdir -S -sd",
        True,
        note="Removed. The DAG must be one that Airflow has already loaded.",
    ),
    Option(
        "--treat-dag-id-as-regex --treat-dag-as-regex",
        note="Removed. Run the command once for each DAG, with its exact id.",
    ),
    Option("--yes -y", note="Removed. The command asks no question."),
    Option("--verbose -v", note="Removed. Follow the runs in the UI, or read the tasks' logs."),
    Option("--help -h", now="--help"),
    # Typed by those who mix the old command with the new options.
    Option("--dag-id", True, "--dag-id"),
    Option("--from-date", True, "--from-date"),
    Option("--to-date", True, "--to-date"),
    Option("--dag-run-conf", True, "--dag-run-conf"),
    Option("--max-active-runs", True, "--max-active-runs"),
    Option("--reprocess-behavior", True, "--reprocess-behavior"),
]
BY_SPELLING = {spelling: option for option in OPTIONS for spelling in option.spellings.split()}
REQUIRED = {"--dag-id": "DAG_ID", "--from-date": "FIRST_DATE", "--to-date": "LAST_DATE"}
# Of the two, the later one wins: it reruns all that the other does.
REPROCESS = {"--rerun-failed-tasks": "failed", "--reset-dagruns": "completed"}


@dataclass(frozen=True, repr=False)
class Translation(View):
    args: tuple[str, ...]  # for the `airflow` command
    notes: tuple[tuple[str, str], ...]  # an old option, and what to do about it

    template = "scan_command"
    summary = "Airflow 3 has no `airflow dags backfill`, so nothing was run. The command is now:"

    @property
    def command(self) -> str:
        return shlex.join(["airflow", *self.args])

    def __str__(self) -> str:
        notes = [f"{option}: {note}" for option, note in self.notes]
        return "\n".join([self.summary, f"  {self.command}", *notes])


def old_command(args: Sequence[str]) -> Translation | None:
    """Translate the arguments of an old backfill command. None for any other command."""
    match list(args):
        case ["dags", "backfill", *rest]:
            return _translate(rest)
        case ["backfill", *rest] if rest and rest[0] != "create":
            # 1.10 had no `dags` before it. A date and no --dag-id tell it from a mistyped new one.
            given = {option.now for _, option, _ in _read(rest) if option}
            is_old = given & {"--from-date", "--to-date"} and "--dag-id" not in given
            return _translate(rest) if is_old else None
    return None


def _translate(words: list[str]) -> Translation:
    new: dict[str, str | None] = {}
    notes: dict[str, str] = {}
    used = set()
    for word, option, value in _read(words):
        if option is None and not word.startswith("-") and "--dag-id" not in new:
            new["--dag-id"] = word
        elif option is None:
            notes[word] = "The old command did not take this either, so it is left out."
        elif option.takes_value and value is None:
            notes[word] = "It has no value, so it is left out."
        else:
            used.add(option.spellings.split()[0])
            if option.now:
                new[option.now] = value
            if option.note:
                notes[word] = option.note
    for old, behaviour in REPROCESS.items():
        if old in used:
            new["--reprocess-behavior"] = behaviour
    for missing, other in (("--from-date", "--to-date"), ("--to-date", "--from-date")):
        if missing not in new and other in new:
            new[missing] = new[other]
            notes[missing] = "Now required. Given one date, the old command ran that date alone."
    args = ["backfill", "create"]
    for name in REQUIRED | new:
        if name in REQUIRED and name not in new:
            new[name] = REQUIRED[name]
            notes[name] = f"Required: put your own value in place of {REQUIRED[name]}."
        args += [name] if (value := new[name]) is None else [name, value]
    return Translation(tuple(args), tuple(notes.items()))


def _read(words: list[str]) -> Iterator[tuple[str, Option | None, str | None]]:
    """Each option as typed, what it is and its value, in all the forms that argparse took."""
    words = [word for word in words if word != "--"]
    while words:
        word = words.pop(0)
        name, equals, attached = word.partition("=")
        option = _find(name)
        if option is None and not word.startswith("--") and (option := BY_SPELLING.get(word[:2])):
            name, equals, attached = word[:2], "=", word[2:]  # -s2022-10-02, or flags as in -lB
            if not option.takes_value:
                words.insert(0, f"-{attached}")
        if option is None:
            yield word, None, None
        elif not option.takes_value:
            yield name, option, None
        elif equals:
            yield name, option, attached
        else:
            yield name, option, words.pop(0) if words and not words[0].startswith("-") else None


def _find(name: str) -> Option | None:
    name = name.replace("_", "-")
    if name in BY_SPELLING or not name.startswith("--"):
        return BY_SPELLING.get(name)
    begun = {option for spelling, option in BY_SPELLING.items() if spelling.startswith(name)}
    return begun.pop() if len(begun) == 1 else None
