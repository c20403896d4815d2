"""Sets up the incident and checks the fix. This file gives the answer away."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from lab import LabFault, NotFound, Run
from lab.exercises import Checker, NotYet, check_one_transaction

FINISHED = ("success", "failed")

# An update that writes "$12" for "12" reaches one register on the 9th, the other on the 11th.
TILLS = {
    "2022-11-07": "front coffee 8, front cake void, front beans 36, back tea 6, back bagel 15",
    "2022-11-08": "front bagel 10, front coffee 4, front coffee 4, back cake 21, back tea void",
    "2022-11-09": "front beans 54, front tea 3, front cake void, back coffee $12, back bagel $5",
    "2022-11-10": "front cake 28, front bagel 20, front tea 9, back coffee $8, back coffee $8",
    "2022-11-11": "front coffee $16, front beans $18, front tea void, back cake $14, back tea $6",
}
FIRST, *_, LAST = TILLS
BROKEN = [day for day, text in TILLS.items() if "$" in text]
REPORT = "ex_on_call_report"
TABLES = {
    # The last to be filled and the first to be dropped, so that half an incident counts as none.
    "ex_on_call_staged": "at TEXT",
    "ex_tills": "day TEXT, till TEXT, item TEXT, amount TEXT",
    "ex_till_sales": "day TEXT, item TEXT, amount INTEGER",
}

# The check tries the DAG on days of its own, at a time that no schedule or backfill will want.
TRIAL_DAY, EMPTY_DAY = "2022-11-01", "2022-11-02"
TRIAL_TIME = "T12:34:00+00:00"
TRIAL = "front tea 12, front beans $108, back cake void, back bagel $25, back bagel $25, back tea 3"
TRIALS = {TRIAL_DAY: TRIAL, EMPTY_DAY: "front tea void, back cake void"}
LEFTOVER = ("left by an earlier run", 1)

Sales = list[tuple[str, int]]


def prepare(it: Checker) -> None:
    for table, columns in TABLES.items():
        it.sql(f"DROP TABLE IF EXISTS {table}")
        it.sql(f"CREATE TABLE {table} ({columns})")
    insert(it, "ex_tills", till_rows(TILLS))
    it.af.connect_slack("ex_on_call_slack", channel="on-call")

    fill = it.af.backfill(it.dag_id, FIRST, LAST).wait(timeout=600)
    if [run.state for run in fill.runs] != ["success"] * (len(TILLS) - 1) + ["failed"]:
        raise LabFault(
            "The incident could not be set up.",
            evidence=str(fill),
            next_step='See `lab status`, then run `lab.exercise("on_call")` again.',
        )
    it.af.slack.wait_for(f"No sales on {LAST}", since=fill.runs[-1])
    ended = max(task.ended_at for run in fill.runs for task in run)
    insert(it, "ex_on_call_staged", [(ended.isoformat(),)])


def is_prepared(it: Checker) -> bool:
    try:  # not through it.dag, which needs the learner's file to import
        runs = it.af.api.all(f"/dags/{it.dag_id}/dagRuns", "dag_runs")
    except NotFound:
        return False
    return (
        set(TILLS) <= {(run["logical_date"] or "")[:10] for run in runs}
        and set(TABLES) <= {name for (name,) in it.sql("SELECT name FROM sqlite_master")}
        and len(it.sql("SELECT at FROM ex_on_call_staged")) == 1
    )


def check(it: Checker) -> None:
    it.af.connect_slack("ex_on_call_slack", channel="on-call")
    it.stage("The DAG loads every order")
    for run in it.dag.runs():  # the learner's backfill may still be writing
        if run.state not in FINISHED:
            it.finish(run, expect=None)
    try_the_dag(it)

    [(staged,)] = it.sql("SELECT at FROM ex_on_call_staged")
    runs = [run for run in it.dag.runs() if run.logical_date]
    rerun = [run for run in runs if ran_after(run, datetime.fromisoformat(staged))]

    it.stage("The data is correct")
    if not Counter(till_rows(TILLS)) <= Counter(it.sql("SELECT * FROM ex_tills")):
        raise NotYet(
            "`ex_tills` should stay as it was. Some of its rows were changed or deleted.",
            look="It belongs to the registers. `.restage()` restores it, and keeps your file.",
        )
    check_repair(it, [run for run in rerun if day_of(run) in TILLS])

    it.stage("Only the days that needed it were rerun")
    # A run by hand for some other date is a fair way to try a fix.
    counted = {day_of(run) for run in rerun if day_of(run) in TILLS or run.run_type == "backfill"}
    if needless := sorted(counted - set(BROKEN)):
        raise NotYet(
            f"These days did not need to run again, but they did: {', '.join(needless)}.",
            look="Their data was correct, and at work every rerun has a cost and a risk. "
            "`.restage()` sets up the incident again, and keeps your file. Before you backfill, "
            "check the dates with a dry run.",
        )

    it.stage("The owner has the report")
    check_report(it)


def try_the_dag(it: Checker) -> None:
    delete_trials(it)
    before = sales(it)
    with trial_data(it):
        run = it.run(logical_date=TRIAL_DAY + TRIAL_TIME)
        after = sales(it)
        found = after[TRIAL_DAY]
        it.equal(
            [sale for sale in found if sale != LEFTOVER],
            right_sales(TRIAL),
            what=f"the list of sales for the test day {TRIAL_DAY}",
            look="Compare the log of `load` with the XCom of `fetch`. Which lines are real orders?",
        )

        it.stage("A day is safe to rerun, and a day with no sales still sends an alert")
        if LEFTOVER in found:
            raise NotYet(
                "A run should replace the rows that its day already has. It kept the old rows.",
                look="A rerun would double rows. Make `load` idempotent: delete, then insert.",
            )
        if harmed := [day for day in TILLS if after[day] != before[day]]:
            raise NotYet(
                f"The run for {TRIAL_DAY} should not change other days. "
                f"It changed the rows of {', '.join(harmed)}.",
                look="Delete only the rows of the run's own day. The check has restored the rest.",
            )
        check_one_transaction(it, run, "ex_till_sales", key="day", value=TRIAL_DAY, column="amount")
        check_alarm(it)
    delete_trials(it)  # until now they were there for the learner to look at


def check_alarm(it: Checker) -> None:
    run = it.finish_or_stop(it.start(logical_date=EMPTY_DAY + TRIAL_TIME))
    if run.state == "success":
        raise NotYet(
            f"The run for {EMPTY_DAY}, a test day with no sales, should fail. It succeeded.",
            look="Do not silence the alert: `audit` must still fail on a day with no sales.",
        )
    # A task that waits minutes for a retry has raised, but the check cannot stay for its alert.
    failed = [task for task in run if task.state == "failed"]
    messages = it.af.slack.messages(since=run)
    if failed and not any(sent.channel == "on-call" or EMPTY_DAY in sent for sent in messages):
        raise NotYet(
            f"The run for {EMPTY_DAY}, a test day, failed, but no alert arrived in #on-call.",
            look=it.callback_error(failed[0])
            or "Do not silence the alert: keep the on_failure_callback in default_args.",
        )


@contextmanager
def trial_data(it: Checker) -> Iterator[None]:
    """Whatever the learner's DAG does meanwhile, the tables come back as they were."""
    saved = it.sql("SELECT * FROM ex_till_sales WHERE day NOT IN (?, ?)", list(TRIALS))
    # As it is now, since an answer may have added a column or an index.
    schema = it.sql("SELECT sql FROM sqlite_master WHERE tbl_name = 'ex_till_sales' ORDER BY rowid")

    def clean() -> None:
        for table in ("ex_tills", "ex_till_sales"):
            it.sql(f"DELETE FROM {table} WHERE day IN (?, ?)", list(TRIALS))

    try:
        clean()
        insert(it, "ex_tills", till_rows(TRIALS))
        insert(it, "ex_till_sales (day, item, amount)", [(TRIAL_DAY, *LEFTOVER)])
        yield
    finally:
        try:
            for run in trials(it):
                if run.state not in FINISHED:
                    run.mark("failed")
        finally:
            it.sql("DROP TABLE IF EXISTS ex_till_sales")
            for (statement,) in schema:
                if statement:  # an index that SQLite makes by itself has none
                    it.sql(statement)
            insert(it, "ex_till_sales", saved)
            clean()


