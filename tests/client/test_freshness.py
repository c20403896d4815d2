"""Whatever starts work runs what is saved."""

import shutil
from textwrap import dedent

import pytest

import lab
from lab.client import freshness
from lab.dagfiles import parsing

pytestmark = [pytest.mark.both_runtimes, pytest.mark.slow]

HEAD = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG, BaseHook, Variable, get_parsing_context, task
"""


@pytest.fixture
def save(af, request):
    """Writes a DAG with the given task ids, as an editor does."""
    folder = af.workspace.added / f"fresh_{request.node.originalname[5:40]}"
    folder.mkdir(parents=True)

    def save(dag_id, names, operator="EmptyOperator(task_id=name)", options=""):
        code = f"with DAG({dag_id!r}, {options}):\n    for name in {names}:\n        {operator}\n"
        (folder / f"{dag_id}.py").write_text(HEAD + dedent(code))

    yield save
    shutil.rmtree(folder)


def states(run):
    return {task.task_id: task.state for task in run.wait()}


def test_clearing_runs_what_is_saved_or_raises_its_import_error(af, save):
    save("fresh_clear", ["a", "b"])
    run = af.trigger("fresh_clear").wait()
    save("fresh_clear", "[typo]")
    for start in (run.clear, run["a"].clear):
        with pytest.raises(lab.DagImportError, match="typo"):
            start()
    assert run.refresh().ended_at == run.ended_at

    save("fresh_clear", ["a", "c"])
    with pytest.raises(lab.NotFound, match=r"fresh_clear\.py no longer defines the task b"):
        run["b"].clear()
    save("fresh_clear", ["a", "d"])
    assert states(run.clear()) == {"a": "success", "b": "removed", "d": "success"}


def test_unpausing_and_commands_raise_the_import_error(af, save):
    save("fresh_unpause", ["a"])
    dag = af.dag("fresh_unpause")
    save("fresh_unpause", "[typo]")
    with pytest.raises(lab.DagImportError, match="typo"):
        dag.unpause()
    for command in ("dags trigger fresh_unpause", "backfill create --dag-id=fresh_unpause"):
        with pytest.raises(lab.DagImportError, match="typo"):
            af.cli(command)
    assert af.cli("dags list-runs fresh_unpause").command.endswith("fresh_unpause")


def test_a_dag_follows_the_variables_and_connections_that_shape_it(af, save):
    def task_ids():
        return list(af.dag("fresh_shape").operators)

    af.set_connection("fresh_db", "generic://first")
    names = "[Variable.get('fresh_name', 'unset'), BaseHook.get_connection('fresh_db').host]"
    save("fresh_shape", names)
    assert task_ids() == ["first", "unset"]
    af.api.post("/variables", {"key": "fresh_name", "value": "set"})  # as the UI does
    assert states(af.trigger("fresh_shape")) == {"first": "success", "set": "success"}
    af.set_connection("fresh_db", "generic://second")
    assert task_ids() == ["second", "set"]
    af.api.delete("/variables/fresh_name")
    assert task_ids() == ["second", "unset"]

    af.set_variable("fresh_unrelated", 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(parsing, "request_parse")
        freshness.ensure(af._local, "fresh_shape")


def test_a_variable_that_a_file_sets_itself_is_no_input(af, save):
    count = "Variable.set('fresh_count', Variable.get('fresh_count', '') + 'i') or ['a']"
    save("fresh_counting", count)
    file = af.workspace.dag_file(af.dag("fresh_counting").file)
    assert parsing.latest(af._local, file).is_current()


def test_a_module_outside_the_project_counts(af, save, tmp_path):
    """As one from `pip install -e` does."""
    if af.workspace.state.runtime == "compose":
        pytest.skip("The containers see only the project.")
    names = f"__import__('sys').path.append({str(tmp_path)!r}) or __import__('outside').NAMES"
    save("fresh_outside", names)
    for name in ("a", "b"):
        (tmp_path / "outside.py").write_text(f"NAMES = [{name!r}]")
        assert list(af.dag("fresh_outside").operators) == [name]


def test_a_dag_that_the_run_may_start_is_read_too(af, save):
    save("fresh_child", ["old"])
    save("fresh_parent", ["a"], "TriggerDagRunOperator(task_id=name, trigger_dag_id='fresh_child')")
    af.dag("fresh_child").unpause()
    af.dag("fresh_parent")
    save("fresh_child", ["new"])
    freshness.ensure(af._local, "fresh_parent")
    assert [task["task_id"] for task in af.api.get("/dags/fresh_child/tasks")["tasks"]] == ["new"]


def test_a_task_that_the_file_does_not_define_for_it_ends_the_wait(af, save):
    names = "['other' if get_parsing_context().task_id else 'load']"
    save("fresh_shifting", names, "task(task_id=name)(lambda: 1)()")
    run = af.trigger("fresh_shifting")
    with pytest.raises(lab.Stuck, match=r"task load cannot start.*no longer defines it"):
        run.wait()
    assert run.mark("failed").state == "failed"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("catchup=True, end_date=datetime(2024, 1, 3)", "adds 3 scheduled runs, from 2024-01-01"),
        ("schedule='@once'", "adds the scheduled run for 2024-01-01"),
        ("start_date=datetime(2999, 1, 1)", "its next run is due at 2999-01-01"),
    ],
)
def test_in_the_course_the_notice_names_the_extra_runs(af, add, capsys, options, words):
    dag = add(
        "fresh_notice.py",
        f"""
        from datetime import datetime
        from airflow.sdk import DAG
        usual = dict(schedule="@daily", start_date=datetime(2024, 1, 1))
        dag = DAG("fresh_notice", **usual | dict({options}))
        """,
    ).reset()
    dag.trigger()
    assert words in capsys.readouterr().err
    dag.wait()
    dag.pause()
