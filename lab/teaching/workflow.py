"""`lab new ci`: a GitHub workflow that tests a repository's DAGs and lessons."""

import json
import os
import re
import shlex
from pathlib import Path
from string import Template

from lab.course.layout import find_workspace, project_at
from lab.dagfiles import backups, git_ignored
from lab.errors import BadInput
from lab.runtime.environments import overrides
from lab.teaching import lab_source
from lab.workspace import Workspace
from lab.workspace.files import write_atomic

TEMPLATE = Path(__file__).with_name("templates") / "workflow.yml.txt"
PYTEST_SETTINGS = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
SETTINGS = (".env", "airflow_settings.yaml")


class WorkflowTemplate(Template):
    delimiter = "%"  # the shell and GitHub both use $


def project_here() -> Workspace:
    """A workflow is often made at the top of a git repository, above the folder with dags/."""
    try:
        return find_workspace()
    except BadInput as error:
        below = [dags.parent for dags in Path().glob("[!.]*/dags") if dags.parent.name != "tests"]
        if len(below) == 1:
            return project_at(below[0])
        error.next_step = "Name the folder that holds dags/: `lab new ci --project DIR`."
        raise


def write(workspace: Workspace, source: str | None = None, *, replace: bool = False) -> str:
    """Gives what to tell the user. `source` is where CI installs the lab from."""
    if source and lab_source.has_login(source):
        raise BadInput(
            "The address after --from holds a login, which must not be committed.",
            next_step="Leave it out. For a private source, see docs/adding-a-lesson.md, In CI.",
        )
    source = source or lab_source.find()
    root = workspace.root
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    project = root.relative_to(top)
    chosen = overrides.read(workspace)
    content = _fill(
        options=f" --airflow {shlex.quote(chosen.airflow)}" if chosen.airflow else "",
        name="Airflow" if root == top else f"Airflow in {project}",
        source=source or "",
        project=str(project),
        tests=str(_folder_of_tests(root, top).relative_to(top)),
    )
    # A git repository may hold several projects, and each needs a file of its own.
    name = "-".join(["airflow-lab", *re.findall(r"\w+", str(project))])
    file = top / ".github" / "workflows" / f"{name}.yml"
    lines = _save(workspace, file, content, replace)
    if not (top / ".git").exists():
        lines.append("This is not a git repository yet. GitHub looks for .github/ only at its top.")
    if ignored := git_ignored.among(root / name for name in SETTINGS if (root / name).is_file()):
        names = " and ".join(sorted(path.name for path in ignored))
        lines.append(f"Git ignores {names}, so CI lacks the Variables and connections in there.")
    if chosen.python or (root / overrides.PACKAGES).is_file():
        lines.append(f"CI gets neither a `--python` of yours nor {overrides.PACKAGES}.")
    if source:
        lines += [f"It installs the lab from {source}", "Next: commit it, and open a pull request."]
    else:
        lines += [
            "It fails until it is told where to get the lab: this one came from no known address.",
            "Next: set LAB_SOURCE at its top to a git URL or a wheel's URL, and commit it.",
        ]
    return "\n".join(lines)


def _fill(options: str, **values: str) -> bytes:
    """`options` are for `lab up`. Each other value becomes a YAML string."""
    for value in values.values():
        if "${{" in value or not value.isprintable():
            raise BadInput(
                f"{value!r} cannot be written into a workflow.",
                evidence="GitHub would evaluate its `${{`, or it holds a control character.",
                next_step="Use a plainer name.",
            )
    quoted = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
    template = WorkflowTemplate(TEMPLATE.read_text(encoding="utf-8"))
    return template.substitute(quoted, options=options).encode()


def _folder_of_tests(root: Path, top: Path) -> Path:
    """The tests may lie above the project, where pytest's settings name it."""
    for folder in (root, *root.parents):
        files = (folder / name for name in PYTEST_SETTINGS if folder.is_relative_to(top))
        if any(file.is_file() and b"airflow_lab_project" in file.read_bytes() for file in files):
            return folder
    return root


def _save(workspace: Workspace, file: Path, content: bytes, replace: bool) -> list[str]:
    shown, lines = os.path.relpath(file), []
    try:
        if file.exists():
            if file.read_bytes().replace(b"\r\n", b"\n") == content:
                return [f"{shown} is up to date."]
            if not replace:
                raise BadInput(
                    f"{shown} exists already, and differs from what the lab would write.",
                    next_step="Edit it, or add --force to replace it. A copy is then kept.",
                )
            workspace.make_private()
            copy = os.path.relpath(backups.keep(workspace, file))
            lines.append(f"The file that it replaces is kept as {copy}.")
        write_atomic(file, content)
    except OSError as error:
        raise BadInput(
            f"{shown} cannot be written.",
            evidence=f"{error.strerror}: {error.filename}",
            next_step="Move or rename what is in the way, then try again.",
        ) from None
    return [f"Wrote {shown}.", *lines]
