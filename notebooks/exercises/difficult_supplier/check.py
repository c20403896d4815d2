from lab import Task
from lab.exercises import Checker, NotYet

TASK = "get_price"
KEEP = "Return the value of `ask_supplier()`, and do not catch its `ConnectionError`."


def check(it: Checker) -> None:
    it.stage("A busy supplier gets three tries")
    if (delay := it.retry_delays().get(TASK, 0)) > 5:
        raise NotYet(
            f"`{TASK}` should wait one second before a retry. It would wait {delay} seconds.",
            look="Set `retry_delay`. Its default is five minutes.",
        )
    replies = (["busy", "busy", 23], ["busy"] * 3 + [5], ["hang", 17], ["unknown", 5])
    runs = [it.start({"replies": each}) for each in replies]
    third, never, hung, unknown = (it.finish(run, expect=None)[TASK] for run in runs)

    it.last_url = runs[1].url
    if (never.state, never.tries) != ("failed", 3):
        raise NotYet(
            f"With a supplier that stays busy, `{TASK}` should fail on try 3. {ending(never)}",
            look=f"`retries` counts the tries after the first. {KEEP}",
        )
    it.last_url = runs[0].url
    it.returns(third, 23, given="when the third reply is 23", look=KEEP)

    it.stage("A try that hangs is stopped")
    it.last_url = runs[2].url
    if hung.tries == 1:
        raise NotYet(
            f"When the first call hangs, `{TASK}` should be stopped and retried. {ending(hung)}",
            look="Give the task an `execution_timeout`, and catch only `ValueError`.",
        )
    it.returns(hung, 17, given="when the second reply is 17", look=KEEP)

    it.stage("An unknown item is not retried")
    it.last_url = runs[3].url
    if (unknown.state, unknown.tries) != ("failed", 1):
        raise NotYet(
            f"For an unknown item, `{TASK}` should fail on try 1. {ending(unknown)}",
            look=(
                "Airflow retries after any ordinary exception. Raise the exception that prevents "
                "a retry."
            ),
        )


def ending(task: Task) -> str:
    return f"It ended as {task.state} on try {task.tries}."
