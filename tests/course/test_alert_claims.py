"""What the lessons say of success messages and backfill summaries without showing it in a cell."""

import nbformat
import pytest

from lab import course

pytestmark = pytest.mark.slow
SUCCESS_ON_THE_DAG = "},\n    on_success_callback=tell_success,"


def code_of(lesson, name):
    cells = nbformat.read(course.home() / "notebooks" / f"{lesson}.ipynb", as_version=4).cells
    [source] = [cell.source for cell in cells if cell.source.startswith(f"%%dag {name}\n")]
    return source.partition("\n")[2]


def recovery_dag(add, dag_id, *edits):
    """Lesson 1's DAG with these edits, under another id."""
    code = code_of("01_slack_alerts", "shop_recovery.py").replace("shop_recovery", dag_id)
    for old, new in edits:
        assert code.count(old) == 1
        code = code.replace(old, new)
    return add(f"{dag_id}.py", code).reset()


def daily_dag(add, dag_id):
    """The DAG that lesson 13 backfills, under another id."""
    code = code_of("13_alerts_at_work", "shop_order_files.py").replace("shop_order_files", dag_id)
    return add(f"{dag_id}.py", code).reset()


def messages_about(af, dag, run):
    return [message.text for message in af.slack.messages(since=run) if dag.dag_id in message]


def test_a_success_callback_in_default_args_posts_in_a_run_that_fails(af, add):
    in_default_args = (SUCCESS_ON_THE_DAG, ', "on_success_callback": tell_success},')
    dag = recovery_dag(add, "claims_each_task", in_default_args)
    run = dag.trigger({"disk_full": True}, logical_date="2022-10-03").wait()
    assert run.state == "failed"
    good_news, alert = messages_about(af, dag, run)
    assert "succeeded" in good_news
    assert "The disk is full" in alert


def test_a_run_with_no_date_has_no_previous_run_and_a_cleared_run_calls_back_again(af, add):
    with_count = ("text=text", "text=f\"{text}, cleared {context['dag_run'].clear_number}\"")
    dag = recovery_dag(add, "claims_cleared", with_count)
    dag.trigger({"disk_full": True}, logical_date="2022-10-03").wait()
    run = dag.trigger().wait()
    af.slack.wait_for("`claims_cleared` succeeded, cleared 0", since=run)
    run = run.clear().wait()
    assert "succeeded, cleared 1" in af.slack.wait_for("cleared 1", since=run)


def test_a_backfill_alerts_for_each_run_unless_quiet_and_stays_quiet_when_cleared(af, add):
    dag = daily_dag(add, "claims_quiet")
    loud = af.backfill(dag.dag_id, "2022-10-01", "2022-10-02").wait().runs
    assert len(messages_about(af, dag, loud[0])) == 2

    # The conf of a backfill also reaches the existing runs that it reprocesses.
    again = {"reprocess": "failed", "conf": {"quiet": True}}
    quiet = af.backfill(dag.dag_id, "2022-10-01", "2022-10-02", **again).wait().runs
    cleared = quiet[0].clear().wait()
    assert (cleared.state, cleared["copy_orders"].tries) == ("failed", 3)
    assert len(messages_about(af, dag, loud[0])) == 2


def test_the_summary_waits_for_every_day_and_also_reports_success(af, add):
    daily = daily_dag(add, "claims_daily")
    code = code_of("13_alerts_at_work", "shop_backfill_summary.py")
    summary = add("claims_summary.py", code.replace("shop_backfill_summary", "claims_summary"))
    conf = {"dag_id": daily.dag_id, "first_day": "2022-10-04", "last_day": "2022-10-05"}
    run = summary.trigger(conf).wait_for("wait_for_runs", "up_for_reschedule")
    af.backfill(daily.dag_id, "2022-10-04", "2022-10-05", backwards=True)
    [message] = messages_about(af, daily, run.wait())
    assert "all 2 runs succeeded" in message
