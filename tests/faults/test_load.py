"""Without the two SQLite guards, these kill the scheduler or freeze the API server."""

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


def test_two_files_that_loop_at_import_are_named_and_the_rest_work(abused, tmp_path):
    af = lab.start(abused.root)
    for name in ("loop_a", "loop_b"):
        code = f"from airflow.sdk import DAG\nwhile True: pass\nDAG('{name}')\n"
        (abused.mine / f"{name}.py").write_text(code)
    af.api.request("POST", "/lab/parse", body={"files": ["mine/loop_a.py", "mine/loop_b.py"]})
    (tmp_path / "fine.py").write_text("from airflow.sdk import DAG\nwith DAG('fine'): pass\n")
    assert af.add_dag(tmp_path / "fine.py").dag_id == "fine"
    assert af.trigger("chain").wait().state == "success"
    for name in ("loop_a", "loop_b"):
        with pytest.raises(lab.DagImportError, match=rf"(?s){name}\.py, line 2.*took over 10 s"):
            af.dag(name)
        (abused.mine / f"{name}.py").unlink()
