"""What the lesson on limits says of retry policies without showing it in a cell."""

import pytest

pytestmark = pytest.mark.slow


def test_the_first_matching_rule_wins_and_no_match_means_the_usual_retries(add):
    dag = add(
        "claims_policy.py",
        """
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG, ExceptionRetryPolicy, RetryAction, RetryRule, task
        policy = ExceptionRetryPolicy(rules=[
            RetryRule(ConnectionError, RetryAction.RETRY),
            RetryRule(OSError, RetryAction.FAIL),  # the parent class of ConnectionError
        ])
        never = ExceptionRetryPolicy(rules=[RetryRule(Exception, RetryAction.FAIL)])
        args = {"retries": 1, "retry_delay": 0, "retry_policy": policy}
        with DAG("claims_policy", default_args=args):
            @task
            def both_match():
                raise ConnectionError
            @task
            def second_matches():
                raise OSError
            @task
            def none_matches():
                raise ValueError
            both_match(), second_matches(), none_matches()
            BashOperator(task_id="of_a_provider", bash_command="exit 1", retry_policy=never)
        """,
    )
    assert {task.task_id: task.tries for task in dag.trigger().wait()} == {
        "both_match": 2,
        "second_matches": 1,
        "none_matches": 2,
        "of_a_provider": 1,
    }
