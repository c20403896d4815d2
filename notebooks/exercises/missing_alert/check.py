from urllib.parse import quote

from lab.exercises import Checker

ERRORS = {"fetch": "The till does not answer", "load": "The disk is full"}


def check(it: Checker) -> None:
    for task_id, error in ERRORS.items():
        run = it.run({"broken": task_id}, expect="failed")
        alerts = [message for message in it.af.slack.messages(since=run) if error in message]
        if alerts:
            look = "Give each task the callback once."
        elif "Failed to run task callback" in run[task_id].log():
            look = f"The callback ran, and raised an error.\n{run[task_id].log()}"
        else:
            look = (
                f"{task_id} needs an on_failure_callback, its own or from default_args. "
                "The DAG's own callback is not enough: it is not told the task's error."
            )
        it.equal(len(alerts), 1, what=f"the number of alerts that say {error!r}", look=look)

    run = it.run({"broken": "nothing"})
    it.equal(
        # Only of this run: a DAG's own callback may still be reporting the one before.
        sum(quote(run.run_id) in message for message in it.af.slack.messages(since=run)),
        0,
        what="the number of alerts from a run that succeeds",
        look="Set on_failure_callback, and no other kind of callback.",
    )
