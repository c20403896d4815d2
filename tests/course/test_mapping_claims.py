"""What the lesson on mapping says of a list with one item, or with none."""

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def dag(add):
    return add(
        "one_item.py",
        """
        from airflow.sdk import DAG, task, task_group
        with DAG("one_item", params={"items": []}):
            @task
            def list_items(params):
                return params["items"]

            @task
            def echo(item):
                return item

            @task_group
            def group(item):
                return echo(item)

            @task(trigger_rule="none_failed")
            def arguments(of_group, of_task):
                return [list(of_group), list(of_task)]

            @task
            def pulls(ti):
                names = ["group.echo", "echo", ["group.echo"], ["echo"]]
                return [ti.xcom_pull(task_ids=name) for name in names]

            items = list_items()
            results = [group.expand(item=items), echo.expand(item=items)]
            arguments(*results)
            results >> pulls()
        """,
    )


def test_only_a_pull_with_one_task_id_unwraps_the_one_result(dag):
    run = dag.trigger({"items": ["tea"]}).wait()
    assert run["arguments"].xcom() == [["tea"], ["tea"]]
    assert run["pulls"].xcom() == ["tea", "tea", ["tea"], ["tea"]]


def test_no_items_arrive_as_an_empty_list(dag):
    assert dag.trigger({"items": []}).wait()["arguments"].xcom() == [[], []]
