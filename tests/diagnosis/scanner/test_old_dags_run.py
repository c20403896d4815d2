"""The old-style samples, once the scan's advice is followed, run with the right values."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PORTED = Path(__file__).parents[2] / "samples" / "old_dags" / "ported"
DAY = "2022-10-02"


@pytest.fixture(scope="module")
def started(module_af):
    """Each sample's run or backfill, all under way at once."""
    module_af.connect_slack("slack_old", channel="old")
    added = module_af.add_dag(PORTED)
    started = {}
    for sample in PORTED.glob("*.py"):
        dag_id = f"old_{sample.stem}"
        if "trigger" in dag_id:
            module_af.dag(f"{dag_id}_target").unpause()
        if "backfill" in dag_id:
            started[dag_id] = module_af.backfill(dag_id, DAY, DAY, reprocess="completed")
        else:
            started[dag_id] = module_af.trigger(dag_id, logical_date=DAY)
    yield started
    for dag in added:
        dag.pause()  # some have a schedule


@pytest.mark.parametrize(
    ("dag_id", "message"),
    [
        ("old_slack_1_10", "load failed for 2022-10-02 09:00 +0900"),
        ("old_slack_2", "audit failed for 2022-10-02"),
    ],
)
def test_alerts(af, started, dag_id, message):
    run = started[dag_id].wait()
    assert run.state == "failed"
    assert af.slack.wait_for(message, since=run).channel.endswith("old")


@pytest.mark.parametrize(
    ("dag_id", "values"),
    [
        ("old_xcom_1_10", {"double": 24, "report": "orders=12"}),
        ("old_xcom_2", {"tax.add": 220, "receipt": "total 220"}),
    ],
)
def test_xcom(started, dag_id, values):
    run = started[dag_id].wait()
    assert {task: run[task].xcom() for task in values} == values


@pytest.mark.parametrize(
    ("dag_id", "values"),
    [
        ("old_backfill_1_10", {"export": "orders_20221002.csv", "compare": "2022-10-01"}),
        (
            "old_backfill_2",
            {"window": [DAY, "2022-10-03"], "query": "from 2022-10-02 until 2022-10-03"},
        ),
    ],
)
def test_backfill(started, dag_id, values):
    run = started[dag_id].wait().runs[0]
    assert {task: run[task].xcom() for task in values} == values


@pytest.mark.parametrize(
    ("dag_id", "task", "value"),
    [
        ("old_trigger_1_10", "ship", "shipped P-17"),
        ("old_trigger_2", "report", "12 orders on 2022-10-02"),
    ],
)
def test_trigger(started, dag_id, task, value):
    [child] = started[dag_id].triggered_runs().wait()
    assert child[task].xcom() == value
