"""States can be read and told apart, on JupyterLab's light page and on its dark one."""

import base64
import itertools
import re
from datetime import UTC, date, datetime, timedelta
from xml.etree import ElementTree

import pytest

from lab.client.runs import TASK_STATES
from lab.client.timeline import Row, Timeline
from lab.diagnosis.history import Phase
from lab.display import calendar, graph
from lab.display.view import _templates
from tests.display.colours import contrast, difference, over

PARTS = _templates().get_template("parts.html").module
PAGES = ("#ffffff", "#111111")
WAITING = list(PARTS.WAITING)
PAUSES = ["up_for_retry", "up_for_reschedule", "deferred", "awaiting_input"]


def colour_of(state):
    return PARTS.COLOURS.get(state, PARTS.GREY)


def drawn(state):
    panel = graph.Panel([graph.Node("a", state, state)], [])
    return ElementTree.fromstring(base64.b64decode(graph.picture([panel]).partition(",")[2]))


def test_each_state_in_which_a_task_waits_has_its_own_mark():
    others = {"running", "restarting", "success", "failed", "upstream_failed", "skipped", "removed"}
    assert set(WAITING) == {"not started", *TASK_STATES} - others
    assert len(set(PARTS.WAITING.values())) == len(WAITING)


def test_no_two_waiting_states_have_near_colours_and_none_looks_like_running():
    pairs = itertools.combinations([*WAITING, "running"], 2)
    assert [pair for pair in pairs if difference(*map(colour_of, pair)) < 25] == []


@pytest.mark.parametrize("state", WAITING)
def test_a_waiting_state_has_its_mark_and_no_fill_in_a_badge_and_in_a_graph(state):
    words = f"{PARTS.WAITING[state]} {state}"
    badge = PARTS.badge(state, f"{state}, try 2")
    assert f">{words}, try 2<" in badge
    assert "background" not in badge
    svg = drawn(state)
    assert svg.find("{*}text[@class='caption']").text == words
    [box] = svg.findall("{*}rect")
    assert box.get("stroke") == colour_of(state)
    assert len(words) * graph.LETTER + graph.PAD < float(box.get("width"))


def test_a_badge_that_only_borrows_a_waiting_states_colour_has_no_mark():
    assert ">a fault of the lab<" in PARTS.badge("deferred", "a fault of the lab")


def test_a_day_whose_run_is_queued_has_the_mark():
    html = PARTS.calendar(*calendar.months([(date(2022, 10, 3), "queued")]))
    assert f"<b>3</b><br>{PARTS.WAITING['queued']} queued" in html


@pytest.mark.parametrize("state", PAUSES)
@pytest.mark.parametrize(("seconds", "marks"), [(50, 2), (1, 1)], ids=["wide", "too narrow"])
def test_a_pause_has_its_mark_on_a_timeline_and_in_its_key(state, seconds, marks):
    times = [
        datetime(2022, 10, 2, tzinfo=UTC) + timedelta(seconds=n) for n in (0, 9, 9 + seconds, 99)
    ]
    spans = zip(["running", state, "running"], itertools.pairwise(times), strict=True)
    phases = tuple(Phase(name, *span) for name, span in spans)
    row = Row("a", "success", "success", (), (), (), phases, times[0], times[-1])
    html = Timeline("Timeline", (row,), "")._repr_html_()
    assert html.count(f">{PARTS.WAITING[state]}<") == marks


@pytest.mark.parametrize(
    "state", [*WAITING, "running", "success", "failed", "upstream_failed", "skipped"]
)
def test_a_graph_is_dark_on_a_dark_page_and_can_be_read_on_any_page(state):
    svg = drawn(state)
    schemes = svg.find("{*}style").text.split("@media (prefers-color-scheme:dark)")
    tint = svg.find("{*}rect[@fill-opacity]")
    for rules, page in zip(schemes, PAGES, strict=True):
        fills = dict(re.findall(r"\.(\w+)\{fill:(#\w{6})\}", rules))
        assert contrast(fills["box"], page) < 1.2
        behind = fills["box"]  # it is opaque, so the page does not matter
        if tint is not None:
            behind = over(tint.get("fill"), float(tint.get("fill-opacity")), behind)
        assert min(contrast(fills[t.get("class")], behind) for t in svg.findall("{*}text")) >= 4.5
        for line in (svg.find("{*}rect").get("stroke"), svg.find("{*}g").get("stroke")):
            assert contrast(line, page) >= 3
