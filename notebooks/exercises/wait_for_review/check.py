from lab import Run
from lab.exercises import Checker, NotYet

CHILD = "ex_review_refund"
WAIT = "The trigger task must wait for the review, and `pay` must be downstream of that task."
TEMPLATE = "A template renders to a string, but the review needs an integer. Send a return value."


def check(it: Checker) -> None:
    it.af.dag(CHILD).unpause()
    large, small = (it.start({"amount": amount}) for amount in (500, 35))

    run = it.finish(large, expect=None)
    check_review(it, run, expect="failed")
    if run["pay"].tries:
        raise NotYet("A refund of 500 should not be paid, but `pay` ran.", look=WAIT)
    if run.state != "failed":
        raise NotYet("The parent should fail for a refund of 500, but it succeeded.", look=WAIT)

    run = it.finish(small, expect=None)
    review = check_review(it, run, expect="success")
    it.last_url = run.url
    if run["pay"].state != "success":
        raise NotYet(
            f"A refund of 35 passed its review, and should be paid. `pay` is {run['pay'].status}.",
            run=run,
        )
    if run["pay"].started_at < review["review"].ended_at:
        raise NotYet(
            "`pay` should start after the review has ended. It started earlier.", look=WAIT
        )


def check_review(it: Checker, run: Run, *, expect: str) -> Run:
    """Make sure that one review got the run's amount, and ended as it should."""
    amount = run.conf["amount"]
    children = it.children(run)
    if not children:
        is_string = any(task.rendered.get("conf") == {"amount": str(amount)} for task in run)
        raise NotYet(
            f"A refund of {amount} should be sent for review, but no review was triggered.",
            look=TEMPLATE if is_string else "",
            run=run,
        )
    it.equal(
        [child.conf.get("amount") for child in children],
        [amount],
        what="the list of amounts that were sent for review",
        look="Trigger one review, with the amount that this run of the parent was given.",
    )
    return it.finish(children[0], expect=expect)
