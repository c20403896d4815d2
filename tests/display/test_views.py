"""Views made from plain data."""

import base64
import itertools
import re
from datetime import date, timedelta
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lab
from lab.api import logs
from lab.client.airflow_cli import CommandResult
from lab.client.logs import Log
from lab.display import calendar, graph, render
from lab.display.source import Source
from lab.display.table import Table
from lab.display.view import _templates
from lab.errors import Stuck
from lab.notebook.magics import ShownError
from tests.display.colours import contrast

SEEDED = settings(derandomize=True, deadline=None)
MARKUP = st.text("<>&\"'`/=aimg src", max_size=30).map(lambda text: f"{text}<blink>{text}")


def drawn(panels):
    return ElementTree.fromstring(base64.b64decode(graph.picture(panels).partition(",")[2]))


@SEEDED
@given(st.sets(st.tuples(st.integers(0, 8), st.integers(0, 8)).filter(lambda e: e[0] < e[1])))
def test_a_graph_shows_every_task_apart_and_every_arrow_forwards(pairs):
    nodes = [graph.Node(f"task_{number}", "success", "success") for number in range(9)]
    edges = [(f"task_{a}", f"task_{b}") for a, b in pairs]
    svg = drawn([graph.Panel(nodes, edges)])
    boxes = [
        [float(box.get(side)) for side in ("x", "y", "width", "height")]
        for box in svg.findall("{*}rect[@class='box']")
    ]
    left = {text.text: float(text.get("x")) for text in svg.findall("{*}text")}
    assert len(boxes) == 9
    assert len(svg.findall("{*}g/{*}path")) == len(edges)
    assert all(left[a] < left[b] for a, b in edges)
    for (x, y, w, h), (x2, y2, w2, h2) in itertools.combinations(boxes, 2):
        assert x + w <= x2 or x2 + w2 <= x or y + h <= y2 or y2 + h2 <= y
    assert all(
        x + w <= int(svg.get("width")) and y + h <= int(svg.get("height")) for x, y, w, h in boxes
    )


def test_a_run_with_no_tasks_can_be_drawn_as_a_child():
    parent = graph.Panel([graph.Node("start", "success")], [], "parent")
    svg = drawn([parent, graph.Panel([], [], "child: success", cause="start")])
    assert "child: success" in [text.text for text in svg.findall("{*}text")]


@pytest.mark.parametrize("cause", "abcd")
def test_the_arrow_to_a_child_run_leaves_its_own_task_and_passes_behind_no_other(cause):
    parent = graph.Panel([graph.Node(name, "success") for name in "abcd"], [("a", "d")], "parent")
    svg = drawn([parent, graph.Panel([graph.Node("e", "success")], [], "child", cause=cause)])
    start, *steps = svg.find("{*}g/{*}path[@stroke-dasharray]").get("d").split()
    points = [tuple(map(float, start[1:].split(",")))]
    for step in steps:
        (x, y), to = points[-1], float(step[1:])
        points.append((x, to) if step[0] == "V" else (to, y))
    names = [text.text for text in svg.findall("{*}text[@font-weight]")]
    for name, box in zip(names, svg.findall("{*}rect[@class='box']"), strict=True):
        left, top, width, height = (float(box.get(side)) for side in ("x", "y", "width", "height"))
        assert (points[0] == (left + width / 2, top + height)) == (name == cause)
        for ends in itertools.pairwise(points):
            xs, ys = zip(*ends, strict=True)
            beside = max(xs) <= left or min(xs) >= left + width
            assert beside or max(ys) <= top or min(ys) >= top + height


