from lab import Run
from lab.exercises import Checker, NotYet

DAY, SENSOR = "2022-10-12", "wait_for_invoice"
WITHOUT_SLOT = ("up_for_reschedule", "deferred")


def check(it: Checker) -> None:
    it.sql("DROP TABLE IF EXISTS ex_invoices")
    it.sql("CREATE TABLE ex_invoices (day, amount)")

    it.stage("The sensor frees its worker slot")
    run = it.watch(it.start({"day": DAY}), until=has_let_go)
    if run["pay"].tries or run.state != "running":
        raise NotYet(
            f"The run should wait for the invoice, but `{SENSOR}` is {run[SENSOR].status}, "
            f"and `pay` is {run['pay'].status}.",
            look="Keep the sensor's query and its long timeout, and keep `pay` downstream of it.",
            run=run if run.state == "failed" else None,
        )

    it.stage("The invoice is paid when it arrives")
    it.sql("INSERT INTO ex_invoices VALUES (?, ?)", [DAY, 230])
    look = "Leave `pay` as it was in the starting file."
    it.returns(it.finish(run)["pay"], 230, given=f"for {DAY}", look=look)


def has_let_go(run: Run) -> bool:
    sensor = run[SENSOR]
    if sensor.state != "running":
        return sensor.state in WITHOUT_SLOT
    # The log also shows a reschedule that was too short for the polling to see.
    log = sensor.log()
    if "Rescheduling task" in log:
        return True
    if log.count("Poking callable") > 1:
        raise NotYet(
            f"`{SENSOR}` should free its worker slot between pokes, but it kept running.",
            look="In poke mode, a sensor keeps its slot while it sleeps. Choose another mode.",
        )
    return False
