"""What the diagrams say, against the real Airflow. The data is what they are drawn from."""

import importlib.util
import re
from pathlib import Path

import pytest
import yaml

from tests.waiting import until
from tools.pictures import alerts, dates, waiting


def test_the_limits_have_airflows_defaults():
    airflow = Path(importlib.util.find_spec("airflow").origin).parent
    text = (airflow / "config_templates/config.yml").read_text("utf-8")
    options = yaml.safe_load(text)["core"]["options"]
    for name, drawn in waiting.DEFAULT_LIMITS.items():
        assert int((options.get(name) or options[f"{name}_per_dag"])["default"]) == drawn


@pytest.mark.slow
def test_the_grid_of_trigger_rules(add):
    dag = add(
        "picture_rules.py",
        f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG
        with DAG("picture_rules"):
            ends = {{
                (n, state): BashOperator(task_id=f"{{state}}{{n}}", bash_command=f"exit {{code}}")
                for n in (0, 1)
                for state, code in [("success", 0), ("failed", 1), ("skipped", 99)]
            }}
            for column, states in enumerate({waiting.UPSTREAM}):
                for rule in {list(waiting.OUTCOMES)}:
                    task = EmptyOperator(task_id=f"{{rule}}{{column}}", trigger_rule=rule)
                    [ends[pair] for pair in enumerate(states)] >> task
        """,
    )
    run = dag.trigger().wait()
    columns = range(len(waiting.UPSTREAM))
    for rule, outcomes in waiting.OUTCOMES.items():
        assert [run[f"{rule}{n}"].state.replace("success", "runs") for n in columns] == outcomes


@pytest.mark.slow
@pytest.mark.parametrize("timetable", dates.RUNS)
def test_the_time_line_of_each_timetable(add, timetable):
    dag = add(
        f"picture_{timetable}.py",
        f"""
        import pendulum
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG, {timetable}
        with DAG(
            "picture_{timetable}",
            schedule={timetable}("0 0 * * *", timezone="UTC"),
            start_date=pendulum.datetime(2022, 10, 1),
            end_date=pendulum.datetime(2022, 10, 2),
            catchup=True,
        ):
            EmptyOperator(task_id="nothing")
        """,
    )
    assert dates.RUNS[timetable] == [
        dates.Run(run.logical_date.day, (run.start.day, run.end.day), run.run_after.day)
        for run in dag.preview("2022-10-01").runs
    ]


@pytest.mark.slow
def test_the_dates_that_a_backfill_runs(af, add):
    failing = [day for day, state in dates.EXISTING.items() if state == "failed"]
    dag = add(
        "picture_backfill.py",
        f"""
        import pendulum
        from airflow.sdk import DAG, task
        start, end = pendulum.datetime(2022, 10, 1), pendulum.datetime(2022, 10, 9)
        with DAG("picture_backfill", schedule="@daily", start_date=start, end_date=end):
            @task
            def load(logical_date=None):
                assert logical_date.day not in {failing}
            load()
        """,
    ).reset()
    days = {day: f"2022-10-{day:02}" for day in dates.EXISTING}
    existing = {day: state for day, state in dates.EXISTING.items() if state}
    started = {day: dag.trigger(logical_date=days[day]) for day in existing}
    assert {day: run.wait().state for day, run in started.items()} == existing
    span = min(days.values()), max(days.values())
    for behavior, again in dates.RUNS_AGAIN.items():
        plan = af.backfill(dag.dag_id, *span, reprocess=behavior, dry_run=True)
        drawn = [day for day, state in dates.EXISTING.items() if state in (None, *again)]
        assert [date.day for date in plan.dates] == drawn


@pytest.mark.slow
@pytest.mark.parametrize("tries", alerts.TRIES.values(), ids=list(alerts.TRIES))
def test_the_callback_after_each_try(add, tries):
    ending = tries[-1][0]
    dag = add(
        f"picture_callbacks_{ending}.py",
        f"""
        from functools import partial
        from airflow.sdk import DAG, task
        def say(name, context):
            print("called", name)
        names = ["on_retry_callback", "on_failure_callback", "on_success_callback"]
        callbacks = {{name: partial(say, name) for name in names}}
        with DAG("picture_callbacks_{ending}", default_args=callbacks):
            @task(retries=2, retry_delay=0)
            def fetch(ti):
                assert {tries}[ti.try_number - 1][0] == "success"
            fetch()
        """,
    )
    task = dag.trigger().wait()["fetch"]
    assert (task.state, task.tries) == (ending, len(tries))
    for number, (_, callback) in enumerate(tries, 1):
        until(lambda n=number: "called" in task.log(n))  # it runs after the state is stored
        assert re.findall(r"called (\w+)", str(task.log(number))) == [callback]
