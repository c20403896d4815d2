"""The answers that prove an exercise: its starter, its solution and its known answers.

Known answers are in tests/exercises/answers/NAME/. `edits.toml` gives some as edits to the
solution, so that they follow its changes. An answer that is another program is a `.py` file there.
"""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import pydantic

from lab.errors import BadInput
from lab.exercises import catalog
from lab.teaching.lessons import EXERCISE_FILES
from lab.workspace import Workspace

FOLDER = "tests/exercises/answers"
EDITS = "edits.toml"
EXPECT = "# expect: "
EXAMPLE = '[wrong_1], then expect = "WORDS" and edits = [["OLD", "NEW"]], each on its own line'


@dataclass(frozen=True)
class Answer:
    exercise: str
    name: str  # a file's name, or a table's in edits.toml
    code: bytes
    expect: str = ""  # words that the verdict on a wrong answer must hold

    @property
    def should_pass(self) -> bool:
        return self.name.startswith(("solution", "right"))

    def __str__(self) -> str:
        return f"{self.exercise}/{self.name}"


class Edited(pydantic.BaseModel, extra="forbid"):
    """A table of edits.toml."""

    expect: str = ""
    edits: list[tuple[str, str]] = pydantic.Field(min_length=1)


def of_exercise(workspace: Workspace, folder: Path) -> list[Answer]:
    """The answers to try on the exercise in this folder."""
    name = folder.name
    if missing := [file for file in EXERCISE_FILES if not (folder / file).is_file()]:
        raise BadInput(
            f"notebooks/exercises/{name}/ lacks {' and '.join(missing)}.",
            next_step=(
                "Add what is missing. `lab new exercise NAME` makes a complete example to "
                "compare with."
            ),
        )
    starter, solution = (_from_file(folder / f"{file}.py") for file in ("starter", "solution"))
    spec = catalog.load(workspace, name)
    if spec.keeps_history:
        return [starter]  # the learner's own runs are part of any other answer
    known = workspace.root / FOLDER / name
    files = map(_from_file, sorted(known.glob("*.py")))
    return [starter, solution, *_from_edits(known / EDITS, spec), *files]


def _from_file(file: Path) -> Answer:
    first = file.read_text(encoding="utf-8-sig", errors="replace").partition("\n")[0]
    expect = first.removeprefix(EXPECT).rstrip() if first.startswith(EXPECT) else ""
    return Answer(file.parent.name, file.name, file.read_bytes(), expect)


def _from_edits(file: Path, spec: catalog.Spec) -> list[Answer]:
    if not file.exists():
        return []
    shown = f"{FOLDER}/{spec.name}/{EDITS}"
    solution = spec.code("solution").decode()
    answers = []
    for name, table in _read_tables(file, shown).items():
        code = solution
        for old, new in table.edits:
            if (matches := code.count(old)) != 1:
                raise BadInput(
                    f"An edit of [{name}] in {shown} matches {matches} places in solution.py.",
                    evidence=old,
                    next_step="Quote text that occurs exactly once, after the edits above it.",
                )
            code = code.replace(old, new)
        answers.append(Answer(spec.name, name, code.encode(), table.expect))
    return answers


def _read_tables(file: Path, shown: str) -> dict[str, Edited]:
    try:
        tables = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        return pydantic.TypeAdapter(dict[str, Edited]).validate_python(tables)
    except pydantic.ValidationError as error:
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
        evidence = "\n".join(faults)
    except ValueError as error:
        evidence = str(error)
    raise BadInput(
        f"{shown} cannot be read.",
        evidence=evidence,
        next_step=f"Save it as UTF-8, and give each answer this form: {EXAMPLE}.",
    )
