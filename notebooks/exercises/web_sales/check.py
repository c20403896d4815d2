"""Checks the project stage by stage. It assumes no task's name, and judges only the results."""

import contextlib
import time

from lab import LabFault, NotFound, Run
from lab.exercises import Checker, NotYet, check_one_transaction

REPORT, TABLE, TARGET = "ex_web_report", "ex_web_orders", "ex_web_target"
SALES, ALERTS = "web-sales", "web-alerts"
ON_TARGET, BELOW, MISSING, LATE, BROKEN = (f"2022-12-{day}" for day in range(20, 25))
EMPTY = "2022-12-28"
FILES = {
    ON_TARGET: "beans,72 cake,21 tea,22 tea,22",  # exactly the target
    BELOW: "beans,108 coffee,12",
    BROKEN: "cake,14 tea,three bagel,5",
}
CORRECTED, LATE_FILE = "beans,126 tea,22 tea,22", "cake,140 coffee,8"
BACKFILL = {"2022-12-27": "beans,54 bagel,10", EMPTY: "", "2022-12-29": "cake,42 tea,3"}
FIRST_TARGET, BACKFILL_TARGET, LESSON_TARGET = 137, 60, 100
WITHOUT_A_WORKER = ("up_for_reschedule", "deferred", "up_for_retry")
LEFT_ITS_WORKER = ("Rescheduling task", "Pausing task as DEFERRED")  # in a task's log
SENSOR_TIMEOUT = 10


def check(it: Checker) -> None:
    if it.af.api.get(f"/dags/{it.dag_id}/details")["catchup"]:
        raise NotYet(
            f"`{it.dag_id}` should have no catchup. It would run every day of December.",
            look="Write `catchup=False`.",
        )
    set_up(it)
    try:
        first_days(it)
        # These two take the longest to fail, so they run beside the next stage.
        failing = {day: it.af.trigger(it.dag_id, logical_date=day) for day in (MISSING, BROKEN)}
        run_again(it)
        wait_for_the_file(it, failing[MISSING])
        alert(it, failing)
        backfill(it)
    finally:
        it.af.set_variable(TARGET, str(LESSON_TARGET))


def set_up(it: Checker) -> None:
    af = it.af
    with contextlib.suppress(NotFound):  # the first stages need no report
        af.dag(REPORT).reset().unpause()
    af.connect_slack("ex_web_slack", channel=SALES)
    af.connect_slack("ex_web_alerts", channel=ALERTS)
    af.set_connection("ex_web_db", af.database_uri())
    af.set_connection("ex_web_files", "fs://")
    af.set_variable(TARGET, str(FIRST_TARGET))
    it.sql(f"DROP TABLE IF EXISTS {TABLE}")
    it.sql(f"CREATE TABLE {TABLE} (day TEXT, item TEXT, amount INTEGER)")
    for day in (MISSING, LATE):
        (af.data_dir / "web" / f"{day}.csv").unlink(missing_ok=True)
    for day, orders in (FILES | BACKFILL).items():
        write(it, day, orders)


def first_days(it: Checker) -> None:
    it.stage("Load")
    started = {day: it.start(logical_date=day) for day in (ON_TARGET, BELOW)}
    runs = {day: it.finish(run) for day, run in started.items()}
    for day, run in runs.items():
        loaded(it, run, FILES[day], "Insert each order of the file that the run's `ds` names.")

    it.stage("Warn")
    for day, run in runs.items():
        warned(it, run, FILES[day], FIRST_TARGET)
    if not tasks(runs[ON_TARGET], "skipped") & tasks(runs[BELOW], "success"):
        raise NotYet(
            f"The task that warns should be skipped on {ON_TARGET}, but it was not.",
            look=(
                "Put a branch before that task, so that the Grid view shows which days had a "
                "warning."
            ),
        )
    it.not_read_at_import(TARGET, str(BACKFILL_TARGET), str(FIRST_TARGET))

    it.stage("Report")
    it.af.dag(REPORT)
    for day, run in runs.items():
        reported(it, run, FILES[day])


