"""Logs too large to hold. `benchmarks/huge_log.py` measures them at 100 MB."""

import contextlib
import tracemalloc
from textwrap import dedent

import pytest

import lab
from lab import wait
from lab.api import logs
from lab.client import add_dag

pytestmark = [pytest.mark.both_runtimes, pytest.mark.slow]

DAG = """
    import time
    from datetime import timedelta
    from airflow.sdk import DAG, BaseOperator, task

    class LogRows(BaseOperator):
        def execute(self, context):
            self.log.warning([{"id": n, "name": "x" * 100} for n in range(3_000)])

    with DAG("logs_large"):
        @task
        def many():
            for number in range(1_200):
                print(f"line {number} " + "x" * 10_000)
            raise ValueError("after many")

        @task(retries=1, retry_delay=timedelta(0))
        def short(ti):
            for number in range(6_000):
                print(f"try {ti.try_number}: {number}.")
            raise ValueError("after short")

        @task
        def one():
            print("🍰 start " + "y" * 5_500_000 + '"커피"' + "y" * 5_500_000 + " the end")
            raise ValueError("after one")

        @task
        def error():
            raise ValueError("after error " + "z " * 500_000 + "needle" + " z" * 500_000)

        many(), short(), one(), error(), LogRows(task_id="rows")

    with DAG("logs_running"):
        @task
        def busy():
            print("w" * 300_000 + " so far", flush=True)
            time.sleep(600)

        busy()
"""
# `many` has 12 MB in short lines. The others have one long line: 11 MB, 2 MB and 0.4 MB.
LIMITS = {"many": 8e6, "short": 8e6, "one": 160e6, "error": 30e6, "rows": 8e6}
FAILING = ("many", "short", "one", "error")


@pytest.fixture(scope="module")
def run(module_af):
    add_dag.add_text(module_af._local, "logs_large.py", dedent(DAG))
    return module_af.trigger("logs_large").wait(timeout=600)


@contextlib.contextmanager
def memory_under(limit):
    tracemalloc.start()
    try:
        yield
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < limit


def test_every_view_names_each_error_and_its_line_in_memory_for_one_line(af, run):
    with memory_under(LIMITS["one"]):
        ended = run.refresh().wait()
        views = [str(ended), ended._repr_html_()]
    assert all(len(view) < 50_000 for view in views)
    for name in FAILING:
        with memory_under(LIMITS[name]):
            log = run[name].log()
            shown = [str(log), log._repr_html_()]
        assert all(f"ValueError: after {name}" in view for view in views + shown)
        assert all("(dags/mine/logs_large.py, line " in view for view in shown)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("many", ["line 0 x", "line 1199 x", "1,141 lines left out; `.text` has"]),
        ("short", ["try 2: 0.", "try 2: 5999.", "5,941 lines left out; `.text` has"]),
        ("one", ["🍰 start y", "y… (10,999,712 characters left out) … the end"]),
        ("error", ["after error z", "characters left out) … z z"]),
        ("rows", ["[{'id': 0, 'name': 'xx", "characters left out)"]),
    ],
)
def test_a_view_says_what_it_left_out_and_where_that_is(af, run, name, words):
    shown = str(run[name].log())
    assert [one for one in words if one not in shown] == []
    file = af.workspace.path_of(shown.rpartition(" MB, is in ")[2])
    assert (file.parent.name, file.is_file()) == (f"task_id={name}", True)


@pytest.mark.parametrize(
    ("name", "words", "count"),
    [
        ("many", "line 600 x", 1),
        ("many", "x" * 3_000, 3_600),
        ("short", "try 2: 3000.", 1),
        ("short", "try 1: ", 0),
        ("one", 'y"커피"y', 1),
        ("one", "y" * 1_000, 11_000),
        ("one", "characters left out", 0),
        ("error", "z needle z", 1),
        ("rows", "{'id': 1500, 'name': 'x", 1),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_search_covers_all_of_a_log_in_memory_for_one_line(run, name, words, count):
    log = run[name].log()
    with memory_under(LIMITS[name]):
        assert (log.count(words), words in log) == (count, count > 0)


def test_text_is_whole(run):
    assert run["short"].log(1).text.count("try 1: ") == 6_000
    assert "z " * 500_000 + "needle" in run["error"].log().text
    assert run["many"].log().text.count("x" * 10_000) == 1_200
    assert "y" * 5_500_000 + '"커피"' + "y" * 5_500_000 in run["one"].log().text


def test_the_error_is_found_amid_printed_lines_and_caught_errors(af, run, tmp_path):
    """Printed lines can reach the file long after the error that followed them."""
    source = af._local.task_log(run["short"], 1)
    [file] = source.sizes
    lines = file.read_bytes().splitlines(keepends=True)
    printed = [line for line in lines if b'"task.stdout"' in line]
    [failure] = (line for line in lines if b'"error_detail"' in line)
    caught = failure.replace(b'"logger":"task"', b'"logger":"mine"')
    copy = tmp_path / "copy.log"
    copy.write_bytes(b"".join([*printed, *[caught] * 99, failure, *[caught] * 99, *printed]))
    read = logs.Source({copy: copy.stat().st_size}, source.redact).read()
    assert [entry.error.message for entry in read.entries if entry.logger == "task"] == [
        "after short"
    ]
    assert len(read.entries) + read.left_out == 12_199


def test_a_running_tasks_log_is_searched_until_it_is_removed(af, run):
    running = af.trigger("logs_running").wait_for("busy", "running")
    try:
        wait.until(
            lambda: "w so far" in running["busy"].log() or None, timeout=120, give_up=AssertionError
        )
        log = running["busy"].log()
        assert "characters left out) … so far" in str(log)
    finally:
        af.dag("logs_running").reset()
    with pytest.raises(lab.NotFound, match="has been removed"):
        log.count("so far")
