import contextlib

import lab
from lab.exercises import Checker, NotYet

FIRST, MISSING, LAST = DAYS = ["2022-10-02", "2022-10-03", "2022-10-04"]
TASK = "update_balance"


def check(it: Checker) -> None:
    for table, column in (("ex_cash", "amount"), ("ex_balance", "balance")):
        it.sql(f"DROP TABLE IF EXISTS {table}")
        it.sql(f"CREATE TABLE {table} (day, {column})")
    it.sql("INSERT INTO ex_cash VALUES (?, 120), (?, 45)", [FIRST, LAST])

    it.stage("A failed day holds back the next")
    with contextlib.suppress(lab.Stuck):  # a right answer is stuck until the day is cleared
        it.catch_up()
    runs = it.dag.runs()
    it.equal(
        [f"{run.logical_date:%Y-%m-%d}" for run in runs],
        DAYS,
        what="the list of days that catch up",
        look="Keep the schedule, both dates and `catchup` as they are in the starter.",
    )
    it.finish(runs[0])
    failed = it.finish(runs[1], expect="failed")
    last = runs[2].refresh()
    if last.state in ("success", "failed") or it.sql(
        "SELECT 1 FROM ex_balance WHERE day = ?", [LAST]
    ):
        it.last_url = last.url
        raise NotYet(
            f"{LAST} should wait, because {MISSING} has failed. Its task is {last[TASK].status}.",
            look="Running the days one at a time is not enough. The task must wait for its own "
            "success in the previous run.",
        )

    it.stage("After the fix, the later days continue")
    it.sql("INSERT INTO ex_cash VALUES (?, 80)", [MISSING])
    it.finish(failed.clear())
    it.finish(last)
    it.equal(
        it.sql("SELECT day, balance FROM ex_balance ORDER BY day"),
        [(FIRST, 120), (MISSING, 200), (LAST, 245)],
        what="the table `ex_balance`",
        look="Keep the body of the task as it is in the starter.",
    )
