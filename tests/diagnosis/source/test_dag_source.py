import pytest

from lab.diagnosis.source import DagSource

TEXT = """\
from airflow.sdk import DAG, dag, task
KEY = "total"
def by_key(ti):
    print(ti.xcom_pull(key=KEY))
with DAG("one", on_failure_callback=print, on_success_callback=None):
    Python(task_id="python", python_callable=by_key)
    Bash(task_id="jinja", bash_command="{{ ti.xcom_pull(['a', 'b'], key='k') | default(0) }}")
    Bash(task_id="script", bash_command="pull.sh", doc_md="{{ ti.xcom_pull('doc') }}")
    Bash(task_id="computed", bash_command=f"{{{{ ti.xcom_pull('{name}') }}}}")
    @task
    def report(ti):
        value = ti.xcom_pull("a", "other")
        ti.xcom_pull("a", run_id="r"), ti.xcom_pull(name), ti.xcom_pull("b", ti.dag_id)
        if value: ...
@dag
def two():
    @task
    def report(ti): ti.xcom_pull("c")
"""
SCRIPT = "{# {{ ti.xcom_pull('comment') }} #}\n{{ ti.xcom_pull(task_ids='a') }}"


@pytest.mark.parametrize(
    ("dag_id", "task_id", "expected"),
    [
        ("one", "python", [("", 4, None, None, "total", False)]),
        ("one", "jinja", [("", 7, "a", None, "k", True), ("", 7, "b", None, "k", True)]),
        ("one", "group.script", [("pull.sh", 2, "a", None, "return_value", False)]),
        ("one", "computed", []),
        (
            "one",
            "report__1",
            [
                ("", 12, "a", "other", "return_value", True),
                ("", 13, "b", None, "return_value", False),
            ],
        ),
        ("two", "report", [("", 18, "c", None, "return_value", False)]),
        ("two", "python", []),
    ],
)
def test_a_tasks_pulls(dag_id, task_id, expected):
    pulls = DagSource(TEXT, dag_id).pulls(task_id, {"pull.sh": SCRIPT}.get)
    assert [(p.template, p.line, p.task_id, p.dag_id, p.key, p.optional) for p in pulls] == expected


def test_a_file_saved_on_windows_reads_the_same():
    clean, saved = DagSource(TEXT, "one"), DagSource("\ufeff" + TEXT.replace("\n", "\r\n"), "one")
    assert [dag.lineno for dag in saved.dags] == [dag.lineno for dag in clean.dags] != []


def test_broken_code_says_nothing():
    assert not DagSource(TEXT + "(", "one").dags


@pytest.mark.parametrize(
    "text",
    [
        "dag_id: one\nschedule: daily\n",  # which is also valid Python
        "$schema: https://example.com/dag.json\ndag_id: one\ntasks:\n  - id: report\n"
        "    with:\n      bash_command: {$t: 'echo {{ ti.xcom_pull() }}'}\n",
    ],
)
def test_a_yaml_dag_says_nothing(text):
    source = DagSource(text, "one")
    assert not [
        *source.dags,
        *source.pulls("report", str),
        *source.eaten_braces("report"),
        *source.untemplated_jinja("report", []),
        *source.clock_reads("report"),
        *source.moving_start_date(),
        *source.called_callbacks(),
        *source.swallowed_errors("report"),
    ]