def test_a_wide_graph_does_not_shrink_its_letters_below_nine_pixels():
    names = [f"step_{number}" for number in range(20)]
    panels = [graph.Panel([graph.Node(name, "") for name in names], [*itertools.pairwise(names)])]
    html, svg = parts().picture(graph.picture(panels), ""), drawn(panels)
    scale = int(re.search(r"min-width:(\d+)px", html)[1]) / int(svg.get("width"))
    assert 9 <= int(svg.get("font-size")) * scale < 12
    assert "scroll it" in html
    narrow = graph.picture([graph.Panel([graph.Node("a", "")], [])])
    assert "scroll it" not in parts().picture(narrow, "")


def parts():
    return _templates().get_template("parts.html").module


def test_states_can_be_read_in_both_themes():
    colours = {**parts().COLOURS, "any other": parts().GREY}
    assert [state for state, colour in colours.items() if contrast(colour, "#ffffff") < 4.5] == []
    for track in ("#f0f0f0", "#1e1e1e"):  # a timeline's, on JupyterLab's light and dark pages
        faint = {state for state, colour in colours.items() if contrast(colour, track) < 3}
        assert faint <= {"info", "would run"}  # never a bar


def test_backticks_in_a_sentence_become_code():
    words = "It has `depends_on_past`."
    error = ShownError(Stuck(words, next_step=words))
    for html in (error._repr_html_(), render("notice", words=words)):
        assert "<code>depends_on_past</code>" in html
        assert "`" not in html


def test_no_line_breaks_inside_an_option_or_a_date():
    line = "airflow backfill create --to-date 2022-10-05"
    command = CommandResult(line, 0, "", "")._repr_html_()
    for html in (command, parts().command(line), render("notice", words=f"Run `{line}`.")):
        whole = re.findall(r'<span style="white-space:nowrap">(.*?)</span>', html)
        assert whole == ["--to-date", "2022-10-05"]


@pytest.mark.parametrize(("exit_code", "wrapping"), [(0, "pre"), (2, "pre-wrap")])
def test_only_a_failed_commands_lines_wrap(exit_code, wrapping):
    html = CommandResult("airflow dags list", exit_code, "output", "")._repr_html_()
    assert re.findall(r"<pre [^>]*white-space:([\w-]+)", html) == [wrapping]


def test_an_exercises_numbered_rules_are_a_list(own_workspace):
    html = lab.exercise("invoice_amounts", own_workspace.root)._repr_html_()
    first, second = re.findall(r"<li>(.*?)</li>", html.partition("<ol")[2], re.S)
    assert first == "Delivery costs 5, and is free for a total of 50 or more.\n"
    assert second.startswith("<code>add_delivery</code> returns")


@SEEDED
@given(MARKUP)
def test_text_stays_text(text):
    views = [
        Table((text,), ((text,),)),
        Source(text + ".py", text),
        log_of(text, [text]),
    ]
    for html in (*(view._repr_html_() for view in views), render("notice", words=text)):
        assert "<blink" not in html
        assert "blink" in html


def log_of(title, events):
    lines = tuple(logs.Entry(event, "error", "task.stdout") for event in events)
    return Log(title, "", lines, 0, logs.Source({}, str))


def test_large_things_give_small_views_that_say_what_they_left_out():
    log = log_of("Log", [f"n{n}" for n in range(50_000)])
    table = Table(("n",), tuple((n,) for n in range(5_000)))
    for view, left_out in ((log, "49,940 lines left out"), (table, "4,961 more")):
        assert left_out in str(view)
        assert left_out in view._repr_html_()
        assert len(view._repr_html_()) < 20_000
    assert "n25000" in log
    assert graph.picture([graph.Panel([graph.Node(str(n), "") for n in range(61)], [])]) is None
    months, more = calendar.months((date(2020, 1, 1) + timedelta(n), "success") for n in range(731))
    assert (len(months), more) == (13, 11)


def test_a_day_with_several_runs_shows_the_worst():
    day = date(2022, 10, 3)
    [month], _ = calendar.months([(day, "success"), (day, "failed"), (day, "success")])
    assert month.weeks[1][0] == calendar.Day(3, "failed", "2 success, 1 failed")
