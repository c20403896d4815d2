"""A run is marked while the scheduler is at work on it."""

import time

import lab


def test_a_run_marked_failed_at_once_stays_failed(abused):
    af = lab.start(abused.root)
    marked = []
    for number in range(100):
        run = af.trigger("holding", run_id=f"marked_{number}")
        time.sleep(
            number % 10 / 200
        )  # so that the marks fall on every part of the scheduler's round
        marked.append(run.mark("failed"))
        (abused.data / f"{run.run_id}.go").touch()
    assert af.trigger("chain").wait().state == "success"
    assert {run.refresh().state for run in marked} == {"failed"}
