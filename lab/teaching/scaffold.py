"""`lab new`: a lesson or an exercise that works as it is, to be changed into one's own."""

import json
import re
import tomllib
from pathlib import Path
from string import Template

import nbformat

from lab import course
from lab.course import learning_path
from lab.course.layout import notebooks_of
from lab.errors import BadInput, not_found
from lab.teaching import lessons
from lab.teaching.execute import KERNEL
from lab.workspace import Workspace
from lab.workspace.files import write_atomic

TEMPLATES = Path(__file__).with_name("templates")
# It becomes part of a file name, a DAG id and a link.
NAME = re.compile(r"[^\W_][\w-]{0,59}")


def new_lesson(workspace: Workspace, name: str) -> str:
    name = _valid(name.removesuffix(".ipynb"), "20_our_pipeline")
    file = notebooks_of(workspace) / f"{name}.ipynb"
    _require_free(workspace, file)
    module = f"lesson_{name.replace('-', '_')}"
    text = _fill("lesson.txt", name=name, title=_title(name), dag_id=module)
    parts = re.split(r"^#%% (markdown|code)\n", text, flags=re.M)[1:]
    make = {"markdown": nbformat.v4.new_markdown_cell, "code": nbformat.v4.new_code_cell}
    cells = [
        make[kind](source.strip()) for kind, source in zip(parts[::2], parts[1::2], strict=True)
    ]
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata=metadata)
    lessons.code_cells(notebook)[0].metadata.tags = ["parameters"]
    write_atomic(file, f"{nbformat.writes(notebook)}\n".encode())
    has_path = (workspace.root / learning_path.FILE).is_file()
    to_list = f" Learners get it once {learning_path.FILE} lists it." if has_path else ""
    return (
        f"Wrote notebooks/{file.name}.{to_list}\n"
        "Next: run `lab notebook`, and edit that file (my-lessons/ holds a learner's copy).\n"
        "Then `lab refresh` saves its outputs, and `lab test` tests it."
    )


def new_exercise(workspace: Workspace, name: str, lesson: str | None = None) -> str:
    folder = notebooks_of(workspace) / "exercises" / _valid(name, "count_items")
    _require_free(workspace, folder)
    lesson = _lesson_for(workspace, lesson)
    values = {
        "title": _title(name),
        "dag_id": f"ex_{name}",
        "lesson": json.dumps(lesson or name, ensure_ascii=False),
        "order": str(_last_order(workspace, lesson or name) + 1),
    }
    for part in lessons.EXERCISE_FILES:
        write_atomic(folder / part, _fill(f"{part}.txt", **values).encode())
    where = f"notebooks/{lesson}.ipynb" if lesson else f"a lesson (`lab new lesson {name}`)"
    return (
        f"Wrote notebooks/exercises/{name}/: {', '.join(lessons.EXERCISE_FILES)}.\n"
        f"Next: put these two cells in {where}. `lab test {name}` proves the exercise.\n"
        f'  lab.exercise("{name}")\n'
        f'  lab.exercise("{name}").check()'
    )


def _valid(name: str, example: str) -> str:
    if not NAME.fullmatch(name):
        raise BadInput(
            f"{name!r} cannot be a name.",
            evidence=(
                "A name has up to 60 letters, digits, _ and -. It starts with a letter or a digit."
            ),
            next_step=f"Choose one like {example}.",
        )
    return name


def _require_free(workspace: Workspace, path: Path) -> None:
    name = path.relative_to(workspace.root)
    if path.exists() or path.is_symlink():
        raise BadInput(f"{name} exists already.", next_step="Edit it, or choose another name.")
    if (course.home() / name).exists():
        raise BadInput(f"The course has a {name} of its own.", next_step="Choose another name.")
    for parent in path.parents:
        if parent.is_file():
            raise BadInput(f"{parent} is a file, and not a folder.", next_step="Move it away.")


def _lesson_for(workspace: Workspace, asked: str | None) -> str:
    """The one asked for, else the author's latest, else ""."""
    if asked is None:
        own = lessons.select(workspace).lessons
        return max(own, key=lambda file: file.stat().st_mtime).stem if own else ""
    known = [file.stem for file in notebooks_of(workspace).glob("*.ipynb")]
    if (name := Path(asked).name.removesuffix(".ipynb")) not in known:
        raise not_found("lesson", name, known, "in notebooks/")
    return name


def _last_order(workspace: Workspace, lesson: str) -> int:
    orders = [0]
    for notebooks in (notebooks_of(workspace), course.home() / "notebooks"):
        for file in notebooks.glob("exercises/*/exercise.toml"):
            try:
                spec = tomllib.loads(file.read_text(encoding="utf-8-sig"))
                orders.append(int(spec["order"]) if spec["lesson"] == lesson else 0)
            except (ValueError, KeyError, TypeError):
                continue  # `lab test` reports that file, and it need not stop a new one
    return max(orders)


def _title(name: str) -> str:
    words = re.sub(r"[_-]+", " ", re.sub(r"^\d+[_-]+(?=.)", "", name)).strip()
    return words[:1].upper() + words[1:]


def _fill(template: str, **values: str) -> str:
    return Template((TEMPLATES / template).read_text(encoding="utf-8")).substitute(values)
