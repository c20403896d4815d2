from lab import Run
from lab.exercises import Checker, NotYet

JOIN = "A join needs a trigger rule that allows a skipped branch, but not a failed one."


def check(it: Checker) -> None:
    card = it.start({"card": True, "amount": 100})
    cash = it.start({"card": False, "amount": 250})
    refused = it.start({"card": True, "amount": 101})

    it.stage("Either payment gets a receipt")
    check_payment(it.finish(card), "by card", taken="by_card", other="in_cash")
    check_payment(it.finish(cash), "in cash", taken="in_cash", other="by_card")

    it.stage("A refused card gets no receipt")
    run = it.finish(refused, expect=None)
    if run["by_card"].state != "failed":
        raise NotYet(
            f"`by_card` should fail for an amount of 101, but it is {run['by_card'].status}.",
            look="Keep the exception that `by_card` raises, so that a refused card fails the run.",
        )
    if run["receipt"].state == "success":
        raise NotYet(
            "`receipt` should not run when the card is refused, but it ran.",
            look=f"Keep it downstream of both payments. {JOIN} `all_done` also allows a failure.",
        )
    it.finish(run, expect="failed")


def check_payment(run: Run, how: str, *, taken: str, other: str) -> None:
    if (run[taken].state, run[other].state) != ("success", "skipped"):
        raise NotYet(
            f"For a payment {how}, `{taken}` should run and `{other}` should be skipped. "
            f"They ended as {run[taken].status} and {run[other].status}.",
            look="Keep the branch task `choose`, so that a customer pays only once.",
        )
    if run["receipt"].state != "success":
        raise NotYet(
            f"`receipt` should run after a payment {how}, but it is {run['receipt'].status}.",
            look=JOIN,
        )
