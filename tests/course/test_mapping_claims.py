"""What the lesson on mapping says of a list with one item, and what `explain` says of it."""

import pytest

pytestmark = pytest.mark.slow


def test_only_a_mapped_group_unwraps_its_one_result(add):
    dag = add(
        "one_item.py",
        """
        from airflow.sdk import DAG, TaskGroup, task, task_group
        with DAG("one_item"):
            @task
            def echo(item):
                return item

            @task_group
            def mapped_group(item):
                return echo(item)

            @task
            def report(of_group, of_task):
                return [of_group, list(of_task)]

            with TaskGroup("plain_group"):
                of_task = echo.expand(item=["tea"])
            report(mapped_group.expand(item=["tea"]), of_task)
        """,
    )
    run = dag.trigger().wait()
    assert run["report"].xcom() == ["tea", ["tea"]]
    said = str(run.explain())
    assert "report got the one result of mapped_group.echo itself" in said
    assert "plain_group" not in said
