from lab.exercises import Checker, NotYet

KEY = "ex_free_from"
# For each value of the Variable, the fee by amount. As a string, "9" would be more than "40".
FEES = {"40": {9: 5, 40: 0}, "75": {40: 5}}


def check(it: Checker) -> None:
    it.stage("The fee depends on the Variable")
    try:
        for free_from, fees in FEES.items():
            it.af.set_variable(KEY, free_from)
            runs = {amount: it.start({"amount": amount}) for amount in fees}
            for amount, fee in fees.items():
                it.returns(
                    it.finish(runs[amount])["fee"],
                    fee,
                    given=f"for ${amount}, when delivery is free from ${free_from}",
                    look=f"Convert the Variable `{KEY}` to a number before you compare it.",
                )
    finally:
        it.af.api.delete(f"/variables/{KEY}")

    it.stage("Without the Variable, only the task fails")
    it.dag.reset()  # after which Airflow imports the file again
    run = it.finish_or_stop(it.start({"amount": 60}))
    if run.state == "success":
        raise NotYet(
            f"Without the Variable `{KEY}`, the run should fail, but it succeeded.",
            look="A default hides that the setting is missing. Call `Variable.get` without one.",
        )
    if KEY not in str(log := run["fee"].log()):
        raise NotYet(
            f"Without the Variable, `fee` fails, but its error does not name `{KEY}`.",
            look=f"Call `Variable.get` inside `fee`, with no default.\n{log}",
        )

    it.stage("Parsing the file does not read the Variable")
    try:
        it.not_read_at_import(KEY, *FEES)
    finally:
        it.af.api.delete(f"/variables/{KEY}")
