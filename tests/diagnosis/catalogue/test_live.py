"""Errors as a running Airflow reports them, above all those that come from its API server."""

import pytest

import lab
from lab.diagnosis.catalogue import Error, cause_of

# Each task is named after the rule that must explain it.
FAILING = """
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sdk import DAG, Param, Variable, task

    with DAG("catalogue_target", params={"n": Param(1, type="integer")}):
        pass

    with DAG("catalogue_failing"):
        def named(rule, function):
            return task(function, task_id=rule)

        def count_runs():
            from airflow.models import DagRun
            return len(DagRun.find(dag_id="x"))

        named("database-access", count_runs)()
        named("missing-variable", lambda: Variable.get("catalogue_absent"))()
        named("reserved-argument", lambda params: 1)({})
        named("nan-in-xcom", lambda: float("nan"))()
        named("xcom-out-of-range", lambda: 2**70)()
        named("result-key", lambda grams: 1)(named("weigh", lambda: {"flour": 5})()["flour"])
        named("use", lambda n: 1).expand(n=named("too-many-to-map", lambda: [0] * 1025)())
        for rule, more in {
            "trigger-param": {"conf": {"n": "one"}},
            "trigger-run-id": {"trigger_run_id": "my run!"},
        }.items():
            TriggerDagRunOperator(task_id=rule, trigger_dag_id="catalogue_target", **more)
"""


@pytest.mark.slow
def test_a_runs_log_gives_each_cause(af, add):
    add("catalogue_failing.py", FAILING)
    run = af.trigger("catalogue_failing").wait()
    failed = [task.task_id for task in run.tasks if task.state == "failed"]
    assert len(failed) == 9
    for name in failed:
        log = af._local.task_log(run[name], 1)
        error = [entry.error for entry in log if entry.error][-1]
        functions = tuple(frame.function for frame in error.frames)
        assert cause_of(Error(error.type, error.message, functions)).rule == name


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (
            "Variable.get('catalogue_absent')",
            ["line 3", "Cause: it reads the Variable 'catalogue_absent'", "Next: Create it"],
        ),
        ("a = task(lambda: 1, task_id='a')(); a >> a", ["tasks form a cycle", "Remove the `>>`"]),
        ("raise ValueError('The conn_id `x` isn\\'t defined')", ["Next: Fix the file"]),
        (
            "from airflow.operators.dummy import DummyOperator",
            ["EmptyOperator", "Next: Fix the file"],
        ),
        (  # https://github.com/apache/airflow/issues/23343
            "from airflow.sdk import BaseOperator; BaseOperator(task_id='a', owner=['x', 'y'])",
            ["Cause: a setting", "catalogue_bad.py:3", "`owner=['x', 'y']`"],
        ),
    ],
    ids=["variable", "cycle", "own", "left to the scan", "not stored"],
)
def test_an_import_error_gives_its_cause(af, add, code, words):
    file = f"from airflow.sdk import DAG, Variable, task\nwith DAG('catalogue_bad'):\n    {code}\n"
    with pytest.raises(lab.DagImportError) as raised:
        add("catalogue_bad.py", file)
    (af.workspace.added / "catalogue_bad.py").unlink()
    assert [word for word in words if word not in str(raised.value)] == []
