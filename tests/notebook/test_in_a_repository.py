"""JupyterLab in a team's repository."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lab import course
from lab.course import copies
from lab.course.layout import project_at
from lab.notebook import jupyterlab
from tests.environments import commit, git
from tests.notebook.learner import Learner

PRINT_ENVIRONMENT = "import lab, os; print(*os.environ.values())"


@pytest.mark.release
def test_a_lesson_opens_the_teams_files_and_the_learners_and_git_sees_nothing(tmp_path, page):
    root = shutil.copytree(course.home() / "tests/samples/team_repo", tmp_path / "team")
    (root / ".gitignore").unlink(missing_ok=True)
    dag_file = min((root / "dags").glob("*.py")).name
    links = f"[theirs](../dags/{dag_file}) [mine](../.lab/mine/answer.py)"
    lesson = new_notebook(cells=[new_markdown_cell(links), new_code_cell(PRINT_ENVIRONMENT)])
    lesson.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    (root / "notebooks").mkdir(exist_ok=True)
    nbformat.write(lesson, root / "notebooks/01_ours.ipynb")
    commit(root)
    workspace = project_at(root)
    copies.update(workspace)
    (workspace.added / "answer.py").write_text("answer = 1\n")

    learner = Learner(page)
    with jupyterlab.serving(workspace, open_browser=False) as server:
        page.goto(server.url)
        for link, name in (("theirs", dag_file), ("mine", "answer.py")):
            learner.switch_to("01_ours.ipynb")
            learner.document.get_by_role("link", name=link).click()
            learner.switch_to(name)
        learner.retype(learner.document, "answer = 1", "answer = 2")
        learner.save()
        learner.switch_to("01_ours.ipynb")
        learner.wait_for_kernel()
        printed = learner.run("os.environ")
        page.goto("about:blank")

    assert (workspace.added / "answer.py").read_text() == "answer = 2\n"
    assert git(root, "status", "--porcelain") == ""
    assert str(tmp_path) in printed
    secrets = [*vars(workspace.state.secrets).values(), server.url.partition("token=")[2]]
    assert [secret for secret in secrets if secret in printed] == []
