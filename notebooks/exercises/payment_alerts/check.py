from lab import Run
from lab.exercises import Checker, NotYet

MAX_RETRY_DELAY = 5  # seconds
ERROR = "got no answer"
ONLY = "Give each task one `on_failure_callback`. Remove any other callback, including the DAG's."


def check(it: Checker) -> None:
    it.af.connect_slack("slack_payments", channel="payments")

    it.stage("`charge` runs before `send_receipt`")
    if ("charge", "send_receipt") not in it.dag.edges:
        raise NotYet(
            f"`send_receipt` should depend on `charge`. Airflow found this DAG:\n{it.dag}",
            look="Call both tasks inside the DAG's function: `charge() >> send_receipt()`.",
        )
    for task_id, delay in it.retry_delays().items():
        if delay > MAX_RETRY_DELAY:
            raise NotYet(
                f"A retry should start after one second. `{task_id}` would wait {delay} seconds.",
                look="Set `retry_delay=timedelta(seconds=1)`. The default is five minutes.",
            )
    runs = {name: it.start({"broken": name}) for name in ("charge", "send_receipt", "nothing")}

    it.stage("A failed charge is retried, then reported to #payments")
    run = it.finish(runs["charge"], expect="failed")
    it.failed_with(run, "charge", f"charge {ERROR}")
    it.equal(
        run["charge"].tries,
        2,
        what="the number of times that `charge` is tried",
        look="`retries` counts the tries after the first one.",
    )
    check_alert(it, run, "charge", "payments", "<@U0PAYMENTS>")

    it.stage("A failed receipt is reported to #alerts")
    run = it.finish(runs["send_receipt"], expect="failed")
    refuse_passed_result(run)
    it.failed_with(run, "send_receipt", f"send_receipt {ERROR}")
    check_alert(it, run, "send_receipt", "alerts", "<!here>")

    it.stage("A run that succeeds sends nothing")
    it.no_other_messages(it.finish(runs["nothing"]), look=ONLY)


def refuse_passed_result(run: Run) -> None:
    task = run["send_receipt"]
    if task.tries and "The key 'params' in args" in task.log():
        raise NotYet(
            "`send_receipt` should get the run's params. It got a different value, and failed.",
            look="`send_receipt(charge())` passes the return value of `charge` as `params`. "
            "To set only the dependency, write `charge() >> send_receipt()`.",
        )


def check_alert(it: Checker, run: Run, task_id: str, channel: str, mention: str) -> None:
    alert = it.one_alert(
        run,
        task_id,
        f"{task_id} {ERROR}",
        look="The task needs an `on_failure_callback` that sends its error.",
    )
    if alert.channel != channel:
        raise NotYet(
            f"The alert about `{task_id}` should go to #{channel}. It went to #{alert.channel}.",
            look="A webhook ignores `channel=`. Choose the connection, with `conn_id=`.",
        )
    if mention not in alert:
        raise NotYet(
            f"The alert about `{task_id}` should contain `{mention}`. It arrived in {alert}",
            look="`members=` takes a list of member IDs. By default, the alert mentions @here.",
        )
    it.no_other_messages(run, alert, look=ONLY)
