from lab import Run
from lab.exercises import Checker, NotYet

DAY, SENSOR = "2022-10-12", "wait_for_invoice"
WITHOUT_SLOT = ("up_for_reschedule", "deferred")


def check(it: Checker) -> None:
    it.sql("DROP TABLE IF EXISTS ex_invoices")
    it.sql("CREATE TABLE ex_invoices (day, amount)")

    it.stage("The sensor gives up its slot")
    run = it.watch(it.start({"day": DAY}), until=has_let_go)
    if run["pay"].tries or run.state != "running":
        raise NotYet(
            f"The run should wait for the invoice of {DAY}. `{SENSOR}` is {run[SENSOR].status}, "
            f"and `pay` is {run['pay'].status}.",
            look=str(run.explain())
            if run.state == "failed"
            else "Keep the sensor's question, its long timeout, and its arrow to `pay`.",
        )

    it.stage("The invoice is paid when it comes")
    it.sql("INSERT INTO ex_invoices VALUES (?, ?)", [DAY, 230])
    look = "Keep `pay` as the starter has it."
    it.returns(it.finish(run)["pay"], 230, given=f"for {DAY}", look=look)


def has_let_go(run: Run) -> bool:
    sensor = run[SENSOR]
    if sensor.state != "running":
        return sensor.state in WITHOUT_SLOT
    # The log also shows a short pause that fell between two looks at the state.
    log = sensor.log()
    if "Rescheduling task" in log:
        return True
    if log.count("Poking callable") > 1:
        raise NotYet(
            f"`{SENSOR}` should give up its slot between pokes. It stayed running.",
            look="A sensor that sleeps keeps its slot. Choose another way to wait.",
        )
    return False
