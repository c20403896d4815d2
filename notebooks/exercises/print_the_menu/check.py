from lab.exercises import Checker, NotYet

MENU = "ex_menu"
PRICES = "`prices` must be enough by itself. Join it to the rest of the condition with `|`."
PAIR = "`delivery` and `tasting` together must be enough. Combine assets with `&` and `|` only."
ALONE = "`delivery` and `tasting` must count only together. Join those two with `&`."
# Each update in turn, what it follows, whether it starts a run, and the advice if that is wrong.
UPDATES = [
    ("prices", "alone", True, PRICES),
    ("delivery", "alone", False, ALONE),
    ("tasting", "after a delivery", True, PAIR),
    ("tasting", "with no new delivery", False, ALONE),
    ("delivery", "after a tasting", True, PAIR),
]


def check(it: Checker) -> None:
    it.dag.unpause()
    for asset, when, should_run, look in UPDATES:
        children = it.children(it.run(dag_id=f"ex_menu_{asset}"))
        started = [run for run in children if run.dag_id == MENU]
        if any(run.run_type != "asset_triggered" for run in started):
            raise NotYet(
                f"Only its assets should start `{MENU}`. A trigger task started it.",
                look=f"Undo your changes to the producers, and change the `schedule` of `{MENU}`.",
            )
        if bool(started) != should_run:
            should, did = ("a run", "none") if should_run else ("no run", "one")
            raise NotYet(
                f"An update of `{asset}` {when} should start {should} of `{MENU}`. "
                f"It started {did}.",
                look=look,
            )
        for run in started:
            it.finish(run)
