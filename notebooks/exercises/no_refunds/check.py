from lab.exercises import Checker, NotYet


def check(it: Checker) -> None:
    some, none, bad = [it.start({"amounts": amounts}) for amounts in ([7, 18], [], [-3])]

    it.stage("A day with refunds gets its report")
    it.returns(
        it.finish(some)["report"],
        "2 refunds, 25 in all",
        given="for [7, 18]",
        look="Build the string from the results of `refund`.",
    )

    it.stage("A day with no refunds gets a report too")
    report = it.finish(none)["report"]
    if report.state == "skipped":
        raise NotYet(
            "`report` should run when the list is empty, but it was skipped.",
            look="An empty list skips `refund`, so no direct upstream task of `report` succeeds. "
            "Choose a trigger rule that does not require a success.",
        )
    it.returns(
        report,
        "0 refunds, 0 in all",
        given="for an empty list",
        look="Build the string from the results of `refund`, which are an empty list here.",
    )

    it.stage("A failed refund gets no report")
    run = it.finish(bad, expect=None)
    if not any(task.task_id == "refund" and task.state == "failed" for task in run):
        raise NotYet(
            "`refund` should fail for the amount -3, but it did not.",
            look="Keep the exception that `refund` raises, so that a bad refund fails the run.",
        )
    if run["report"].state == "success":
        raise NotYet(
            "`report` should not run when a refund has failed, but it ran.",
            look="Its trigger rule must allow a skip, but not a failure. `all_done` allows both.",
        )
    it.finish(run, expect="failed")
