"""`airflow` commands that import DAG files, in a folder that holds other people's too."""

import shutil

import pytest

import lab

pytestmark = pytest.mark.slow

# The top of the file and the task each import a module that the other folder has too.
DAG = """
import place
from airflow.sdk import DAG, task

with DAG("{name}"):
    @task(task_id=place.NAME)
    def speak():
        from words.late import WORD
        print("said", WORD)
    speak()
"""
TWINS = ("among_north", "among_south")
UNSTORABLE = """
from airflow.sdk import DAG, BaseOperator
with DAG("among_unstorable"):
    BaseOperator(task_id="a", owner=["x", "y"])
"""


def add_twins(af, folder):
    for name in TWINS:
        (folder / name / "words").mkdir(parents=True)
        (folder / name / "place.py").write_text(f"NAME = 'in_{name}'")
        (folder / name / "words/late.py").write_text(f"WORD = 'late in {name}'")
        (folder / name / "dag.py").write_text(DAG.format(name=name))
        af.add_dag(folder / name)


def stored_tasks(af, dag_id):
    return [task["task_id"] for task in af.api.get(f"/dags/{dag_id}/tasks")["tasks"]]


@pytest.fixture(scope="module")
def crowded(module_af, tmp_path_factory):
    add_twins(module_af, tmp_path_factory.mktemp("twins"))
    (folder := module_af.workspace.added / "among_broken").mkdir()
    (folder / "unstorable.py").write_text(UNSTORABLE)
    (folder / "typo.py").write_text("from airflow.sdk import DAG\nDAG('among_typo', misspelt)")
    module_af.import_errors()  # waits until Airflow has read every file
    yield module_af
    shutil.rmtree(folder)


@pytest.mark.both_runtimes
@pytest.mark.parametrize("command", ["tasks test {0} in_{0}", "dags test {0}"])
def test_a_command_runs_its_dag_with_its_own_modules_whatever_else_is_there(crowded, command):
    name = TWINS[command.startswith("tasks")]
    done = crowded.cli(command.format(name))
    assert done.exit_code == 0, done
    assert f"said late in {name}" in done
    assert "misspelt" not in done
    assert [stored_tasks(crowded, twin) for twin in TWINS] == [[f"in_{twin}"] for twin in TWINS]
    assert "mine/among_broken/typo.py" in crowded.cli("dags list-import-errors -o json")


def test_a_command_shows_why_its_dag_is_missing(crowded):
    done = crowded.cli("tasks test among_typo a")
    assert done.exit_code == 1
    assert "'among_typo' could not be found" in done
    assert "name 'misspelt' is not defined" in done


def test_a_command_does_not_store_another_dag_without_its_variables(crowded, add):
    """The top of a file finds no stored Variable when a command imports it."""
    crowded.set_variable("among_step", "chosen")
    code = """
        from airflow.sdk import DAG, BaseOperator, Variable
        with DAG("among_shaped"):
            BaseOperator(task_id=Variable.get("among_step", "default"))
    """
    add("among_shaped.py", code)
    assert crowded.cli("tasks list among_north").gist == "in_among_north"
    assert stored_tasks(crowded, "among_shaped") == ["chosen"]


def test_a_command_finds_a_dag_that_has_just_moved_to_another_file(crowded, add):
    empty = "from airflow.sdk import DAG, BaseOperator\n"
    moving = empty + "with DAG('among_moving'): BaseOperator(task_id='{}')\n"
    add("among_from.py", moving.format("before"))
    add("among_to.py", empty + "stays = DAG('among_stays')")
    (crowded.workspace.added / "among_to.py").write_text(moving.format("after"))
    (crowded.workspace.added / "among_from.py").write_text(empty)
    assert "after" in crowded.cli("tasks list among_moving").stdout.splitlines()


def test_a_command_that_imports_every_file_gives_each_its_own_modules(
    cold_start, own_workspace, tmp_path
):
    (own_workspace.dags / "place.py").write_text("NAME = 'in_the_dag_folder'")
    (own_workspace.dags / "plain.py").write_text(DAG.format(name="plain"))
    af = lab.start(own_workspace.root)
    add_twins(af, tmp_path)
    for name in ("among_a_lacking", "among_z_lacking"):
        (folder := own_workspace.added / name).mkdir()
        (folder / "dag.py").write_text("import words.late  # airflow dag")
    af.import_errors()

    assert af.cli("dags reserialize").exit_code == 0
    assert stored_tasks(af, "plain") == ["in_the_dag_folder"]
    assert [stored_tasks(af, twin) for twin in TWINS] == [[f"in_{twin}"] for twin in TWINS]
    errors = af.api.get("/importErrors")["import_errors"]
    assert ["No module named 'words'" in error["stack_trace"] for error in errors] == [True, True]
