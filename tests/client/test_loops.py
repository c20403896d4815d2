"""A task group that Airflow repeats. Each iteration's tasks have the same ids."""

import pytest

pytestmark = pytest.mark.both_runtimes

DAG = """
    from airflow.sdk import DAG, task, task_group

    with DAG("loops_rising"):
        @task_group
        def rise():
            @task
            def fold(*, loop):
                print("fold", loop.index)
                return [loop.index, 10 * loop.index]

            @task
            def weigh(grams, dag_run):
                print("weigh", grams)
                assert grams != dag_run.conf.get("too_heavy"), "too heavy"
                return grams

            weigh.expand(grams=fold())

        rise.loop(max_iterations=2) >> task(lambda: None, task_id="bake")()
"""


@pytest.fixture
def dag(add):
    return add("loops_rising.py", DAG)


def test_each_iteration_has_its_own_name_log_and_xcom(dag):
    run = dag.trigger().wait()
    assert run.state == "success"
    assert [task.name for task in run if "weigh" in task.name] == [
        *("rise.weigh[0]#1", "rise.weigh[1]#1", "rise.weigh[0]#2", "rise.weigh[1]#2")
    ]
    assert (run["rise.fold#2"].xcom(), run["rise.weigh[1]#2"].xcom()) == ([2, 20], 20)
    assert [x.value for x in run.xcoms() if "weigh" in x.task] == [1, 10, 2, 20]
    assert "fold 2" in run["rise.fold#2"].log()
    assert "weigh 20" in run["rise.weigh[1]#2"].log()
    assert run.panel().nodes[0].caption == "loop ×2: 2 success"
    assert run.picture
    assert str(run.explain()).startswith("Nothing to explain")
    rows = {row.name: row for row in run.timeline()}
    assert rows["rise.fold#1"].end < rows["rise.fold#2"].start
    assert (rows["rise.fold#1"].upstream, len(rows["rise.fold#2"].upstream)) == ((), 1)


@pytest.mark.slow
def test_a_failure_names_its_iteration_which_can_be_cleared_alone(dag):
    run = dag.trigger({"too_heavy": 20}).wait()
    assert str(run.explanation).startswith("rise.weigh[1]#2 failed.\n  AssertionError: too heavy")
    run["rise.weigh[1]#2"].clear()
    run = run.wait()
    assert [run[f"rise.weigh[1]#{number}"].tries for number in (1, 2)] == [1, 2]
