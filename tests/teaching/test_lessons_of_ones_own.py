"""`lab new`, `lab refresh` and `lab test`. What needs an Airflow runs on the shared one."""

import json
import shutil
import subprocess
import sys
import tempfile
from xml.etree import ElementTree

import nbformat
import pytest

import lab
from lab import course
from lab.course.layout import find_workspace
from lab.teaching import answers, execute, lessons, scaffold, scratch


@pytest.fixture
def team(tmp_path):
    root = shutil.copytree(course.home() / "tests/samples/team_repo", tmp_path / "우리 repo")
    return find_workspace(root)


def write_lesson(workspace, *sources):
    cells = [nbformat.v4.new_markdown_cell("# Title\n\n## A step")]
    cells += [nbformat.v4.new_code_cell(source) for source in sources]
    cells[1].metadata.tags = ["parameters"]
    file = workspace.root / "notebooks" / "ours.ipynb"
    file.parent.mkdir(exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells), file)
    return file


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_new_lesson_and_exercise_work_and_a_check_that_cannot_fail_is_found(
    cold_start, team, command, monkeypatch, tmp_path_factory
):
    for args in (["lesson", "20_우리-data"], ["exercise", "count_items"], ["exercise", "lax"]):
        assert command(team.root, "new", *args).returncode == 0
    (team.root / "notebooks/exercises/lax/check.py").write_text("def check(it): pass")
    known = team.root / answers.FOLDER / "count_items"
    known.mkdir(parents=True)
    starter = (team.root / "notebooks/exercises/count_items/starter.py").read_text()
    (known / "constant.py").write_text("# expect: return 3\n" + starter.replace("0", "1"))
    (known / "edits.toml").write_text("[right_1]\nedits = [['len(', '0 + len(']]")
    (team.root / execute.PARAMETERS).mkdir(parents=True)
    variation = {"parameters": {"ITEMS": list("abcde")}, "expect": ["Counted 5"]}
    (team.root / execute.PARAMETERS / "20_우리-data.json").write_text(json.dumps(variation))
    (team.root / "pytest.ini").write_text("[pytest]\naddopts = --of-a-plugin-that-we-lack\n")
    team.added.mkdir(parents=True)
    (team.added / "count_items.py").write_text("# my own answer")
    before = contents(team.root)
    monkeypatch.setenv("TMPDIR", temporary := tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp()))

    out = tmp_path_factory.mktemp("out")
    done = command(team.root / "dags", "test", "--junit", out / "report.xml", "--out", out)

    assert [line for line in done.stdout.splitlines() if line.startswith(("ok", "FAILED"))] == [
        "ok      20_우리-data.ipynb, nbval: it runs; 4 cells not compared until you `lab refresh`",
        "ok      20_우리-data.ipynb, papermill: it runs a second time, with other parameters",
        "ok      count_items/starter.py fails, as it should",
        "ok      count_items/solution.py passes",
        "ok      count_items/right_1 passes",
        "ok      count_items/constant.py fails, as it should",
        "FAILED  lax/starter.py should fail, and does not.",
        "ok      lax/solution.py passes",
    ], done.stdout + done.stderr
    assert done.returncode == 1
    [suite] = ElementTree.parse(out / "report.xml").getroot()
    assert [case.get("classname") for case in suite if len(case)] == ["lax"]
    assert len(suite) == 8
    assert "Counted 5" in execute.plain_outputs(lessons.read(out / "20_우리-data.ipynb"))
    assert contents(team.root) == before
    assert list((tmp_path_factory.getbasetemp() / temporary).glob("lab-*")) == []


@pytest.mark.slow
def test_saved_outputs_hold_nothing_local_and_nbval_names_a_cell_that_differs(af, team):
    local = "import sys\nprint(af.url, af.workspace.root, af.workspace.dags, sys.executable)\naf"
    file = write_lesson(team, "import lab\naf = lab.start()", local, "print(6 * 7)")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    execute.refresh(file, af.workspace)
    saved = file.read_text(encoding="utf-8")
    assert "http://127.0.0.1:PORT . dags VENV/bin/python" in saved
    assert af.url not in saved
    assert str(af.workspace.root) not in saved

    file.write_text(saved.replace("6 * 7", "6 * 9"), encoding="utf-8")
    try:
        with pytest.raises(lessons.LessonFailed) as failed:
            execute.run_nbval(file, af.workspace)
    finally:
        (af.workspace.root / "notebooks" / file.name).unlink()
    assert failed.value.what == (
        'ours.ipynb: code cell 3, under "A step", gives output that differs from the saved output.'
    )
    assert all(words in failed.value.evidence for words in ("6 * 9", "42", "54"))