def run_again(it: Checker) -> None:
    it.stage("Run again")
    write(it, ON_TARGET, CORRECTED)
    run = it.finish(it.dag.runs(ON_TARGET)[0].clear())
    loaded(it, run, CORRECTED, "The check corrected that file. Delete the day's rows, then insert.")
    if rows(it, BELOW) != sales(FILES[BELOW]):
        raise NotYet(
            f"The run for {ON_TARGET} should leave other days alone. It changed {BELOW}.",
            look="Delete only the rows of the run's own day.",
        )
    reported(it, run, CORRECTED)
    check_one_transaction(it, run, TABLE, key="day", value=ON_TARGET, column="amount")


def wait_for_the_file(it: Checker, missing: Run) -> None:
    it.stage("Wait")
    must_fail(it, missing, "its file never arrived")
    began = time.monotonic()
    run = it.watch(it.start(logical_date=LATE), until=has_released_its_slot)
    if run.ended_at and not has_released_its_slot(run):
        raise NotYet(
            f"The file of {LATE} was late, and no task waited for it without holding a worker "
            "slot.",
            look='Use a sensor with `mode="reschedule"` or `deferrable=True`, and `timeout=10`.',
        )
    write(it, LATE, LATE_FILE)
    if time.monotonic() - began > SENSOR_TIMEOUT and it.finish(run, expect=None).state == "failed":
        raise LabFault(
            f"The check was too slow to bring the file of {LATE} within {SENSOR_TIMEOUT} seconds.",
            next_step="Let other runs finish, close other programs, and check again.",
        )
    run = it.finish(run)
    loaded(it, run, LATE_FILE, "That file arrived late. Load it downstream of the sensor.")
    reported(it, run, LATE_FILE)
    if alerts := messages(it, run, ALERTS, LATE):
        raise NotYet(
            f"The run for {LATE} succeeded, so it should send no alert. It sent {len(alerts)}.",
            look="Alert only with an `on_failure_callback`.",
        )


def has_released_its_slot(run: Run) -> bool:
    if any(task.state in WITHOUT_A_WORKER or task.tries > 1 for task in run):
        return True
    # A log also shows a short pause that fell between two looks at the state.
    logs = [task.log() for task in run if task.tries]
    return any(words in log for log in logs for words in LEFT_ITS_WORKER)


def alert(it: Checker, failing: dict[str, Run]) -> None:
    it.stage("Alert")
    for day, why in ((MISSING, "its file never arrived"), (BROKEN, "one amount is `three`")):
        run = must_fail(it, failing[day], why)
        run.explain()  # this waits for a callback of the DAG's own
        loaded(it, run, "", "Convert every amount before you write, in one transaction.")
        if it.children(run) or messages(it, run, SALES, day):
            raise NotYet(
                f"The run for {day} failed, but it still sent a warning or a report.",
                look="A trigger rule such as `all_done` also lets a task run after a failure.",
            )
        if (count := len(messages(it, run, ALERTS, day))) != 1:
            advice = "Set an `on_failure_callback` that posts through `ex_web_alerts`."
            raise NotYet(
                f"#{ALERTS} should get one alert with {day} in it. It got {count}.",
                look="Use a callback on the tasks or on the DAG, not both, and none for a retry."
                if count
                else advice,
                run=None if count else run,
                planned=[task.task_id for task in run if task.state == "failed"],
            )


def backfill(it: Checker) -> None:
    it.stage("Backfill")
    first, *_, last = BACKFILL
    dates = it.af.backfill(it.dag_id, first, last, dry_run=True).dates
    if [f"{date:%Y-%m-%d}" for date in dates] != list(BACKFILL):
        raise NotYet(
            f"A backfill from {first} to {last} should have one run for each day in UTC. "
            f"Its runs would be for: {', '.join(f'{d:%m-%d %H:%M}' for d in dates[:4]) or 'none'}.",
            look='Write `schedule="@daily"`, with a `start_date` in UTC.',
        )
    it.af.set_variable(TARGET, str(BACKFILL_TARGET))
    it.sql(f"INSERT INTO {TABLE} VALUES (?, 'left by an earlier run', 1)", [EMPTY])
    for run in it.backfill(first, last).runs:
        run, orders = it.finish(run), BACKFILL[day_of(run)]
        loaded(it, run, orders, "A day's rows must match its file, even if the file has no orders.")
        warned(it, run, orders, BACKFILL_TARGET)
        reported(it, run, orders)


