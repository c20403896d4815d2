"""Airflow finds DAGs in YAML, in archives and behind links, and none in editors' copies."""

import shutil
import zipfile
from textwrap import dedent

import pytest

import lab
from lab import runtime
from lab.course.layout import project_at

SCHEMA = "$schema: https://airflow.apache.org/schemas/dag/2026-10-30.json\n"
BASH = "airflow.providers.standard.operators.bash.BashOperator"
OPERATOR = """
    from airflow.sdk import BaseOperator

    class Greet(BaseOperator):
        def execute(self, context):
            return "안녕"
"""


def yaml_dag(dag_id, command="echo one", uses=BASH):
    task = f"- id: say\n  uses: {uses}\n"
    if command:
        task += f"  with:\n    bash_command: {command}\n"
    return f"{SCHEMA}dag_id: {dag_id}\ntasks:\n{task}"


def python_dag(dag_id):
    return (
        f"from airflow.sdk import DAG, task\nwith DAG({dag_id!r}): task(lambda: 7, task_id='say')()"
    )


def said(af, dag_id):
    return af.trigger(dag_id).wait()["say"].xcom()


def files_found(af, folder):
    return [name for name in af.api.plugin.files() if name.startswith(folder)]


@pytest.fixture
def folder(af):
    (made := af.workspace.dags / "kinds").mkdir()
    yield made
    shutil.rmtree(made)


def test_a_yaml_dag_is_added_run_and_read_again_after_an_edit(af, add):
    add("in_yaml.yaml", "\ufeff" + yaml_dag("in_yaml").replace("\n", "\r\n"))
    assert said(af, "in_yaml") == "one"
    (af.workspace.added / "in_yaml.yaml").write_text(yaml_dag("in_yaml", "echo two"))
    assert said(af, "in_yaml") == "two"
    add("in_yaml.yaml", yaml_dag("in_yaml", "echo three"))
    assert [file.name for file in af.workspace.added.glob("in_yaml*")] == ["in_yaml.yaml"]


def test_a_yaml_dag_brings_its_script_and_its_operator(af, add, tmp_path):
    (tmp_path / "say.sh").write_text("echo one")
    (tmp_path / "greeting.py").write_text(dedent(OPERATOR))
    documents = [yaml_dag("yaml_script", "{$f: say.sh}"), yaml_dag("own", None, "greeting.Greet")]
    add("with_helpers.yml", "---\n".join(documents))
    assert (said(af, "yaml_script"), said(af, "own")) == ("one", "안녕")
    (af.workspace.added / "with_helpers" / "say.sh").write_text("echo two")
    assert said(af, "yaml_script") == "two"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (yaml_dag("bad_yaml") + " oops: [", "invalid YAML"),
        (yaml_dag("bad_yaml", uses="no_such_module.Operator"), "no_such_module"),
    ],
)
def test_a_broken_yaml_dag_is_an_import_error(af, add, text, cause):
    try:
        with pytest.raises(lab.DagImportError, match=cause):
            add("bad_yaml.yaml", text)
    finally:
        (af.workspace.added / "bad_yaml.yaml").unlink()


def test_other_yaml_is_not_added_as_a_dag(af, add):
    try:
        with pytest.raises(lab.BadInput, match=r"(?s)found no DAG.*\$schema"):
            add("airflow_dags.yaml", "airflow:\n  dag_id: other\n")
    finally:
        (af.workspace.added / "airflow_dags.yaml").unlink(missing_ok=True)


def test_editors_copies_and_other_yaml_are_left_alone(af, folder):
    (folder / ".ipynb_checkpoints").mkdir()
    for name in ("seen.yaml", ".ipynb_checkpoints/seen-checkpoint.yaml", "._seen.yaml"):
        (folder / name).write_text(yaml_dag("seen_once"))
    (folder / ".ipynb_checkpoints" / "copy.py").write_text(python_dag("seen_once"))
    (folder / "dbt_project.yml").write_text("airflow: {dag_id: [")
    assert files_found(af, "kinds/") == ["kinds/seen.yaml"]
    assert said(af, "seen_once") == "one"


def test_dags_in_an_archive_and_behind_links_run(af, folder, tmp_path):
    with zipfile.ZipFile(folder / "packed.zip", "w") as archive:
        archive.writestr("packed.py", python_dag("packed"))
        archive.writestr("._packed.py", "airflow dag, and no Python")
    (tmp_path / "far").mkdir()
    (tmp_path / "far" / "inside.py").write_text(python_dag("in_linked_folder"))
    (tmp_path / "target.yaml").write_text(yaml_dag("linked_file"))
    (folder / "linked").symlink_to(tmp_path / "far")
    (folder / "link.yaml").symlink_to(tmp_path / "target.yaml")
    expected = ["kinds/link.yaml", "kinds/linked/inside.py", "kinds/packed.zip"]
    assert files_found(af, "kinds/") == expected
    assert [said(af, name) for name in ("packed", "in_linked_folder", "linked_file")] == [
        7,
        7,
        "one",
    ]


def test_a_repositorys_yaml_dags_run_beside_added_ones(cold_start, tmp_path):
    (dags := tmp_path / "team" / "dags").mkdir(parents=True)
    (dags / "nightly.yml").write_text(yaml_dag("nightly"))
    (dags / "profiles.yml").write_text("airflow: {dag_id: [")
    (tmp_path / "extra.yaml").write_text(yaml_dag("extra", "echo two"))
    try:
        af = lab.start(project=dags.parent)
        af.add_dag(tmp_path / "extra.yaml")
        assert (said(af, "nightly"), said(af, "extra")) == ("one", "two")
        assert af.api.get("/importErrors")["import_errors"] == []
    finally:
        runtime.down(project_at(dags.parent))