@pytest.mark.parametrize(
    "run",
    [
        execute.refresh,
        execute.run_nbval,
        lambda *args: execute.run_papermill(*args, execute.Variation({"N": 0})),
    ],
    ids=["refresh", "nbval", "papermill"],
)
def test_an_error_names_its_cell_and_the_lesson_stays_as_it_was(team, own_workspace, run):
    file = write_lesson(team, "N = 0", "1 / N", "print('never')")
    before = file.read_bytes()
    with pytest.raises(lessons.LessonFailed, match=r"ours\.ipynb: code cell 2, ") as failed:
        run(file, own_workspace)
    assert "ZeroDivisionError" in failed.value.evidence
    assert "\x1b" not in str(failed.value)
    assert file.read_bytes() == before


@pytest.mark.parametrize("signal", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize(
    "call", ["refresh(file, workspace)", "run_papermill(file, workspace, Variation())"]
)
def test_an_interrupt_in_a_cell_reaches_the_command_with_no_traceback(team, call, signal):
    cell = f"import os, signal, time\nos.kill(os.getppid(), signal.{signal})\ntime.sleep(100)"
    file = write_lesson(team, cell)
    before = file.read_bytes()
    program = f"""if True:
        from lab.course.layout import find_workspace
        from lab.notebook.jupyterlab import treat_hangup_as_interrupt
        from lab.teaching.execute import Variation, refresh, run_papermill
        workspace = find_workspace()
        file = workspace.root / "notebooks/ours.ipynb"
        treat_hangup_as_interrupt()
        try:
            {call}
        except KeyboardInterrupt:
            print("interrupted")
    """
    options = {"capture_output": True, "text": True, "timeout": 90}
    done = subprocess.run([sys.executable, "-c", program], cwd=team.root, **options)
    assert done.stdout == "interrupted\n", done.stderr
    assert "Traceback" not in done.stderr
    assert file.read_bytes() == before


def test_papermill_refuses_an_unknown_parameter_and_misses_no_expected_words(team):
    file = write_lesson(team, "N = 1", "print('twice is', 2 * N)")
    with pytest.raises(lessons.LessonFailed, match="sets no M in a cell"):
        execute.run_papermill(file, team, execute.Variation({"M": 2}))
    with pytest.raises(lessons.LessonFailed) as failed:
        execute.run_papermill(file, team, execute.Variation({"N": 2}, ["is 4", "is 2"]))
    assert failed.value.evidence == "Not shown: 'is 2'"


def test_only_the_authors_own_lessons_are_chosen_and_an_upgrade_keeps_them(tmp_path):
    course.lay_out(tmp_path)
    workspace = find_workspace(tmp_path)
    write_lesson(workspace, "print('an analysis, and no lesson')")
    scaffold.new_lesson(workspace, "20_billing")
    scaffold.new_exercise(workspace, "first")
    scaffold.new_exercise(workspace, "second")
    before = contents(tmp_path / "notebooks")
    course.lay_out(tmp_path)
    assert contents(tmp_path / "notebooks") == before
    chosen = lessons.select(workspace)
    assert [path.stem for path in chosen.lessons + chosen.exercises] == [
        "20_billing",
        "first",
        "second",
    ]
    spec = lab.exercise("second", tmp_path).spec
    assert (spec.lesson, spec.order) == ("20_billing", 2)
    [named] = lessons.select(workspace, [f"{tmp_path}/notebooks/02_xcom.ipynb", "02_xcom"]).lessons
    assert named == tmp_path / "notebooks/02_xcom.ipynb"
    with pytest.raises(lab.BadInput, match="not in this workspace's notebooks/"):
        lessons.select(workspace, ["/elsewhere/02_xcom.ipynb"])


@pytest.mark.parametrize(
    ("make", "name", "words"),
    [
        (scaffold.new_lesson, "../out", "cannot be a name"),
        (scaffold.new_lesson, "two words", "cannot be a name"),
        (scaffold.new_exercise, "", "cannot be a name"),
        (scaffold.new_lesson, "ours.ipynb", "exists already"),
        (scaffold.new_lesson, "02_xcom", "The course has"),
        (scaffold.new_exercise, "takings", "The course has"),
    ],
)
def test_a_name_that_cannot_be_used_writes_nothing(team, make, name, words):
    write_lesson(team, "mine = 1")
    before = contents(team.root.parent)
    with pytest.raises(lab.BadInput, match=words):
        make(team, name)
    assert contents(team.root.parent) == before


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("notebooks/one.ipynb", "<<<<<<< HEAD\nlab.start()", "one.ipynb cannot be read"),
        ("tests/course/parameters/one.json", '{"parameters": [1]}', "one.json cannot be read"),
        ("notebooks/exercises/half/check.py", "", "lacks exercise.toml and starter.py"),
        ("notebooks/one.ipynb", "{}", "There is no lesson or exercise to test"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(team, command, file, content, words):
    scaffold.new_lesson(team, "one")
    (team.root / file).parent.mkdir(parents=True, exist_ok=True)
    (team.root / file).write_text(content)
    done = command(team.root, "test")
    assert done.returncode == 2
    assert words in done.stderr


def test_the_copy_has_the_project_without_environments_answers_or_links(team, tmp_path):
    for name in ("venv/pyvenv.cfg", ".git/HEAD", ".lab/mine/answer.py", "../shared/query.sql"):
        (team.root / name).parent.mkdir(parents=True, exist_ok=True)
        (team.root / name).write_text("")
    (team.root / "linked").symlink_to(tmp_path / "shared")
    (team.root / "dags/loop").symlink_to(team.root)
    scratch.copy_files(team, copy := tmp_path / "copy")
    assert [name for name in ("venv", ".git", ".lab", "dags/loop") if (copy / name).exists()] == []
    assert (copy / "airflow_settings.yaml").is_file()
    assert (copy / "linked/query.sql").resolve() == copy / "linked/query.sql"
    assert (copy / "linked/query.sql").is_file()


def test_a_kept_copy_loses_what_the_project_has_lost(team, tmp_path):
    def names(root):
        paths = (path.relative_to(root) for path in root.rglob("*"))
        return {path for path in paths if not path.parts[0].startswith((".lab", ".git"))}

    (team.root / "include/old").mkdir()
    (team.root / "include/old/rates.py").touch()
    scratch.copy_files(team, copy := tmp_path / "copy")
    (copy / ".lab").mkdir()
    for name in (".lab/state.json", scratch.MARK, "written_by_a_task.csv"):
        (copy / name).touch()
    (copy / "linked").symlink_to(team.root / "include")
    for name in ("dags/regional_sales.py", ".env", "include/old/rates.py"):
        (team.root / name).unlink()
    (team.root / "include/old").rmdir()
    (team.root / "include/old").touch()
    scratch.copy_files(team, copy)
    scratch.copy_files(team, tmp_path / "new")
    assert names(copy) == names(tmp_path / "new")
    assert (copy / ".lab/state.json").exists()
    assert (copy / scratch.MARK).exists()
    assert (team.root / "include/money.py").exists()


def test_a_copy_is_never_kept_over_other_files_or_made_of_too_much(team, tmp_path, monkeypatch):
    (tmp_path / scratch.MARK).touch()  # even an earlier copy, if the project is inside it
    (tmp_path / "other" / "own").mkdir(parents=True)
    for folder in (tmp_path / "other", tmp_path, team.root, team.root / "new"):
        with pytest.raises(lab.BadInput, match="cannot be kept"):
            scratch.running_copy(team, kept=folder).__enter__()
    monkeypatch.setattr(scratch, "MAX_FILES", 2)
    with pytest.raises(lab.BadInput, match="too large"):
        scratch.copy_files(team, tmp_path / "copy")
    assert not (tmp_path / "copy").exists()