def trials(it: Checker) -> list[Run]:
    dag = it.dag
    return [run for day in TRIALS for run in dag.runs(day + TRIAL_TIME)]


def delete_trials(it: Checker) -> None:
    for run in trials(it):
        it.delete(run)


def check_repair(it: Checker, reruns: list[Run]) -> None:
    """No verdict here names a day that the learner has yet to find: that is what hints are for."""
    for run in reruns:
        if run.state == "failed":
            it.finish(run)  # says why
    it.last_url = ""
    loaded, rerun_days = sales(it), {day_of(run) for run in reruns}
    wrong = [day for day, text in TILLS.items() if loaded[day] != right_sales(text)]
    for day in wrong:
        found, right = loaded[day], right_sales(TILLS[day])
        if day not in BROKEN:
            raise NotYet(
                f"The sales of {day} were correct at the start, but now they are wrong.",
                look="`.restage()` restores them, and keeps your file.",
            )
        if len(found) > len(right):
            raise NotYet(
                f"{day} should have {len(right)} rows. It has {len(found)}.",
                look="An earlier rerun doubled some rows. Your DAG is safe now, so rerun that day.",
            )
        if day in rerun_days:
            raise NotYet(
                f"You ran {day} again, but its sales are still wrong.",
                look="That run may have used the code from before your fix. Rerun the day.",
            )
    if wrong and not reruns:
        raise NotYet(
            "Your DAG is fixed, but nothing has been run again yet.",
            look="New code does not change existing rows. Go on to correct the data.",
        )
    if wrong:
        week = "SELECT total(amount) FROM ex_till_sales WHERE day BETWEEN ? AND ?"
        [(total,)] = it.sql(week, [FIRST, LAST])
        raise NotYet(
            f"The owner counted ${revenue(*TILLS)} for the week. Your table has ${total:g}.",
            look="Find out which sales are missing or wrong. If you are stuck, ask for a hint.",
        )
    if not rerun_days >= set(BROKEN):
        raise NotYet(
            "The sales are right, but some of them were not written by a run of the DAG.",
            look="Backfill or clear each day that you changed, so that the history shows "
            "where its rows came from.",
        )


