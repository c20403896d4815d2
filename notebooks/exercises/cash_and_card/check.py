from lab import Run
from lab.exercises import Checker, NotYet

TOTAL, CASH, CARD = "ex_day_payments", "ex_cash_upload", "ex_card_upload"
SALES = {"2022-10-04": 158, "2022-10-03": 66}  # the card payments arrive in this order


def check(it: Checker) -> None:
    it.dag.unpause()
    it.stage("Cash payments alone start no run")
    cash = upload(it, CASH, min(SALES), max(SALES))
    if any(it.children(run) for run in cash):
        raise NotYet(
            f"`{TOTAL}` should wait for the card payments. It ran with only the cash payments.",
            look="Its schedule needs both assets. Join them with `&`.",
        )
    for day, total in SALES.items():
        it.stage(f"The card payments of {day} start that day's run")
        card = upload(it, CARD, day, day)
        started = [child for run in card for child in it.children(run) if child.dag_id == TOTAL]
        if len(started) != 1:
            raise NotYet(
                f"Both uploads for {day} succeeded, so one run of `{TOTAL}` should start. "
                f"{len(started) or 'None'} started.",
                look=why_not(it, cash[-1] if day == max(SALES) else cash[0], card[0]),
            )
        it.returns(
            it.finish(started[0])["add_up"],
            f"{day}: {total}",
            given=f"for {day}",
            look="Take the day from `partition_key`, and the totals from this run's asset events.",
        )


def upload(it: Checker, dag_id: str, first: str, last: str) -> list[Run]:
    runs = [it.finish(run) for run in it.af.backfill(dag_id, first, last).runs]
    if not runs or not all(run.partition_key for run in runs):
        raise NotYet(
            f"Each run of `{dag_id}` should have a partition key. Its runs have none.",
            look="Keep the `CronPartitionTimetable` of both uploads.",
        )
    return runs


def why_not(it: Checker, cash: Run, card: Run) -> str:
    if it.dag.schedule == "Partitioned Asset" and cash.partition_key != card.partition_key:
        return (
            f"The keys must match. The cash upload has the key {cash.partition_key!r}, "
            f"and the card upload has {card.partition_key!r}."
        )
    return str(it.dag.explain())