def loaded(it: Checker, run: Run, orders: str, look: str) -> None:
    it.last_url = run.url
    if not run.tasks:
        raise NotYet(f"The run for {day_of(run)} ran no task.", run=run)
    day = day_of(run)
    it.equal(rows(it, day), sales(orders), what=f"the list of rows for {day}", look=look)


def warned(it: Checker, run: Run, orders: str, target: int) -> None:
    it.last_url = run.url
    words, is_below = f"Below target on {day_of(run)}", revenue(orders) < target
    if (count := len(messages(it, run, SALES, words))) != is_below:
        raise NotYet(
            f"With a revenue of ${revenue(orders)} and a target of ${target}, #{SALES} should get "
            f"{'one' if is_below else 'no'} message that says `{words}`. It got {count}.",
            look=f"Warn through `ex_web_slack`, when the revenue is less than `{TARGET}`.",
        )


def reported(it: Checker, run: Run, orders: str) -> None:
    it.last_url, day = run.url, day_of(run)
    if not (children := [child for child in it.children(run) if child.dag_id == REPORT]):
        look = "Trigger the report after the load, and pass the day in its conf."
        if it.af.dag(REPORT).schedule == "Asset":
            look = (
                "The task that loads must have that asset in its `outlets`. "
                "Or use a `TriggerDagRunOperator`."
            )
        reason = f"The run for {day} should start `{REPORT}`. It did not."
        raise NotYet(reason, look=look, run=run if tasks(run, "skipped") else None)
    if all(child.began < run.began for child in children):
        raise NotYet(
            f"Clearing the run for {day} should start `{REPORT}` again. It did not.",
            look="A `TriggerDagRunOperator` remembers its child run, even when the whole run is "
            "cleared. Give it `durable=False`.",
        )
    for child in children:
        it.finish(child)
    words = f"Report for {day}: ${revenue(orders)}"
    sent = messages(it, run, SALES, f"Report for {day}")
    if len(sent) != 1 or words not in sent[0]:
        got = ", ".join(f"`{message.text}`" for message in sent[:3]) or "none for that day"
        raise NotYet(
            f"#{SALES} should get one message that says `{words}`. It got {got}.",
            look="Give the report its day, and post through `ex_web_slack`. "
            "For a day with no rows, SQL's `sum` gives None, not 0. "
            "If the number is an old one: `reset_dag_run` runs a child again with its old conf.",
        )


def must_fail(it: Checker, run: Run, why: str) -> Run:
    run = it.finish(run, expect=None)
    if run.state != "failed":
        raise NotYet(
            f"The run for {day_of(run)} should fail, because {why}. It succeeded.",
            look="Let the task fail: do not skip it, or catch the exception.",
            run=run,
        )
    return run


def write(it: Checker, day: str, orders: str) -> None:
    file = it.af.data_dir / "web" / f"{day}.csv"
    file.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, so that no task reads half of it.
    draft = file.with_name("draft")
    draft.write_text("".join(f"{line}\n" for line in ["item,amount", *orders.split()]))
    draft.replace(file)


def messages(it: Checker, run: Run, channel: str, words: str) -> list:
    found = it.af.slack.messages(since=run)
    return [message for message in found if message.channel == channel and words in message]


def rows(it: Checker, day: str) -> list[tuple]:
    return it.sql(f"SELECT item, amount FROM {TABLE} WHERE day = ? ORDER BY item, amount", [day])


def sales(orders: str) -> list[tuple[str, int]]:
    lines = (line.split(",") for line in orders.split())
    return sorted((item, int(amount)) for item, amount in lines)


def revenue(orders: str) -> int:
    return sum(amount for _, amount in sales(orders))


def tasks(run: Run, state: str) -> set[str]:
    return {task.task_id for task in run if task.state == state}


def day_of(run: Run) -> str:
    return f"{run.logical_date:%Y-%m-%d}"
