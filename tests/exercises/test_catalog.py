"""Where exercises come from, and what the course's own may depend on."""

import ast
import json
import shutil

import pytest

import lab
from lab import course
from lab.course.layout import notebooks_of, workspace_at
from lab.dagfiles import backups
from lab.exercises import catalog, overview, shop_module

SPECS = catalog.load_all(workspace_at(course.home()))
EACH = pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)
TAKINGS = course.home() / "notebooks" / "exercises" / "takings"


def test_the_course_has_its_exercises():
    assert len(SPECS) >= 36
    assert len({spec.lesson for spec in SPECS}) == 18


@EACH
def test_a_check_uses_only_the_labs_public_names(spec):
    nodes = list(ast.walk(ast.parse(spec.code("check"))))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    assert {name for name in modules if name.split(".")[0] == "lab"} <= {"lab", "lab.exercises"}
    assert callable(spec.script()["check"])
    # `workspace` leads to files that the learner may change, and `xcom` to values of any kind.
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    assert not used & {"workspace", "xcom"}


def test_the_courses_dags_and_solutions_scan_clean():
    shipped = [course.home() / name for name in course.files() if name.startswith("dags/")]
    assert lab.scan(*shipped, *(spec.folder / "solution.py" for spec in SPECS)).findings == ()


def test_an_old_copy_of_a_course_exercise_is_ignored_and_a_users_own_is_found(own_workspace):
    for name in ("takings", "my_own"):
        copy = shutil.copytree(TAKINGS, notebooks_of(own_workspace) / "exercises" / name)
        (copy / "solution.py").write_text("# from the workspace")
    assert catalog.load(own_workspace, "takings").folder == TAKINGS
    assert "from the workspace" in lab.exercise("my_own", own_workspace.root).solution()
    assert len(overview(own_workspace)) == len(SPECS) + 1


def test_a_starter_that_was_never_touched_follows_an_upgrade(own_workspace):
    folder = shutil.copytree(TAKINGS, notebooks_of(own_workspace) / "exercises" / "my_own")
    exercise = lab.exercise("my_own", own_workspace.root)
    (folder / "starter.py").write_text("# second")
    assert exercise.standing().verdict == "not_started"
    assert lab.exercise("my_own", own_workspace.root).path.read_text() == "# second"

    exercise.path.write_text("# my work")
    (folder / "starter.py").write_text("# third")
    assert lab.exercise("my_own", own_workspace.root).path.read_text() == "# my work"
    assert exercise.standing().verdict == "not_yet"


def test_so_does_one_that_the_first_release_handed_out(own_workspace):
    file = own_workspace.added / "takings.py"
    backups.replace_file(own_workspace, file, b"# an earlier starter")
    record = {"verdict": "not_started", "digest": "", "copy": "", "hints": 1}
    stored = {"format": 1, "exercises": {"takings": record}}
    (own_workspace.private / "progress.json").write_text(json.dumps(stored))
    assert {each.standing().verdict for each in overview(own_workspace)} == {"not_started"}
    lab.exercise("takings", own_workspace.root)
    assert file.read_bytes() == (TAKINGS / "starter.py").read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [("# A folder", "# My folder", False), ('"tea": 3', '"tea": 4', True), ("def ", "df ", True)],
)
def test_a_shop_with_other_orders_is_noticed(own_workspace, old, new, changed):
    original = (course.home() / "dags" / "shop.py").read_text(encoding="utf-8")
    assert old in original
    (own_workspace.dags / "shop.py").write_text(original.replace(old, new), encoding="utf-8")
    assert shop_module.is_changed(own_workspace) == changed
