"""Without the SQLite guards, these kill a component, freeze the API server or lose a mark."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

import lab


def test_a_large_backfill_beside_thirty_triggers(abused, pids):
    af = lab.start(abused.root)
    before = pids(abused)
    chain = af.dag("chain").unpause()
    with ThreadPoolExecutor(31) as pool:
        fill = pool.submit(af.backfill, "daily", "2021-01-01", "2021-04-10")
        triggers = [pool.submit(chain.trigger) for _ in range(30)]
    assert len({trigger.result().run_id for trigger in triggers}) == 30
    runs = [*fill.result().wait(timeout=400).runs, *chain.wait(timeout=400)]
    tasks = [(task.state, task.tries) for run in runs for task in run.tasks]
    assert tasks == [("success", 1)] * 190
    assert pids(abused) == before


def test_twelve_backfills_in_a_row(abused, pids):
    af = lab.start(abused.root)
    before = pids(abused)
    for number in range(12):
        first = date(2022, 1, 1) + timedelta(days=4 * number)
        assert af.backfill("daily", first, first + timedelta(days=3)).wait().state == "success"
    assert pids(abused) == before


def test_deleting_a_dag_while_it_is_parsed_kills_nothing(abused, pids):
    af = lab.start(abused.root)
    before = pids(abused)
    for milliseconds in range(0, 200, 8):  # one of these meets the moment at which it is stored
        af.dag("holding")
        af.api.plugin.request_parse(["mine/faults.py"])
        time.sleep(milliseconds / 1000)
        af.api.delete("/dags/holding")
    af.dag("holding")
    assert pids(abused) == before


def test_a_date_that_is_run_again_right_after_a_reset_succeeds(abused):
    af = lab.start(abused.root)
    for _ in range(5):
        af.dag("daily").reset()
        assert af.backfill("daily", "2019-01-01", "2019-01-08").wait().state == "success"


def test_a_run_marked_failed_at_once_stays_failed(abused):
    af = lab.start(abused.root)
    marked = []
    for number in range(100):
        run = af.trigger("holding", run_id=f"marked_{number}")
        time.sleep(number % 10 / 200)  # so that the marks fall on every part of a scheduler's round
        marked.append(run.mark("failed"))
        (abused.data / f"{run.run_id}.go").touch()
    assert af.trigger("chain").wait().state == "success"
    assert {run.refresh().state for run in marked} == {"failed"}


def test_two_files_that_loop_at_import_are_named_and_the_rest_work(abused, tmp_path):
    af = lab.start(abused.root)
    looping = "import time\nfrom airflow.sdk import DAG\nwhile True: time.sleep(0.01)\n"
    files = {"loop_a": looping, "loop_b": looping, "fine": "from airflow.sdk import DAG\n"}
    for name, code in files.items():
        (tmp_path / f"{name}.py").write_text(f"{code}with DAG('{name}'): pass\n")
    with ThreadPoolExecutor() as pool:
        loops = {name: pool.submit(af.add_dag, tmp_path / f"{name}.py") for name in list(files)[:2]}
        assert af.trigger("chain").wait().state == "success"
        assert af.add_dag(tmp_path / "fine.py").dag_id == "fine"
        assert not any(loop.done() for loop in loops.values())
    for name, loop in loops.items():
        with pytest.raises(lab.DagImportError, match=rf"(?s){name}\.py, line 3.*took over 30 s"):
            loop.result()
