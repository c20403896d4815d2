from datetime import timedelta

from lab import Run
from lab.exercises import Checker, NotYet

HOUR = "Use `interval=timedelta(hours=1)`."


def check(it: Checker) -> None:
    it.stage("A late run sends a message, even if it has not started")
    it.dag.pause()
    waiting = it.af.trigger(it.dag_id, logical_date="2022-10-02", unpause=False)
    check_messages(
        it,
        waiting,
        "A run for 2022-10-02 that is still queued",
        expected=1,
        look="The DAG needs a `deadline` that counts from `DAGRUN_LOGICAL_DATE`. A task or a "
        "`dagrun_timeout` cannot do this. If the DAG has that deadline, check that its message "
        "uses `{{ dag_run.dag_run_id }}`. In a deadline alert, `{{ run_id }}` and "
        "`{{ dag_run.run_id }}` render as empty strings.",
    )

    it.stage("The limit is one hour, and a late run still succeeds")
    now = waiting.began.replace(microsecond=0)  # by Airflow's clock
    on_time = it.start(logical_date=now - timedelta(minutes=45))
    late = it.start(logical_date=now - timedelta(minutes=61))
    for run in (waiting, on_time, late):
        task = it.finish(run)["build_report"]
        if task.state != "success":
            raise NotYet(
                f"`build_report` should succeed. It is {task.status}.",
                look="The task only needs to print a line.",
            )
    which = "A run that ends {} minutes after its logical date"
    check_messages(it, late, which.format(61), expected=1, look=HOUR)
    check_messages(it, on_time, which.format(45), expected=0, look=HOUR)
    it.no_other_messages(on_time, look="Only the deadline's callback should post.")


def check_messages(it: Checker, run: Run, which: str, *, expected: int, look: str) -> None:
    it.wait_for_deadlines(run)
    came = sum(run.run_id in message for message in it.af.slack.messages(since=run))
    if came == expected:
        return
    errors = [found for found in run.explain().diagnoses if found.rule == "deadline-callback"]
    if errors:
        look = str(errors[0])
    elif came > 1:
        look = "Set one deadline, and no other callback."
    should = "one message with its id" if expected else "no message"
    seen = f"It sent {came}" if came else "No message with its id arrived"
    raise NotYet(f"{which} should send {should}. {seen}.", look=look)
