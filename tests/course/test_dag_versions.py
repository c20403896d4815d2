"""What the lesson on testing says of DAG versions, where no cell of it shows that."""

from lab.api.transport import path

CODE = """
    from airflow.sdk import DAG, task

    with DAG("claim_versions"):
        task(lambda: "{}", task_id="say")()
"""


def test_a_cleared_run_gets_the_file_of_today_even_if_it_asks_for_its_own_version(af, add):
    run = add("claim_versions.py", CODE.format("old")).trigger().wait()
    add("claim_versions.py", CODE.format("new"))
    where = path("dags", run.dag_id, "dagRuns", run.run_id, "clear")
    af.api.post(where, {"dry_run": False, "run_on_latest_version": False})
    assert run.wait()["say"].xcom() == "new"