def check_report(it: Checker) -> None:
    runs = it.af.dag(REPORT).runs()
    week = [r for r in runs if (r.conf.get("first_day"), r.conf.get("last_day")) == (FIRST, LAST)]
    if not week:
        raise NotYet(
            f"`{REPORT}` should have a run from {FIRST} to {LAST}. "
            + (f"Its last run had conf {runs[-1].conf_text}." if runs else "It has no run yet."),
            look="Trigger it with `first_day` and `last_day` in its conf.",
        )
    latest = it.finish(max(week, key=lambda run: run.began))
    it.last_url = ""
    total = revenue(*TILLS)
    it.returns(
        latest["send"],
        total,
        given="in the latest report",
        look="A report sent before the data was corrected has the old total. Trigger it again.",
    )
    if not any(str(total) in message for message in it.af.slack.messages(since=latest)):
        raise NotYet(
            f"The report should post the total, ${total}, to Slack. No such message arrived.",
            look="`send` must post the sum to Slack, as in the starter. Then trigger it again.",
        )
    trial = it.start({"first_day": FIRST, "last_day": FIRST}, dag_id=REPORT)
    try:
        it.returns(
            it.finish(trial)["send"],
            revenue(FIRST),
            given=f"for {FIRST} alone",
            look="`send` must add up ex_till_sales for the days in its conf, as in the starter.",
        )
    finally:
        it.delete(trial)


def revenue(*days: str) -> int:
    return sum(amount for day in days for _, amount in right_sales(TILLS[day]))


def till_rows(days: dict[str, str]) -> list[tuple[object, ...]]:
    return [(day, *line) for day, text in days.items() for line in lines(text)]


def lines(text: str) -> list[list[str]]:
    return [line.split() for line in text.split(", ")]


def right_sales(text: str) -> Sales:
    sold = [(item, amount) for _, item, amount in lines(text) if amount != "void"]
    return sorted((item, int(amount.removeprefix("$"))) for item, amount in sold)


def sales(it: Checker) -> dict[str, Sales]:
    rows = it.sql("SELECT day, item, amount FROM ex_till_sales ORDER BY item, amount")
    return {day: [row[1:] for row in rows if row[0] == day] for day in (*TILLS, TRIAL_DAY)}


def insert(it: Checker, table: str, rows: list[tuple[object, ...]]) -> None:
    if rows:
        marks = ", ".join(f"({', '.join('?' * len(row))})" for row in rows)
        it.sql(f"INSERT INTO {table} VALUES {marks}", [value for row in rows for value in row])


def day_of(run: Run) -> str:
    return f"{run.logical_date:%Y-%m-%d}"


def ran_after(run: Run, moment: datetime) -> bool:
    return any(task.started_at and task.started_at > moment for task in run)
