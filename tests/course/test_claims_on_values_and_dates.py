"""What the lessons on XComs, schedules and backfills say of Airflow without showing it."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from textwrap import dedent

import nbformat
import pytest

from lab import course

pytestmark = pytest.mark.slow


def prose(lesson):
    cells = nbformat.read(course.home() / "notebooks" / f"{lesson}.ipynb", as_version=4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def test_native_rendering_for_a_whole_dag_converts_a_string_that_looks_like_a_number(add):
    code = """
        from airflow.sdk import DAG, task

        with DAG("claim_native", params={"code": "10115"}, render_template_as_native_obj=True):
            task(lambda code: code, task_id="rendered")("{{ params.code }}")
            code = task(lambda: "10115", task_id="source")()
            task(lambda code: code, task_id="passed")(code)
            task(lambda: "{{ params.code }}", task_id="in_body")()
    """
    run = add("claim_native.py", code).trigger().wait()
    results = [run[name].xcom() for name in ("rendered", "passed", "in_body")]
    assert results == [10115, "10115", "{{ params.code }}"]


def test_which_values_are_stored_and_that_a_retry_starts_without_its_xcoms(add):
    code = """
        from airflow.sdk import DAG, task

        class Order:
            pass

        with DAG("claim_stored"):

            @task(retries=1, retry_delay=0)
            def remember(ti):
                before = ti.xcom_pull(task_ids="remember", key="progress")
                if ti.try_number == 1:
                    ti.xcom_push(key="progress", value=1)
                    raise ValueError("once")
                return [ti.try_number, before]

            remember()
            task(lambda: 1, task_id="unstored", do_xcom_push=False)()
            task(lambda: Order(), task_id="own_class")()
    """
    run = add("claim_stored.py", code).trigger().wait()
    assert [(xcom.task, xcom.value) for xcom in run.xcoms()] == [("remember", [2, None])]
    assert (run["unstored"].state, run["own_class"].state) == ("success", "failed")
    assert "cannot serialize" in run["own_class"].log().text.lower()


def test_the_table_of_macros(add):
    rows = dict(re.findall(r"^\| `(.*\{\{.*)` \| `(.+)` \|$", prose("03_schedules"), re.M))
    assert len(rows) == 4
    code = f"""
        from airflow.sdk import DAG, task

        with DAG("claim_macros"):
            task(lambda texts: texts, task_id="render")({list(rows)!r})
    """
    run = add("claim_macros.py", code).reset().trigger(logical_date="2022-10-20").wait()
    assert run["render"].xcom() == list(rows.values())


def test_a_queued_run_of_a_backfill_can_be_marked_without_running(af, add):
    code = """
        from airflow.sdk import DAG, task

        with DAG("claim_marked", schedule="@daily"):
            task(lambda: 1, task_id="load")()
    """
    add("claim_marked.py", code).reset()
    [queued] = af.backfill("claim_marked", "2022-10-02", "2022-10-02", unpause=False).runs
    run = queued.mark("success")
    assert (queued.state, run.state, run["load"].tries) == ("queued", "success", 0)


@pytest.mark.usefixtures("cold_start")
def test_the_lessons_settings_for_an_xcom_backend_move_only_large_values_to_files(tmp_path):
    """The lab keeps the default backend, so this runs a DAG in an Airflow home of its own."""
    [settings] = re.findall(r"```ini\n(.+?)```", prose("02_xcom"), re.S)
    store = tmp_path / "xcoms"
    (tmp_path / "airflow.cfg").write_text(settings.replace("/shared/xcoms", str(store)))
    threshold = int(re.search(r"threshold = (\d+)", settings)[1])
    code = f"""
        from airflow.sdk import DAG, task

        with DAG("claim_backend"):
            small = task(lambda: "x" * {threshold - 100}, task_id="small")()
            large = task(lambda: "x" * {threshold + 100}, task_id="large")()
            task(lambda *texts: list(map(len, texts)), task_id="sizes")(small, large)
    """
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags" / "claim_backend.py").write_text(dedent(code))
    env = {"AIRFLOW_HOME": str(tmp_path), "HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    env["AIRFLOW__CORE__LOAD_EXAMPLES"] = "False"
    for words in ("db migrate", "dags test claim_backend"):
        command = [sys.executable, "-m", "airflow", *words.split()]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]

    query = "SELECT task_id, value FROM xcom_v2 JOIN task_instance ti ON ti.id = task_instance_id"
    with closing(sqlite3.connect(tmp_path / "airflow.db")) as database:
        stored = {task: json.loads(value) for task, value in database.execute(query)}
    [file] = filter(Path.is_file, store.rglob("*"))
    assert stored == {
        "small": "x" * (threshold - 100),
        "large": f"file://{file}",
        "sizes": [threshold - 100, threshold + 100],
    }
    assert json.loads(file.read_text()) == "x" * (threshold + 100)
