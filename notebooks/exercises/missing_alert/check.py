from lab.exercises import Checker

ERRORS = {"fetch": "does not answer", "load": "The disk is full"}
ONLY = "Give each task one `on_failure_callback`. Remove any other callback, including the DAG's."


def check(it: Checker) -> None:
    runs = {broken: it.start({"broken": broken}) for broken in (*ERRORS, "nothing")}
    alerts = {}
    for task_id, error in ERRORS.items():
        run = runs[task_id] = it.finish(runs[task_id], expect="failed")
        it.failed_with(run, task_id, error)
        alerts[task_id] = it.one_alert(
            run,
            task_id,
            error,
            look=f"`{task_id}` needs an `on_failure_callback`, its own or from `default_args`. "
            "The DAG's own callback is not enough: it does not get the task's exception.",
        )
    for task_id, alert in alerts.items():
        it.no_other_messages(runs[task_id], alert, look=ONLY)
    it.no_other_messages(it.finish(runs["nothing"]), look=ONLY)
